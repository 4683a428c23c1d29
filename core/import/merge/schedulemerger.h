#pragma once

#include "core/base/stringpool.h"
#include "core/import/merge/renumbering.h"
#include "core/trace/schedule.h"

namespace corelane {

/// Sets schedules side by side, each with cores of its own.
class ScheduleMerger {
public:
    [[nodiscard]] std::int64_t nextCore() const { return m_merged.cores.empty() ? 0 : m_merged.cores.back().id + 1; }

    /// When the thread's states begin, if it has any.
    [[nodiscard]] std::optional<Time> startOf(ThreadIndex thread) const;

    /// Outside its own span, the schedule's cores and threads are unknown.
    void add(const Schedule &schedule, const std::string &name, const Renumbering &renumbering, Span all,
             std::size_t threads);

    std::shared_ptr<const Schedule> finish(std::size_t threads);

private:
    static void placeLane(CoreLane &lane, const Renumbering &renumbering, Span own, Span all);

    Schedule m_merged;
    StringPool m_causes;
};

} // namespace corelane
