#include "core/scheduler/corequeues.h"

#include <random>

namespace corelane::scheduler {

QueueEntry CoreQueues::entryOf(InputIndex input, std::uint64_t ticket) const
{
    const SimulatedThread &thread = m_threads[input];
    return {m_options.ignoreTimestamps ? 0 : std::int64_t(thread.stamp - thread.origin), ticket, thread.priority,
            input};
}

CoreQueues::CoreQueues(std::vector<SimulatedThread> &threads, const SchedulerOptions &options, CoreClocks &clocks,
                       ScheduleAssembler &output)
    : m_threads(threads), m_options(options), m_clocks(clocks), m_output(output),
      m_migrationRest(std::max<Time>(1, unitsOf(double(options.migrationThresholdUs), options))),
      m_slots(threads.size()), m_cores(options.cores, Core{.queue = RunQueue(m_slots)})
{
    std::vector<QueueEntry> line;
    for (InputIndex input = 0; input < m_threads.size(); ++input)
        line.push_back(entryOf(input, input));
    std::ranges::sort(line, &QueueEntry::precedes);

    std::minstd_rand random(m_options.layoutSeed);
    std::size_t rotation = 0;
    for (const QueueEntry &entry : line) {
        const SimulatedThread &thread = m_threads[entry.input];
        const std::vector<CoreIndex> &allowed = thread.allowedCores;
        if (!allowed.empty())
            enqueue(entry.input, allowed[m_options.roundRobin ? 0 : random() % allowed.size()]);
        else
            enqueue(entry.input, CoreIndex((m_options.roundRobin ? rotation++ : random()) % m_cores.size()));
        if (thread.isAsleep)
            m_output.setBlocked(thread.index, 0, std::nullopt);
        else
            m_output.setRunnable(thread.index, 0);
    }
}

void CoreQueues::enqueue(InputIndex input, CoreIndex core)
{
    SimulatedThread &thread = m_threads[input];
    thread.core = core;
    if (thread.isAsleep && thread.delay == 0) {
        thread.place = SimulatedThread::Place::Parked;
        thread.parkingTicket = ++m_parkingTickets;
        ++m_parked;
        return;
    }
    thread.place = SimulatedThread::Place::Queued;
    RunQueue &queue = m_cores[core].queue;
    if (thread.allows(core))
        queue.enqueue(entryOf(input), thread.blockedUntil());
    else
        queue.heap().enqueue(entryOf(input));
    noteQueueChange(core);
}

CoreQueues::Search CoreQueues::search(CoreIndex owner, CoreIndex seeker)
{
    Core &core = m_cores[owner];
    if (core.queue.empty())
        return {};
    const Time now = m_clocks.clockOf(owner);
    if (seeker != owner && core.settled && now < core.settled->changesAt)
        return *core.settled;
    const std::optional<RunQueue::Outcome> outcome =
        seeker == owner && core.queue.defers() ? core.queue.search(now) : std::nullopt;
    if (!outcome)
        return searchHeap(owner, seeker, now);
    noteQueueChange(owner);
    if (outcome->found == noInput) {
        const Search result{.metBlocked = true, .changesAt = outcome->until};
        if (m_options.bindings.empty())
            core.settled = result;
        return result;
    }
    if (SimulatedThread &thread = m_threads[outcome->found]; thread.delay > 0)
        unblock(thread, noThread);
    return {outcome->found};
}

CoreQueues::Search CoreQueues::searchHeap(CoreIndex owner, CoreIndex seeker, Time now)
{
    Core &core = m_cores[owner];
    ThreadHeap &heap = core.queue.heap();
    Search result;
    bool isSameForAll = now > 0;
    while (!heap.empty() && result.found == noInput) {
        const QueueEntry entry = heap.removeAt(seeker == anyCore ? heap.size() - 1 : 0);
        SimulatedThread &thread = m_threads[entry.input];
        isSameForAll = isSameForAll && thread.allowedCores.empty();
        if (seeker != anyCore && !thread.allows(seeker)) {
            m_passedOver.push_back(entry);
            continue;
        }
        if (thread.delay > 0) {
            thread.since = thread.since == 0 ? now : thread.since;
            if (now == 0 || now < thread.since + thread.delay) {
                result.metBlocked = true;
                result.changesAt = std::min(result.changesAt, thread.since + thread.delay);
                m_blocked.push_back(entry);
                continue;
            }
            unblock(thread, noThread);
        }
        if (seeker != owner && thread.left == 0)
            thread.left = m_clocks[owner].firstClock;
        if (seeker == owner || m_options.migrationThresholdUs == 0 || now == 0
            || now - thread.left >= m_migrationRest) {
            result.found = entry.input;
            core.migrations += std::int64_t(seeker != owner && now > 0);
        } else {
            result.changesAt = std::min(result.changesAt, thread.left + m_migrationRest);
            m_passedOver.push_back(entry);
        }
    }
    core.blockedMet += seeker == owner ? m_blocked.size() : 0;
    heap.putBack(m_passedOver, m_blocked);
    noteQueueChange(owner);
    deferIfWorthwhile(owner);
    if (result.found == noInput && isSameForAll)
        core.settled = result;
    return result;
}

/// Starting costs about as much as meeting each thread once, so a deferral that ends at once does little harm.
void CoreQueues::deferIfWorthwhile(CoreIndex owner)
{
    constexpr std::size_t fewestMet = 16;
    Core &core = m_cores[owner];
    if (core.blockedMet < std::max(fewestMet, core.queue.size()))
        return;
    core.blockedMet = 0;
    const auto isPredictable = [&](const QueueEntry &entry) {
        const SimulatedThread &thread = m_threads[entry.input];
        return thread.allows(owner) && (thread.delay == 0 || thread.since > 0);
    };
    if (std::ranges::all_of(core.queue.heap().entries(), isPredictable))
        core.queue.defer([this](InputIndex input) { return m_threads[input].blockedUntil(); });
}

void CoreQueues::rebalance(std::size_t liveThreads)
{
    std::vector<InputIndex> stack =
        liveThreads > 0 && m_parked == liveThreads ? wakeAllParked() : std::vector<InputIndex>();
    std::vector<InputIndex> aside;
    const std::size_t fair = fairQueueLength(liveThreads);
    // In the third pass every core takes all that it may run, and each thread may run somewhere.
    for (int pass = 1; pass == 1 || !stack.empty(); ++pass) {
        for (CoreIndex each = 0; each < m_cores.size(); ++each) {
            const RunQueue &queue = m_cores[each].queue;
            while (pass == 1 && queue.size() > fair) {
                const InputIndex found = search(each, anyCore).found;
                if (found == noInput)
                    break;
                stack.push_back(found);
            }
            for (; !stack.empty() && (queue.size() < fair || pass == 3); stack.pop_back()) {
                if (m_threads[stack.back()].allows(each))
                    enqueue(stack.back(), each);
                else
                    aside.push_back(stack.back());
            }
            stack.insert(stack.end(), aside.begin(), aside.end());
            aside.clear();
        }
    }
}

/// Best first.
std::vector<InputIndex> CoreQueues::wakeAllParked()
{
    std::vector<QueueEntry> line;
    for (InputIndex input = 0; input < m_threads.size(); ++input) {
        if (m_threads[input].place != SimulatedThread::Place::Parked)
            continue;
        unblock(m_threads[input], noThread);
        line.push_back(entryOf(input, m_threads[input].parkingTicket));
    }
    std::ranges::sort(line, &QueueEntry::precedes);
    m_parked = 0;
    ++m_forcedWakes;
    std::vector<InputIndex> inputs(line.size());
    std::ranges::transform(line, inputs.begin(), &QueueEntry::input);
    return inputs;
}

std::size_t CoreQueues::fairQueueLength(std::size_t liveThreads) const
{
    return (liveThreads + m_cores.size() - 1) / m_cores.size();
}

void CoreQueues::noteQueueChange(CoreIndex core)
{
    Core &self = m_cores[core];
    self.settled.reset();
    const auto place = std::ranges::lower_bound(m_stocked, core);
    const bool isListed = place != m_stocked.end() && *place == core;
    if (isListed && self.queue.empty())
        m_stocked.erase(place);
    else if (!isListed && !self.queue.empty())
        m_stocked.insert(place, core);
    m_clocks.resumeSteals();
    m_clocks.wake(core);
}

InputIndex CoreQueues::steal(CoreIndex thief, bool maySkip)
{
    SkippedSteals skipped;
    maySkip = maySkip && isEmpty(thief) && m_clocks.step() > 0;
    const auto first = std::size_t(std::ranges::upper_bound(m_stocked, thief) - m_stocked.begin());
    for (std::size_t offset = 0; offset < m_stocked.size(); ++offset) {
        const std::size_t position = first + offset;
        const CoreIndex victim = m_stocked[position < m_stocked.size() ? position : position - m_stocked.size()];
        if (victim == thief)
            continue;
        const Search result = search(victim, thief);
        if (result.found != noInput)
            return result.found;
        m_clocks[thief].drift += Time(result.metBlocked);
        skipped.driftPerAttempt += Time(result.metBlocked);
        skipped.until = std::min(skipped.until, m_clocks.stepAt(victim, result.changesAt));
        maySkip = maySkip && m_cores[victim].settled;
    }
    if (maySkip)
        m_clocks.skipSteals(thief, skipped);
    return noInput;
}

bool CoreQueues::claim(InputIndex input, ThreadIndex waker)
{
    SimulatedThread &thread = m_threads[input];
    if (thread.place == SimulatedThread::Place::Queued) {
        m_cores[thread.core].queue.heap().remove(input);
        noteQueueChange(thread.core);
    } else if (thread.place == SimulatedThread::Place::Parked) {
        --m_parked;
    } else {
        return false;
    }
    unblock(thread, waker);
    return true;
}

void CoreQueues::resume(InputIndex input, ThreadIndex waker)
{
    if (input == noInput || m_threads[input].place == SimulatedThread::Place::Exited)
        return;
    SimulatedThread &thread = m_threads[input];
    if (!thread.isAsleep) {
        thread.hasPendingWake = true;
        return;
    }
    unblock(thread, waker);
    if (thread.place == SimulatedThread::Place::Parked) {
        --m_parked;
        enqueue(input, thread.core);
    } else if (thread.place == SimulatedThread::Place::Queued) {
        // A queue that defers would go by the delay that has just been cleared.
        std::ignore = m_cores[thread.core].queue.heap();
        noteQueueChange(thread.core);
    }
}

void CoreQueues::unblock(SimulatedThread &thread, ThreadIndex waker)
{
    // A queue notices only at its next search that a delay has run out, but the thread was runnable from then on.
    const Time expiry = m_clocks.stepAt(thread.core, thread.since + thread.delay);
    const bool hasExpired = thread.delay > 0 && thread.since > 0 && expiry < m_clocks.step();
    m_output.wake(thread.index, hasExpired ? expiry : m_clocks.step(), hasExpired ? noThread : waker);
    thread.isAsleep = false;
    thread.delay = 0;
}

bool CoreQueues::isDeadlocked(std::size_t liveThreads)
{
    return !m_stocked.empty() && std::ranges::all_of(m_stocked, [&](CoreIndex core) {
        RunQueue &queue = m_cores[core].queue;
        return !queue.defers() && queue.size() <= fairQueueLength(liveThreads)
            && std::ranges::none_of(queue.heap().entries(),
                                    [&](const QueueEntry &entry) { return m_threads[entry.input].allows(core); });
    });
}

} // namespace corelane::scheduler
