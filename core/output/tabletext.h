#pragma once

#include "core/query/celltext.h"

namespace corelane {

enum class TextFormat { Text, Csv, Tsv, Json };

/// Receives output piece by piece, so that no table is ever held as text.
using TextSink = std::function<void(std::string_view)>;

/// `Text` is aligned and rounded for people. The others hold exact values under the columns' public names.
void writeTable(const Table &table, TextFormat format, const TextSink &sink);

} // namespace corelane
