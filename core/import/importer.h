#pragma once

#include "core/import/kerneleventtracker.h"
#include "core/import/stacktree.h"
#include "core/import/threadtable.h"

namespace corelane {

/// What shows only at the end of a file, yet changes the meaning of its earlier events.
struct Hindsight {
    std::optional<bool> isLinux414OrLater;
    TidReuses tidReuses;
};

/// What the decoders of event traces call. The rules for threads, runs, states, slices and flows are all in here.
class Importer {
public:
    /// `file` is named in errors and warnings.
    explicit Importer(const std::filesystem::path &file, const Hindsight &hindsight = {});
    Importer(const Importer &) = delete;
    Importer &operator=(const Importer &) = delete;

    Diagnostics diagnostics;
    ThreadTable threads;
    ScheduleBuilder schedule;
    SliceBuilder slices;
    KernelEventTracker kernel;
    StackTree samples;
    /// These go into the trace as they are.
    std::vector<ClockSync> clocks;
    std::vector<Count> counts;
    std::vector<Profile> profiles;

    /// An event that goes to neither `schedule` nor `slices`, but may be the first or last of the trace.
    void noteEvent(Time time) { m_extent.add(time); }
    /// Adds the counts `slices` and `async_slices`.
    void countSlices();

    /// After all events: what a second reading needs to know, if this one got something wrong for lack of it.
    [[nodiscard]] std::optional<Hindsight> hindsight() const;
    /// Call it once. Throws `FileError` if any time is past `limits::time`.
    [[nodiscard]] Trace finish(const Job &job);

private:
    Extent m_extent;
};

/// Has `decode` feed an importer, and a second one in the rare case that the first needed hindsight.
[[nodiscard]] Trace importFile(const std::filesystem::path &file, const std::function<void(Importer &)> &decode,
                               const Job &job);

} // namespace corelane
