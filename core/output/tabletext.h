#pragma once

#include "core/query/table.h"

namespace corelane {

enum class TextFormat { Text, Csv, Tsv, Json };

/// Receives output piece by piece, so that no table is ever held as text.
using TextSink = std::function<void(std::string_view)>;

/// `Text` is aligned and rounded for people. The others hold exact values under the columns' public names.
void writeTable(const Table &table, TextFormat format, const TextSink &sink);

/// A cell of that column as people read it: one printable line, rounded and with its unit.
[[nodiscard]] std::string displayText(const Table &table, std::size_t column, const Cell &cell);

[[nodiscard]] std::string jsonText(const Cell &cell);

} // namespace corelane
