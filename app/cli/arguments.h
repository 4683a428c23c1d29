#pragma once

#include "app/cli/schedulearguments.h"
#include "core/import/format.h"
#include "core/output/tabletext.h"
#include "models/document/viewstate.h"

namespace corelane {
struct PictureRequest;
}

namespace corelane::cli {

/// The positional PATH..., required.
void addPaths(CLI::App &parser, std::vector<std::string> &paths);
void addFormatOption(CLI::App &parser, TextFormat &format);

/// How inputs are read: `--jobs`, the cache, `--binary` and `--sample-type`.
class LoadArguments {
public:
    void addTo(CLI::App &parser);
    [[nodiscard]] LoadOptions options() const;
    [[nodiscard]] Job job() const;

private:
    unsigned m_jobs = 0;
    bool m_noCache = false;
    std::string m_cacheDir;
    std::vector<std::string> m_binaries;
    std::string m_sysroot;
    std::string m_kallsyms;
    std::vector<std::string> m_shifts;
    std::string m_sampleType;
};

/// Everything that makes a `Query`.
class QueryArguments {
public:
    void addTo(CLI::App &parser);
    /// Adds the options that only single tables and charts read.
    void addAnalysisOptionsTo(CLI::App &parser);

    /// Adds `--view` and the options of the timeline, which `applyView` puts into a request for what `open` gave.
    void addViewOptionsTo(CLI::App &parser);
    /// Just the one of those that also moves B's range.
    CLI::Option *addOffsetOptionTo(CLI::App &parser);
    [[nodiscard]] Time offset() const { return m_compareOffset.value_or(0); }
    /// Throws `UsageError` if `output` is the saved view or belongs to `trace`.
    void protectInputs(const Trace &trace, const std::filesystem::path &output, std::string_view format = {}) const;
    void applyView(PictureRequest &request) const;
    /// The second schedule that the saved view stacks under this trace, if it has one.
    [[nodiscard]] std::optional<ScheduleChoice> savedSecondSchedule(const Trace &trace) const;

    /// Reads the input, makes its schedule and prints the warnings of both.
    [[nodiscard]] Query open(const std::vector<std::string> &paths) const;
    /// The same without reading anything: only the schedule's choice and the options are set.
    [[nodiscard]] Query settings() const;
    [[nodiscard]] Job job() const { return m_load.job(); }
    [[nodiscard]] LoadOptions loadOptions() const { return m_load.options(); }

private:
    LoadArguments m_load;
    ScheduleArguments m_schedule;
    std::string m_from;
    std::string m_to;
    std::vector<TargetId> m_tids;
    std::vector<TargetId> m_pids;
    AnalysisOptions m_analysis;
    std::string m_viewFile;
    std::vector<std::string> m_zoom;
    std::vector<std::string> m_pins;
    std::string m_colourBy;
    bool m_allLanes = false;
    bool m_criticalPath = false;
    std::optional<Time> m_compareOffset;
};

/// Sorted. Throws `UsageError` for a pid that the trace lacks.
[[nodiscard]] std::vector<ThreadIndex> threadsWithPids(const Trace &trace, const std::vector<TargetId> &pids);

} // namespace corelane::cli
