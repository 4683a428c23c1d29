#pragma once

#include "core/base/job.h"
#include "core/output/tabletext.h"

namespace corelane::cli {

/// Results. Throws `Error` if stdout cannot take them.
void printResult(std::string_view text);
void flushResults();
/// The table on stdout and its notes on stderr.
void printTable(const Table &table, TextFormat format);

/// One line on stderr, made safe for a terminal: "corelane: KIND: TEXT".
void printMessage(std::string_view kind, std::string_view text);
void printWarnings(const std::vector<std::string> &warnings);

/// A job that shows a progress bar if stderr is a terminal. Printing anything removes the bar.
[[nodiscard]] Job consoleJob(unsigned workers);

} // namespace corelane::cli
