#pragma once

#include "core/import/merge/renumbering.h"
#include "core/symbols/profilebuilder.h"
#include "core/trace/synchronization.h"

namespace corelane {

/// Joins the waits of recordings whose stacks have their names. No two of them have waits in the same thread.
class WaitMerger {
public:
    void add(const Synchronization &synchronization, const Renumbering &renumbering);
    /// The threads of inputs that had no waits get those that `schedule` shows.
    [[nodiscard]] std::shared_ptr<const Synchronization> finish(const Schedule &schedule);

private:
    Synchronization m_merged;
    ProfileBuilder m_stacks;
};

} // namespace corelane
