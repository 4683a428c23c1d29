#include "core/symbols/symbolname.h"

#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>

// Without this, libiberty declares a basename() that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace corelane {
namespace {

bool isIdentifierCharacter(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

/// The length of what starts at `position` if its brackets are part of a name, else 0.
std::size_t literalLength(std::string_view name, std::size_t position)
{
    constexpr std::string_view anonymous = "(anonymous namespace)";
    constexpr std::string_view keyword = "operator";
    constexpr std::array<std::string_view, 12> operators{"()", "<=>", "<<=", ">>=", "->*", "<<",
                                                         ">>", "<=",  ">=",  "->",  "<",   ">"};
    const std::string_view rest = name.substr(position);
    if (rest.starts_with(anonymous))
        return anonymous.size();
    if (!rest.starts_with(keyword) || (position > 0 && isIdentifierCharacter(name[position - 1])))
        return 0;
    for (const std::string_view symbol : operators) {
        if (rest.substr(keyword.size()).starts_with(symbol))
            return keyword.size() + symbol.size();
    }
    return 0;
}

/// Where the bracket that opens at `position` has closed. Within parentheses, `<` and `>` may be operators.
std::size_t endOfBrackets(std::string_view name, std::size_t position)
{
    int parentheses = 0;
    int angles = 0;
    while (position < name.size()) {
        if (const std::size_t literal = literalLength(name, position); literal > 0) {
            position += literal;
            continue;
        }
        const char letter = name[position++];
        parentheses += (letter == '(') - (letter == ')');
        if (parentheses == 0)
            angles += (letter == '<') - (letter == '>');
        if (parentheses == 0 && angles == 0)
            break;
    }
    return position;
}

std::string_view withoutCompilerSuffixes(std::string_view symbol)
{
    for (std::size_t before = 0; before != symbol.size();) {
        before = symbol.size();
        for (const char *suffix : {".llvm.", ".__uniq.", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".cold."})
            symbol = withoutNumberedSuffix(symbol, suffix);
        if (constexpr std::string_view cold = ".cold"; symbol.ends_with(cold))
            symbol.remove_suffix(cold.size());
    }
    return symbol;
}

} // namespace

std::string_view withoutNumberedSuffix(std::string_view symbol, std::string_view suffix)
{
    const std::string_view throughLastDot = symbol.substr(0, symbol.rfind('.') + 1);
    return throughLastDot.ends_with(suffix) ? symbol.substr(0, throughLastDot.size() - suffix.size()) : symbol;
}

std::string withoutArguments(std::string_view name)
{
    std::string result;
    for (std::size_t position = 0; position < name.size();) {
        const char letter = name[position];
        if (const std::size_t literal = literalLength(name, position); literal > 0) {
            result += name.substr(position, literal);
            position += literal;
        } else if (letter == '<' || letter == '(') {
            if (result.ends_with(' '))
                result.pop_back();
            position = endOfBrackets(name, position);
            for (const std::string_view qualifier : {" const", " volatile", " &&", " &"}) {
                if (letter == '(' && name.substr(position).starts_with(qualifier))
                    position += qualifier.size();
            }
        } else {
            result += letter;
            ++position;
        }
    }
    return result.empty() ? std::string(name) : result;
}

std::string shownName(std::string_view symbol)
{
    using Demangled = std::unique_ptr<char, decltype(&std::free)>;
    std::string bare(withoutCompilerSuffixes(symbol.substr(0, symbol.find('@'))));
    // Rust's older names are valid C++ too, but their brackets hold the type that a method belongs to.
    if (const Demangled rust(rust_demangle(bare.c_str(), DMGL_NO_OPTS), std::free); rust)
        return rust.get();
    if (!bare.starts_with("_Z"))
        return bare;
    const Demangled demangled(cplus_demangle_v3(bare.c_str(), DMGL_RET_DROP), std::free);
    return demangled ? withoutArguments(demangled.get()) : bare;
}

} // namespace corelane
