#pragma once

#include "views/export/report.h"

namespace corelane {

/// The bytes of the file. `file` is only named in the command that reproduces it.
[[nodiscard]] std::string htmlOfReport(const Report &report, const std::filesystem::path &file);
[[nodiscard]] std::string pdfOfReport(const Report &report, const std::filesystem::path &file);

// Both formats are made of these pieces of HTML, which keep to what `QTextDocument` can lay out.

[[nodiscard]] std::string_view reportStyle();
/// The title, headlines and findings.
[[nodiscard]] std::string reportOpening(const Report &report);
/// One piece for each table, or several where its columns do not fit side by side.
[[nodiscard]] std::vector<std::string> reportTables(const Report &report);
/// The warnings, omissions and command.
[[nodiscard]] std::string reportClosing(const Report &report, const std::filesystem::path &file);

} // namespace corelane
