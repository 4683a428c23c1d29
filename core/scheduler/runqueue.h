#pragma once

#include "core/scheduler/threadheap.h"
#include "core/trace/span.h"

#include <functional>
#include <optional>

namespace corelane::scheduler {

/// A core's threads, blocked ones too. A search takes each blocked thread that it meets out of the heap and puts it
/// back, which is slow where many are blocked. But that decides only ties and the heap's layout. So the queue can
/// defer it: it finds threads by when they stop being blocked, and logs what it did until the heap is needed.
class RunQueue {
public:
    explicit RunQueue(std::vector<std::uint32_t> &slots) : m_heap(slots) {}

    [[nodiscard]] std::size_t size() const { return m_defers ? m_blocked.size() + m_ready.size() : m_heap.size(); }
    [[nodiscard]] bool empty() const { return size() == 0; }
    [[nodiscard]] bool defers() const { return m_defers; }

    /// Up to date, so this ends any deferral.
    ThreadHeap &heap()
    {
        if (m_defers)
            catchUp();
        return m_heap;
    }

    /// The thread is blocked while the core's clock is below `until`.
    void enqueue(const QueueEntry &entry, Time until);

    /// Until `heap` is next called, the core must allow all threads in the queue, and no `until` may change.
    void defer(const std::function<Time(InputIndex)> &untilOf);

    struct Outcome {
        InputIndex found = noInput;
        /// If none is found, when the first stops being blocked.
        Time until = 0;
    };

    /// The core's own search, while the queue `defers` and is not empty. `now` never falls. Unset, with nothing
    /// taken, if tickets decide.
    [[nodiscard]] std::optional<Outcome> search(Time now);

private:
    struct Blocked {
        Time until = 0;
        QueueEntry entry;
    };

    struct Change {
        QueueEntry entry;
        /// Else it was enqueued.
        bool wasFound = false;
    };

    void block(const Blocked &thread);
    void catchUp();
    [[nodiscard]] std::vector<QueueEntry> entriesBeforeLog() const;

    ThreadHeap m_heap;
    bool m_defers = false;
    /// Both are heaps.
    std::vector<Blocked> m_blocked;
    std::vector<QueueEntry> m_ready;
    /// A failed search takes out every thread, so what came before it no longer matters: `m_log` starts there.
    bool m_hasFailed = false;
    std::vector<Change> m_log;
};

} // namespace corelane::scheduler
