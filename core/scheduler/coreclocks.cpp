#include "core/scheduler/coreclocks.h"

#include "core/scheduler/scheduleassembler.h"
#include "core/scheduler/simulatedthread.h"

namespace corelane::scheduler {

CoreClocks::CoreClocks(const SchedulerOptions &options)
    : m_stealPeriod(options.stealPeriod),
      m_rebalancePeriod(std::max<Time>(1, unitsOf(double(options.rebalancePeriodUs), options))), m_cores(options.cores),
      m_turns(m_cores.size())
{
    for (CoreIndex core = 0; core < m_cores.size(); ++core)
        m_turns.set(core, 0);
}

std::optional<CoreIndex> CoreClocks::beginTurn()
{
    if (m_turns.empty())
        return std::nullopt;
    m_step = m_turns.firstStep();
    m_acting = m_turns.firstCore();
    if (m_step == lastStep)
        refuseEndlessSchedule();
    Core &self = m_cores[m_acting];
    skipTurnsThrough(self, m_step - 1);
    self.skippedSteals.reset();
    self.activity = Activity::Running;
    self.accountedStep = m_step;
    self.clock = 1 + m_step + self.drift;
    if (m_step == 0)
        self.firstClock = self.clock;
    return m_acting;
}

void CoreClocks::finish(CoreIndex core)
{
    m_cores[core].activity = Activity::Finished;
    m_turns.remove(core);
}

bool CoreClocks::startsRebalance(CoreIndex core)
{
    const Time clock = m_cores[core].clock;
    const bool isDue = m_balancedAt != 0 && clock - m_balancedAt >= m_rebalancePeriod;
    if (isDue || m_balancedAt == 0)
        m_balancedAt = clock;
    return isDue;
}

void CoreClocks::skipSteals(CoreIndex core, SkippedSteals steals)
{
    m_cores[core].skippedSteals = steals;
    if (!std::exchange(m_cores[core].isListedAsSkipping, true))
        m_skipping.push_back(core);
}

/// The step of the core's latest turn, real or skipped.
Time CoreClocks::latestStepOf(CoreIndex core) const
{
    return std::max<Time>(-1, core <= m_acting ? m_step : m_step - 1);
}

Time CoreClocks::clockOf(CoreIndex core) const
{
    const Core &self = m_cores[core];
    const Time latest = latestStepOf(core);
    return self.activity == Activity::Finished || self.accountedStep == latest ? self.clock : 1 + latest + self.drift;
}

Time CoreClocks::nextAttemptStep(const Core &core) const
{
    const std::int64_t period = m_stealPeriod;
    return period == 0 ? never : core.accountedStep + 1 + (period - core.dryTurns % period) % period;
}

Time CoreClocks::rebalanceStep(const Core &core) const
{
    if (m_balancedAt == 0)
        return m_step + 1;
    const Time due = m_balancedAt + m_rebalancePeriod - 1 - core.drift;
    if (!core.skippedSteals || core.skippedSteals->driftPerAttempt == 0)
        return due;
    // Each skipped attempt puts the core's clock further ahead.
    const Time attempt = nextAttemptStep(core);
    const Time attempts = (due - attempt) / (m_stealPeriod + core.skippedSteals->driftPerAttempt);
    return due <= attempt ? due : attempt + attempts * m_stealPeriod;
}

void CoreClocks::skipTurnsThrough(Core &core, Time step) const
{
    const Time skipped = step - core.accountedStep;
    const std::int64_t period = m_stealPeriod;
    if (core.activity == Activity::Dry && period > 0) {
        const auto attemptsBefore = [&](std::int64_t turns) { return (turns + period - 1) / period; };
        if (core.skippedSteals)
            core.drift += core.skippedSteals->driftPerAttempt
                * (attemptsBefore(core.dryTurns + skipped) - attemptsBefore(core.dryTurns));
        core.dryTurns += skipped;
        if (core.drift > lastStep)
            refuseEndlessSchedule();
    }
    core.accountedStep = step;
}

void CoreClocks::idle(CoreIndex core, Activity activity, Time until)
{
    Core &self = m_cores[core];
    self.activity = activity;
    if (activity == Activity::Dry)
        until = std::min(until, self.skippedSteals ? self.skippedSteals->until : nextAttemptStep(self));
    m_turns.set(core, std::max(m_step + 1, std::min(until, rebalanceStep(self))));
}

void CoreClocks::wake(CoreIndex core)
{
    const Activity activity = m_cores[core].activity;
    if (activity == Activity::AwaitingBlocked || activity == Activity::Dry)
        m_turns.bringForward(core, latestStepOf(core) + 1);
}

void CoreClocks::resumeSteals()
{
    for (const CoreIndex core : m_skipping) {
        Core &self = m_cores[core];
        self.isListedAsSkipping = false;
        if (!self.skippedSteals)
            continue;
        if (const Time latest = latestStepOf(core); latest > self.accountedStep) {
            skipTurnsThrough(self, latest - 1);
            self.clock = 1 + latest + self.drift;
            skipTurnsThrough(self, latest);
        }
        self.skippedSteals.reset();
        m_turns.bringForward(core, nextAttemptStep(self));
    }
    m_skipping.clear();
}

} // namespace corelane::scheduler
