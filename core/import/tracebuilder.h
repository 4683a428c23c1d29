#pragma once

#include "core/import/schedulebuilder.h"
#include "core/import/slicebuilder.h"
#include "core/import/threadtable.h"

namespace corelane {

/// What the readers of event traces fill. They only decode: the rules for runs, states and slices are all here.
class TraceBuilder {
public:
    /// `file` is named in errors and warnings.
    explicit TraceBuilder(const std::filesystem::path &file);

    ThreadTable threads;
    ScheduleBuilder schedule;
    SliceBuilder slices;

    /// An event that goes to neither `schedule` nor `slices`, but may be the first or last of the trace.
    void noteEvent(Time time) { m_extent.add(time); }
    /// Adds a `fileMessage` about the file.
    void warn(std::optional<std::uint64_t> offset, std::string_view cause, std::string_view nextStep = {});

    /// Fills all but `counts`, for which `schedule` and `slices` still give their totals afterwards. Call it once.
    /// Throws `FileError` if any time is past `limits::time`.
    [[nodiscard]] Trace finish(const Job &job);

private:
    std::filesystem::path m_file;
    Extent m_extent;
    std::vector<std::string> m_warnings;
};

} // namespace corelane
