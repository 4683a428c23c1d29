#pragma once

#include "core/base/job.h"
#include "core/scheduler/runqueue.h"
#include "core/scheduler/scheduleassembler.h"
#include "core/scheduler/simulatedthread.h"

namespace corelane::scheduler {

/// Spreads the trace's threads over `options.cores` cores. The trace must have scheduling events.
/// Throws `UsageError` for options that are invalid, and `Error` for those that make the schedule too large.
[[nodiscard]] Schedule simulate(const Trace &trace, const SchedulerOptions &options, const Job &job);

/// DynamoRIO's dynamic scheduler in lockstep: in each step every core, in order, takes a turn that runs one
/// instruction or idles. Only the turns in which something can change are really taken; the rest are added up.
class Simulator {
public:
    Simulator(const Trace &trace, const SchedulerOptions &options);
    [[nodiscard]] Schedule run(const Job &job);

private:
    static constexpr Time never = INT64_MAX / 2;
    /// Searches on behalf of a rebalance, which may move any thread.
    static constexpr CoreIndex anyCore = UINT32_MAX;

    /// How a core's latest turn ended, and so what its skipped turns do.
    enum class Activity : std::uint8_t { Running, AwaitingBlocked, Dry, Finished };

    /// What a search of a queue came to.
    struct Search {
        InputIndex found = noInput;
        bool metBlocked = false;
        /// The queue's clock at which a thread that was met stops being blocked, or has rested enough to move.
        Time changesAt = never;
    };

    struct Counters {
        std::int64_t preempts = 0;
        std::int64_t migrations = 0;
        std::int64_t steals = 0;
        std::int64_t rebalances = 0;
        std::int64_t directRequests = 0;
        std::int64_t directSwitches = 0;
        std::int64_t threadToThread = 0;
        std::int64_t threadToIdle = 0;
        std::int64_t idleToThread = 0;
        std::int64_t keptThread = 0;
    };

    /// While no queue changes, a dry core's steal attempts all fail alike and need not be made.
    struct Doze {
        Time until = never;
        Time driftPerAttempt = 0;
    };

    struct Core {
        RunQueue queue;
        /// Set while the queue is as a failed search left it, and any core's search would fail in the same way.
        std::optional<Search> settled;
        /// How many blocked threads its own searches have met since the queue was last asked to defer.
        std::size_t blockedMet = 0;
        InputIndex thread = noInput;
        Departure departure;
        Activity activity = Activity::Running;
        /// `clock`, `drift` and `dryTurns` are as of this step's turn.
        Time accountedStep = -1;
        Time clock = 0;
        Time firstClock = 0;
        Time drift = 0;
        std::int64_t dryTurns = 0;
        std::optional<Doze> doze;
        bool isListedAsDozing = false;
        Counters counters;
    };

    // Turns: simulator.cpp
    void start();
    void takeTurn(CoreIndex core);
    void runThread(CoreIndex core);
    void readEvents(CoreIndex core);
    void exitThread(CoreIndex core);
    void runInstructions(CoreIndex core);
    [[nodiscard]] InputIndex findThread(TargetId workload, std::uint64_t tid) const;
    [[nodiscard]] Schedule finishSchedule();

    // Choosing a thread: simulatorpick.cpp
    void pick(CoreIndex core, Time block);
    void choose(CoreIndex core, Time block);
    bool switchDirectly(CoreIndex core);
    void goDry(CoreIndex core);
    bool trySteal(CoreIndex core);
    void take(CoreIndex core, InputIndex input);
    void recordDeparture(CoreIndex core);
    void leave(CoreIndex core);
    void finishCore(CoreIndex core);
    void resume(InputIndex input, ThreadIndex waker);
    void unblock(SimulatedThread &thread, ThreadIndex waker);
    [[nodiscard]] bool isDeadlocked();

    // Queues: simulatorqueues.cpp
    [[nodiscard]] QueueEntry entryOf(InputIndex input, std::uint64_t ticket = 0) const;
    void placeThreads();
    void enqueue(InputIndex input, CoreIndex core);
    Search search(CoreIndex owner, CoreIndex seeker);
    Search searchHeap(CoreIndex owner, CoreIndex seeker, Time now);
    void deferIfWorthwhile(CoreIndex owner);
    void rebalance(CoreIndex core);
    [[nodiscard]] std::vector<InputIndex> wakeAllParked();
    [[nodiscard]] std::size_t fairQueueLength() const;

    // Skipped turns: simulatoridle.cpp
    [[nodiscard]] Time latestStepOf(CoreIndex core) const;
    [[nodiscard]] Time clockOf(CoreIndex core) const;
    [[nodiscard]] Time nextAttemptStep(const Core &core) const;
    [[nodiscard]] Time rebalanceStep(const Core &core) const;
    void skipTurnsThrough(Core &core, Time step) const;
    void idle(CoreIndex core, Activity activity, Time until);
    void noteQueueChange(CoreIndex core);
    void wakeCore(CoreIndex core);
    void endDozes();
    void beginEnding();

    const SchedulerOptions &m_options;
    const Time m_migrationRest;
    const Time m_rebalancePeriod;
    std::vector<SimulatedThread> m_threads;
    std::map<std::pair<TargetId, std::uint64_t>, InputIndex> m_inputsByTid;
    std::vector<std::uint32_t> m_slots;
    std::vector<Core> m_cores;
    ScheduleAssembler m_output;
    TurnOrder m_turns;

    /// The turn being taken; step -1 is the start.
    Time m_step = -1;
    CoreIndex m_acting = 0;
    std::size_t m_live;
    std::size_t m_liveAtEnd;
    std::size_t m_parked = 0;
    std::size_t m_busyCores = 0;
    std::uint64_t m_parkingTickets = 0;
    std::uint64_t m_instructionsRun = 0;
    Time m_balancedAt = 0;
    /// From then on a core that runs dry finishes.
    bool m_isEnding;
    bool m_isDeadlocked = false;
    /// How often every thread slept with no timeout, and all had to be woken.
    std::int64_t m_forcedWakes = 0;

    /// The cores whose queue holds anything, sorted.
    std::vector<CoreIndex> m_stocked;
    std::vector<CoreIndex> m_dozing;
    /// What a search has taken out of a queue and must put back.
    std::vector<QueueEntry> m_passedOver;
    std::vector<QueueEntry> m_blocked;
};

} // namespace corelane::scheduler
