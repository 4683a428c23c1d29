#pragma once

#include "core/trace/schedule.h"

namespace corelane {

/// The threads and processes that each thread created and that have exited. A parent that waits for a child is woken by
/// its exit, so forks and exits tell who waited for whom even where wake-ups were not recorded.
class Children {
public:
    struct Event {
        Time time = 0;
        ThreadIndex child = noThread;

        auto operator<=>(const Event &) const = default;
    };

    explicit Children(const Schedule &schedule);

    /// `noThread` if it is not known, or the thread never exits.
    [[nodiscard]] ThreadIndex parentOf(ThreadIndex thread) const;
    /// In time order.
    [[nodiscard]] const std::vector<Event> &exitsOf(ThreadIndex parent) const { return m_exits[parent]; }

    /// The child whose exit ended the wait that the parent's change number `index` begins. Its `child` is `noThread` if
    /// there is none.
    [[nodiscard]] Event exitThatEnded(ThreadIndex parent, std::size_t index) const;
    /// Whether an exit ended that wait, or the parent has just created a child, as `vfork` does before it waits.
    [[nodiscard]] bool isAwaited(ThreadIndex parent, std::size_t index) const;

private:
    const Schedule &m_schedule;
    std::vector<std::vector<Time>> m_forks;
    std::vector<std::vector<Event>> m_exits;
};

} // namespace corelane
