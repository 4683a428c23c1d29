#pragma once

#include "core/import/packedevent.h"

namespace corelane {

/// Follows events in time order and writes down each core's runs and each thread's states.
class StateTracker {
public:
    /// The first entries of `Schedule::blockCauses`, for sleeps of which nothing more is known.
    enum PlainCause : std::uint32_t { PlainSleep, PlainUninterruptible };

    struct Rules {
        /// Runs come from `SwitchIn` and `SwitchOut`, not from `Switch`.
        bool hasHalfSwitches = false;
        bool wakingIsWake = false;
        bool forkIsWake = false;
        /// Sorted and disjoint. A thread that waits for a core across one may have run meanwhile.
        std::vector<Span> losses;
        /// By cpu.
        std::vector<Time> firstRecords;
    };

    /// `schedule` has its span, its empty lanes and one entry for each thread. Switches must be on cores with a lane.
    StateTracker(Schedule &schedule, Rules rules);

    void apply(const PackedEvent &event);
    /// Ends what is still open.
    void finish();
    /// How often an event contradicted those before it, which shows that some are missing.
    [[nodiscard]] std::int64_t contradictions() const { return m_contradictions; }
    /// The waits that were made unknown although nothing in the input speaks of a loss.
    [[nodiscard]] std::int64_t doubtedWaits() const { return m_doubtedWaits; }

private:
    static constexpr std::uint32_t none = UINT32_MAX;

    /// It has been unknown, idle or running one thread `since` then.
    struct CoreState {
        Time since = 0;
        ThreadIndex running = noThread;
        std::uint32_t lane = none;
        bool isKnown = false;
    };

    struct TaskState {
        Time latestRecord = 0;
        /// When it entered `state`.
        Time since = 0;
        std::uint32_t core = none;
        std::uint32_t call = StateChange::noDetail;
        /// From a `Waking` whose `Wakeup` is still to come.
        std::optional<ThreadIndex> waker;
        ThreadState state = ThreadState::Absent;
        bool wasSeen = false;
    };

    void contextSwitch(const PackedEvent &event);
    void switchIn(Time time, std::uint32_t cpu, ThreadIndex thread);
    void switchOut(const PackedEvent &event);
    void seen(const PackedEvent &event);
    void exit(Time time, ThreadIndex thread);
    void wake(const PackedEvent &event);
    void blockedIn(ThreadIndex thread, std::uint32_t cause);

    void occupy(std::uint32_t cpu, Time time, ThreadIndex thread);
    void endRun(CoreState &core, Time time, EndReason reason);
    void stop(CoreState &core, Time time, EndReason reason);
    void loseRun(CoreState &core, Time now);
    void dropWaitAcrossLoss(ThreadIndex thread, Time until);
    void dropWaitBeforeFirstRecord(ThreadIndex thread, std::uint32_t cpu);
    void makeWaitUnknown(ThreadIndex thread);
    void leave(ThreadIndex thread, Time time, EndReason reason);
    void enter(ThreadIndex thread, const StateChange &change);

    Schedule &m_schedule;
    Rules m_rules;
    std::vector<CoreState> m_cores;
    std::vector<TaskState> m_tasks;
    std::int64_t m_contradictions = 0;
    std::int64_t m_doubtedWaits = 0;
};

} // namespace corelane
