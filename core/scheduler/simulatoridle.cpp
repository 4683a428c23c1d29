#include "core/scheduler/simulator.h"

// An idle core's turns repeat one another until something that they depend on changes. Taking a turn too early is
// always harmless, so the steps worked out here need only be lower bounds.
namespace corelane::scheduler {

/// The step of the core's latest turn, real or skipped.
Time Simulator::latestStepOf(CoreIndex core) const
{
    return std::max<Time>(-1, core <= m_acting ? m_step : m_step - 1);
}

Time Simulator::clockOf(CoreIndex core) const
{
    const Core &self = m_cores[core];
    const Time latest = latestStepOf(core);
    return self.activity == Activity::Finished || self.accountedStep == latest ? self.clock : 1 + latest + self.drift;
}

Time Simulator::nextAttemptStep(const Core &core) const
{
    const std::int64_t period = m_options.stealPeriod;
    return period == 0 ? never : core.accountedStep + 1 + (period - core.dryTurns % period) % period;
}

Time Simulator::rebalanceStep(const Core &core) const
{
    if (m_balancedAt == 0)
        return m_step + 1;
    const Time due = m_balancedAt + m_rebalancePeriod - 1 - core.drift;
    if (!core.doze || core.doze->driftPerAttempt == 0)
        return due;
    // Each skipped attempt puts the core's clock further ahead.
    const Time attempt = nextAttemptStep(core);
    const Time attempts = (due - attempt) / (m_options.stealPeriod + core.doze->driftPerAttempt);
    return due <= attempt ? due : attempt + attempts * m_options.stealPeriod;
}

void Simulator::skipTurnsThrough(Core &core, Time step) const
{
    const Time skipped = step - core.accountedStep;
    const std::int64_t period = m_options.stealPeriod;
    if (core.activity == Activity::Dry && period > 0) {
        const auto attemptsBefore = [&](std::int64_t turns) { return (turns + period - 1) / period; };
        if (core.doze)
            core.drift +=
                core.doze->driftPerAttempt * (attemptsBefore(core.dryTurns + skipped) - attemptsBefore(core.dryTurns));
        core.dryTurns += skipped;
        if (core.drift > lastStep)
            refuseEndlessSchedule();
    }
    core.accountedStep = step;
}

/// Ends the turn. The core's next real one is at step `until`, or sooner.
void Simulator::idle(CoreIndex core, Activity activity, Time until)
{
    Core &self = m_cores[core];
    self.activity = activity;
    if (activity == Activity::Dry)
        until = std::min(until, self.doze ? self.doze->until : nextAttemptStep(self));
    m_turns.set(core, std::max(m_step + 1, std::min(until, rebalanceStep(self))));
}

void Simulator::noteQueueChange(CoreIndex core)
{
    Core &self = m_cores[core];
    self.settled.reset();
    const auto place = std::ranges::lower_bound(m_stocked, core);
    const bool isListed = place != m_stocked.end() && *place == core;
    if (isListed && self.queue.empty())
        m_stocked.erase(place);
    else if (!isListed && !self.queue.empty())
        m_stocked.insert(place, core);
    endDozes();
    wakeCore(core);
}

void Simulator::wakeCore(CoreIndex core)
{
    const Activity activity = m_cores[core].activity;
    if (activity == Activity::AwaitingBlocked || activity == Activity::Dry)
        m_turns.bringForward(core, latestStepOf(core) + 1);
}

/// Accounts for the attempts skipped so far, and has the next ones made.
void Simulator::endDozes()
{
    for (const CoreIndex core : m_dozing) {
        Core &self = m_cores[core];
        self.isListedAsDozing = false;
        if (!self.doze)
            continue;
        if (const Time latest = latestStepOf(core); latest > self.accountedStep) {
            skipTurnsThrough(self, latest - 1);
            self.clock = 1 + latest + self.drift;
            skipTurnsThrough(self, latest);
        }
        self.doze.reset();
        m_turns.bringForward(core, nextAttemptStep(self));
    }
    m_dozing.clear();
}

void Simulator::beginEnding()
{
    if (std::exchange(m_isEnding, true))
        return;
    for (CoreIndex core = 0; core < m_cores.size(); ++core)
        wakeCore(core);
}

} // namespace corelane::scheduler
