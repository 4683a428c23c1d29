#pragma once

#include "core/scheduler/coreclocks.h"
#include "core/scheduler/runqueue.h"
#include "core/scheduler/scheduleassembler.h"
#include "core/scheduler/simulatedthread.h"

namespace corelane::scheduler {

/// Holds every live thread that is on no core: in a core's queue, or parked while it sleeps with no timeout.
class CoreQueues {
public:
    /// What a search of a queue came to.
    struct Search {
        InputIndex found = noInput;
        bool metBlocked = false;
        /// The queue's clock at which a thread that was met stops being blocked, or has rested enough to move.
        Time changesAt = never;
    };

    /// Places all the threads.
    CoreQueues(std::vector<SimulatedThread> &threads, const SchedulerOptions &options, CoreClocks &clocks,
               ScheduleAssembler &output);

    [[nodiscard]] bool isEmpty(CoreIndex core) const { return m_cores[core].queue.empty(); }
    /// How many threads other cores and rebalances have taken from the core's queue.
    [[nodiscard]] std::int64_t migrationsFrom(CoreIndex core) const { return m_cores[core].migrations; }
    /// How often every thread slept with no timeout, and all had to be woken.
    [[nodiscard]] std::int64_t forcedWakes() const { return m_forcedWakes; }

    void enqueue(InputIndex input, CoreIndex core);
    /// Takes the first thread that `seeker` may run out of `owner`'s queue.
    Search search(CoreIndex owner, CoreIndex seeker);
    /// Takes a thread from another core's queue, or returns `noInput`. `maySkip` says that the thief has no thread.
    [[nodiscard]] InputIndex steal(CoreIndex thief, bool maySkip);
    /// Takes the thread out and wakes it. False if it is on a core, or has exited.
    bool claim(InputIndex input, ThreadIndex waker);
    /// Obeys a *schedule* event.
    void resume(InputIndex input, ThreadIndex waker);
    void rebalance(std::size_t liveThreads);
    /// With no core busy and none stealing: whether all queued threads are on cores that may not run them, in queues
    /// too short for a rebalance to touch.
    [[nodiscard]] bool isDeadlocked(std::size_t liveThreads);

private:
    /// Searches on behalf of a rebalance, which may move any thread.
    static constexpr CoreIndex anyCore = UINT32_MAX;

    struct Core {
        RunQueue queue;
        /// Set while the queue is as a failed search left it, and any core's search would fail in the same way.
        std::optional<Search> settled;
        /// How many blocked threads its own searches have met since the queue was last asked to defer.
        std::size_t blockedMet = 0;
        std::int64_t migrations = 0;
    };

    [[nodiscard]] QueueEntry entryOf(InputIndex input, std::uint64_t ticket = 0) const;
    Search searchHeap(CoreIndex owner, CoreIndex seeker, Time now);
    void deferIfWorthwhile(CoreIndex owner);
    void noteQueueChange(CoreIndex core);
    void unblock(SimulatedThread &thread, ThreadIndex waker);
    [[nodiscard]] std::vector<InputIndex> wakeAllParked();
    [[nodiscard]] std::size_t fairQueueLength(std::size_t liveThreads) const;

    std::vector<SimulatedThread> &m_threads;
    const SchedulerOptions &m_options;
    CoreClocks &m_clocks;
    ScheduleAssembler &m_output;
    const Time m_migrationRest;
    std::vector<std::uint32_t> m_slots;
    std::vector<Core> m_cores;
    /// The cores whose queue holds anything, sorted.
    std::vector<CoreIndex> m_stocked;
    std::size_t m_parked = 0;
    std::uint64_t m_parkingTickets = 0;
    std::int64_t m_forcedWakes = 0;
    /// What a search has taken out of a queue and must put back.
    std::vector<QueueEntry> m_passedOver;
    std::vector<QueueEntry> m_blocked;
};

} // namespace corelane::scheduler
