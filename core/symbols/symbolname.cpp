#include "core/symbols/symbolname.h"

#include "core/base/error.h"
#include "core/io/archive.h"
#include "core/io/isolated.h"

#include <array>
#include <cctype>
#include <optional>
#include <stdexcept>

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

/// Substitutions can double a name's length with every few bytes of its symbol, and the demanglers stop for nothing but
/// an exception. They keep their state on the stack.
std::optional<std::string> demangled(decltype(&cplus_demangle_v3_callback) demangle, const std::string &symbol,
                                     int options)
{
    const auto append = [](const char *piece, std::size_t length, void *name) {
        constexpr std::size_t longestName = std::size_t(1) << 20;
        if (static_cast<std::string *>(name)->append(piece, length).size() > longestName)
            throw std::length_error("demangled name");
    };
    try {
        if (std::string name; demangle(symbol.c_str(), options, append, &name) != 0)
            return name;
        return std::nullopt;
    } catch (const std::length_error &) {
        return std::nullopt;
    }
}

/// Nothing is sent until all are done, so that they share one allowance of time.
void demangleAll(std::string_view request, const SendMessage &send)
{
    std::vector<std::string> names;
    NameForm form = NameForm::Short;
    unpackOrThrow(request, names, form);
    for (std::string &name : names)
        name = shownName(name, form);
    std::ranges::for_each(names, send);
}

const Registered<IsolatedTask> demangleTask({"demangle", demangleAll});

} // namespace

std::string_view withoutNumberedSuffix(std::string_view symbol, std::string_view suffix)
{
    const std::string_view throughLastDot = symbol.substr(0, symbol.rfind('.') + 1);
    return throughLastDot.ends_with(suffix) ? symbol.substr(0, throughLastDot.size() - suffix.size()) : symbol;
}

std::string_view withoutCompilerSuffixes(std::string_view symbol)
{
    symbol = symbol.substr(0, symbol.find('@'));
    for (std::size_t before = 0; before != symbol.size();) {
        before = symbol.size();
        for (const char *suffix : {".llvm.", ".__uniq.", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".cold."})
            symbol = withoutNumberedSuffix(symbol, suffix);
        if (constexpr std::string_view cold = ".cold"; symbol.ends_with(cold))
            symbol.remove_suffix(cold.size());
    }
    return symbol;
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

std::string shownName(std::string_view symbol, NameForm form)
{
    std::string bare(withoutCompilerSuffixes(symbol));
    // Rust's older names are valid C++ too, but their brackets hold the type that a method belongs to.
    if (std::optional<std::string> rust = demangled(rust_demangle_callback, bare, DMGL_NO_OPTS))
        return std::move(*rust);
    if (!bare.starts_with("_Z"))
        return bare;
    if (form == NameForm::Full)
        return demangled(cplus_demangle_v3_callback, bare, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP).value_or(bare);
    const std::optional<std::string> name = demangled(cplus_demangle_v3_callback, bare, DMGL_RET_DROP);
    return name ? withoutArguments(*name) : bare;
}

std::vector<std::string> shownNames(std::span<const std::string_view> symbols, const Job &job, NameForm form)
{
    std::vector<std::string> names;
    std::vector<std::size_t> mangled;
    std::vector<std::string> request;
    std::uint64_t bytes = 0;
    for (const std::string_view symbol : symbols) {
        if (isMangled(symbol)) {
            mangled.push_back(names.size());
            request.emplace_back(symbol);
            bytes += symbol.size();
        }
        names.emplace_back(withoutCompilerSuffixes(symbol));
    }
    auto next = mangled.begin();
    const auto keep = [&](std::string_view name) {
        if (next != mangled.end())
            names[*next++] = name;
    };
    constexpr std::uint64_t expansion = 16;
    try {
        if (!mangled.empty())
            std::ignore = runInChild("demangle", pack(request, form), keep, bytes * expansion, job);
    } catch (const Error &) {
        // With no process to be had, a mangled name still tells functions apart.
        return names;
    }
    return names;
}

} // namespace corelane
