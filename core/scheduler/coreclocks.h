#pragma once

#include "core/scheduler/options.h"
#include "core/scheduler/turnorder.h"

#include <optional>

namespace corelane::scheduler {

inline constexpr Time never = INT64_MAX / 2;

/// How a core's latest turn ended, and so what its skipped turns do. A dry core has nothing in its queue to wait for.
enum class Activity : std::uint8_t { Running, AwaitingBlocked, Dry, Finished };

/// While no queue changes, a dry core's attempts to steal all fail alike, and need not be made.
struct SkippedSteals {
    Time until = never;
    Time driftPerAttempt = 0;
};

/// Each core's clock, and the next of its turns in which something can change. An idle core's turns repeat one another,
/// so they are skipped and added up. Taking a turn too early is harmless, so the steps worked out are lower bounds.
class CoreClocks {
public:
    struct Core {
        Activity activity = Activity::Running;
        /// `clock`, `drift` and `dryTurns` are as of this step's turn.
        Time accountedStep = -1;
        Time clock = 0;
        Time firstClock = 0;
        /// How far the clock is ahead of the steps.
        Time drift = 0;
        std::int64_t dryTurns = 0;
        std::optional<SkippedSteals> skippedSteals;
        bool isListedAsSkipping = false;
    };

    explicit CoreClocks(const SchedulerOptions &options);

    [[nodiscard]] Core &operator[](CoreIndex core) { return m_cores[core]; }
    /// The step of the turn being taken; -1 before the first.
    [[nodiscard]] Time step() const { return m_step; }
    /// As of the core's latest turn, real or skipped.
    [[nodiscard]] Time clockOf(CoreIndex core) const;
    /// The step in which the core's clock shows `clock`, unless it drifts further.
    [[nodiscard]] Time stepAt(CoreIndex core, Time clock) const { return clock - 1 - m_cores[core].drift; }

    /// Brings the core whose turn is next up to date, and returns it. Unset once all have finished.
    [[nodiscard]] std::optional<CoreIndex> beginTurn();
    /// Each of these ends the core's turn. An idle core's next real one is at step `until`, or sooner.
    void runUntil(CoreIndex core, Time step) { m_turns.set(core, step); }
    void idle(CoreIndex core, Activity activity, Time until);
    void finish(CoreIndex core);

    /// Whether the core is to rebalance the queues now. If so, the next period starts.
    [[nodiscard]] bool startsRebalance(CoreIndex core);
    void skipSteals(CoreIndex core, SkippedSteals steals);
    /// Accounts for the attempts skipped so far, and has the next ones made.
    void resumeSteals();
    /// If the core is idle, its next turn is a real one.
    void wake(CoreIndex core);

private:
    [[nodiscard]] Time latestStepOf(CoreIndex core) const;
    [[nodiscard]] Time nextAttemptStep(const Core &core) const;
    [[nodiscard]] Time rebalanceStep(const Core &core) const;
    void skipTurnsThrough(Core &core, Time step) const;

    const std::int64_t m_stealPeriod;
    const Time m_rebalancePeriod;
    std::vector<Core> m_cores;
    TurnOrder m_turns;
    Time m_step = -1;
    CoreIndex m_acting = 0;
    Time m_balancedAt = 0;
    std::vector<CoreIndex> m_skipping;
};

} // namespace corelane::scheduler
