#pragma once

#include <string>
#include <string_view>

namespace corelane {

/// A linkage name or symbol as people see it: demangled, and without version, compiler suffixes, return type,
/// template arguments, parameters and qualifiers.
[[nodiscard]] std::string shownName(std::string_view symbol);

/// A C++ name without its template arguments, and the parameters and qualifiers of the functions in it.
[[nodiscard]] std::string withoutArguments(std::string_view name);

/// `symbol` without a final `suffix` followed by a number or hash, as in ".llvm." and "f.llvm.77".
[[nodiscard]] std::string_view withoutNumberedSuffix(std::string_view symbol, std::string_view suffix);

} // namespace corelane
