#pragma once

#include "core/base/job.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace corelane {

/// The full form keeps the template arguments, parameters and qualifiers.
enum class NameForm : std::uint8_t { Short, Full };

[[nodiscard]] inline bool isMangled(std::string_view symbol)
{
    return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

/// Without its version too.
[[nodiscard]] std::string_view withoutCompilerSuffixes(std::string_view symbol);

/// A linkage name or symbol as people see it: demangled, and without version, compiler suffixes, return type,
/// template arguments, parameters and qualifiers. A few bytes can keep a demangler busy for ever, so this is for use
/// within `runInChild`.
[[nodiscard]] std::string shownName(std::string_view symbol, NameForm form = NameForm::Short);
/// The same for each of `symbols`, in a child process. If that fails, they stay mangled.
[[nodiscard]] std::vector<std::string> shownNames(std::span<const std::string_view> symbols, const Job &job,
                                                  NameForm form = NameForm::Short);

/// A C++ name without its template arguments, and the parameters and qualifiers of the functions in it.
[[nodiscard]] std::string withoutArguments(std::string_view name);

/// `symbol` without a final `suffix` followed by a number or hash, as in ".llvm." and "f.llvm.77".
[[nodiscard]] std::string_view withoutNumberedSuffix(std::string_view symbol, std::string_view suffix);

} // namespace corelane
