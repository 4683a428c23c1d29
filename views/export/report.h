#pragma once

#include "core/analysis/findings/findings.h"
#include "views/export/picture.h"

namespace corelane {

enum class ReportFormat { Html, Pdf };

/// Why one input's cores were not busy.
struct Verdict {
    /// Its name and what was asked of it, after "A: " or "B: " in a comparison.
    std::string subject;
    /// Empty, like all that follows, without a schedule.
    std::string headline;
    std::vector<Finding> findings;
    /// For each finding, where its example is.
    std::vector<std::string> examples;
    std::vector<std::string> caveats;
};

struct ReportTable {
    std::string title;
    /// A few rows, without the columns that are empty in all of them.
    Table table;
};

/// An analysis that is done, and only has to be laid out.
struct Report {
    /// Pictures and tables are laid out for this many pixels.
    static constexpr int width = 1000;

    std::string title;
    /// In a comparison, how the length changed.
    std::string change;
    std::vector<Verdict> verdicts;
    /// Such as the largest predicted gains: a title, and a line for each.
    std::vector<std::pair<std::string, std::vector<std::string>>> lists;
    std::vector<Picture> pictures;
    std::vector<ReportTable> tables;
    /// The first pictures are the timeline's, and stand before the tables. The charts come after those.
    std::size_t timelinePictures = 0;
    std::vector<std::string> warnings;
    /// What the input could have filled but is not here, and how to get it.
    std::vector<std::string> omissions;
    /// The words of `corelane report` that make it again, up to `-o`.
    std::vector<std::string> command;
};

/// Throws `UsageError` unless the name ends in .html, .htm or .pdf.
[[nodiscard]] ReportFormat reportFormatOf(const std::filesystem::path &file);

/// A report has its own size and the light theme, whatever the request's.
[[nodiscard]] Report prepareReport(const PictureRequest &request, const Job &job);

/// The file appears whole or not at all, in the format of its ending.
void saveReport(const Report &report, const std::filesystem::path &file, const Job &job = {});

} // namespace corelane
