#pragma once

#include "core/query/table.h"

namespace corelane {

/// One printable line, unrounded. A list is its items, between separators; an object is its first field.
[[nodiscard]] std::string flatText(const Cell &cell, std::string_view separator = " < ");
/// A cell of that column as people read it: one printable line, rounded and with its unit.
[[nodiscard]] std::string displayText(const Table &table, std::size_t column, const Cell &cell);

void appendJson(std::string &text, const Cell &cell);
[[nodiscard]] std::string jsonText(const Cell &cell);

} // namespace corelane
