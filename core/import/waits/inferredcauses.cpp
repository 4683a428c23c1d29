#include "core/import/waits/inferredcauses.h"

#include <map>

namespace corelane {
namespace {

/// Whether a poll or a sleep ended before its time, and nothing has yet said why.
bool endedUnexplained(const Wait &wait, const LoggedCall &call)
{
    return (wait.kind == WaitKind::Poll || wait.kind == WaitKind::Sleep) && wait.ending == WaitEnding::Elapsed
        && call.outcome != WaitLogTimedOut;
}

/// The calls that pass `isWanted`, by a key of the caller's and then by time.
class CallIndex {
public:
    template<class Test, class KeyOf>
    CallIndex(std::span<const LoggedCall> calls, Test isWanted, KeyOf keyOf)
    {
        for (const LoggedCall &call : calls) {
            if (isWanted(call))
                m_entries.push_back({{keyOf(call), call.span.begin}, &call});
        }
        std::ranges::sort(m_entries, {}, &Entry::key);
    }

    /// Null if none with that key began within `span`.
    [[nodiscard]] const LoggedCall *firstIn(std::uint64_t key, Span span) const
    {
        const auto found = std::ranges::lower_bound(m_entries, Key(key, span.begin), {}, &Entry::key);
        return found != m_entries.end() && found->key < Key(key, span.end) ? found->call : nullptr;
    }

    [[nodiscard]] const LoggedCall *lastIn(std::uint64_t key, Span span) const
    {
        const auto next = std::ranges::lower_bound(m_entries, Key(key, span.end), {}, &Entry::key);
        return next != m_entries.begin() && next[-1].key >= Key(key, span.begin) ? next[-1].call : nullptr;
    }

private:
    using Key = std::pair<std::uint64_t, Time>;

    struct Entry {
        Key key;
        const LoggedCall *call = nullptr;
    };

    std::vector<Entry> m_entries;
};

void dependOnStart(Wait &wait, const LoggedCall *cause, Synchronization &result)
{
    if (cause)
        result.dependOn(wait, cause->span.begin, cause->thread, cause->stack);
}

/// A read of an eventfd, or of a socket whose other end is not known, follows the latest such write of another thread,
/// if that came after the reader's previous read. The kernel's wake-ups say more, where there are any.
void pairLocalTransfers(const CallLog &log, Synchronization &result)
{
    constexpr std::ptrdiff_t mostOwnWrites = 64;
    std::vector<const LoggedCall *> writes;
    for (std::size_t index = 0; index < log.waitCalls.size(); ++index) {
        if (log.waitCalls[index]->call == WaitLogLocalWrite && result.waits[index].object == noIndex)
            writes.push_back(log.waitCalls[index]);
    }
    const auto beginOf = [](const LoggedCall *call) { return call->span.begin; };
    std::ranges::sort(writes, {}, beginOf);
    const LoggedCall *previous = nullptr;
    for (std::size_t index = 0; index < log.waitCalls.size(); ++index) {
        const LoggedCall &read = *log.waitCalls[index];
        if (read.call != WaitLogLocalRead || result.waits[index].object != noIndex || read.isUnfinished
            || read.outcome != WaitLogDone)
            continue;
        const auto latest = std::make_reverse_iterator(std::ranges::upper_bound(writes, read.span.end, {}, beginOf));
        const auto limit = latest + std::min(mostOwnWrites, writes.rend() - latest);
        const auto write =
            std::find_if(latest, limit, [&](const LoggedCall *call) { return call->thread != read.thread; });
        const Time since = previous && previous->thread == read.thread ? previous->span.end : INT64_MIN;
        const bool hasBlocked = log.schedule.stateIndexAt(read.thread, read.span.begin)
            != log.schedule.stateIndexAt(read.thread, read.span.end);
        // A read that went on to block was not ended by an earlier write.
        if (write != limit && (*write)->span.begin >= (hasBlocked ? read.span.begin : since)
            && !(hasBlocked && log.schedule.recordsWakes))
            dependOnStart(result.waits[index], *write, result);
        previous = &read;
    }
}

/// A poll does not say what ended it, but the read or the reaping that follows it does.
void pairPolls(const CallLog &log, Synchronization &result)
{
    constexpr std::size_t callsAhead = 4;
    constexpr Time longestWrite = 50'000;
    std::vector<Wait> &waits = result.waits;
    for (std::size_t index = 0; index < waits.size(); ++index) {
        Wait &poll = waits[index];
        if (!endedUnexplained(poll, *log.waitCalls[index]))
            continue;
        // The write that ended it may itself return later, though before the read does.
        for (const Wait &next : std::span(waits).subspan(index + 1, std::min(callsAhead, waits.size() - index - 1))) {
            if (next.thread == poll.thread && next.ending == WaitEnding::Gate && next.waker != noThread
                && Span{poll.span.begin, poll.span.end + longestWrite}.contains(next.released)
                && (poll.waker == noThread || next.released < poll.released))
                result.dependOn(poll, next.released, next.waker, next.wakerStack);
        }
    }
}

/// A signal to the process ends a poll or a sleep at once, and the thread has a core soon after.
void pairKills(const CallLog &log, Synchronization &result)
{
    constexpr Time longestQueueing = 20'000'000;
    const CallIndex kills(
        log.calls, [](const LoggedCall &call) { return call.call == WaitLogKill; },
        [](const LoggedCall &call) { return call.object; });
    for (std::size_t index = 0; index < log.waitCalls.size(); ++index) {
        Wait &wait = result.waits[index];
        const Span late{std::max(wait.span.begin, wait.span.end - longestQueueing), wait.span.end};
        if (endedUnexplained(wait, *log.waitCalls[index]))
            dependOnStart(wait, kills.lastIn(std::uint64_t(log.threads[wait.thread].pid.value_or(0)), late), result);
    }
}

bool isWriteOnMachine(const LoggedCall &call)
{
    return call.call == WaitLogPipeWrite || call.call == WaitLogLocalWrite;
}

/// A transfer that follows at once, and has no cause among the threads, is what the poll at `index` was for.
bool isForOutsideTransfer(std::size_t index, const CallLog &log, std::span<const Wait> waits)
{
    constexpr Time longestTurnToRead = 100'000;
    if (index + 1 == waits.size())
        return false;
    const Wait &poll = waits[index];
    const Wait &next = waits[index + 1];
    return next.thread == poll.thread && next.kind == WaitKind::Io && next.ending == WaitEnding::Elapsed
        && !isWriteOnMachine(*log.waitCalls[index + 1]) && next.span.begin - poll.span.end < longestTurnToRead;
}

void dependOnLastWakeUp(Wait &wait, const CallLog &log, Synchronization &result)
{
    const std::vector<StateChange> &changes = log.schedule.threads[wait.thread];
    for (std::size_t at = log.schedule.stateIndexAt(wait.thread, wait.span.end);
         at > 0 && changes[at].time > wait.span.begin && wait.waker == noThread; --at) {
        if (changes[at].woken && changes[at].waker() < log.threads.size() && changes[at].waker() != wait.thread)
            result.dependOn(wait, changes[at].time, changes[at].waker());
    }
}

/// A poll that no read follows, such as that of a thread which is told to stop. Without the kernel's wake-ups, a long
/// one goes by the write to a pipe or local socket that came just before its end.
void pairRemainingPolls(const CallLog &log, Synchronization &result)
{
    constexpr Time shortestPoll = 10'000'000;
    constexpr Time longestWaking = 5'000'000;
    std::optional<CallIndex> writes;
    for (std::size_t index = 0; index < log.waitCalls.size(); ++index) {
        Wait &poll = result.waits[index];
        if (poll.kind != WaitKind::Poll || !endedUnexplained(poll, *log.waitCalls[index])
            || poll.span.length() < shortestPoll)
            continue;
        if (log.schedule.recordsWakes) {
            dependOnLastWakeUp(poll, log, result);
        } else if (!isForOutsideTransfer(index, log, result.waits)) {
            if (!writes)
                writes.emplace(log.calls, isWriteOnMachine, [](const LoggedCall &) { return 0U; });
            const Time waking = std::min(poll.span.length() / 100, longestWaking);
            dependOnStart(poll, writes->lastIn(0, {poll.span.end - waking, poll.span.end}), result);
        }
    }
}

/// C++'s atomic waits, latches and barriers yield before they block, and are sent a futex wake all the same.
void pairYields(const CallLog &log, Synchronization &result)
{
    const CallIndex wakes(
        log.calls, [](const LoggedCall &call) { return call.action == WaitLogSignal && call.call == WaitLogFutex; },
        [](const LoggedCall &call) { return call.addressSpace; });
    for (std::size_t index = 0; index < log.waitCalls.size(); ++index) {
        if (const LoggedCall &yield = *log.waitCalls[index]; yield.call == WaitLogYield && !yield.isUnfinished)
            dependOnStart(result.waits[index], wakes.firstIn(yield.addressSpace, yield.span), result);
    }
}

} // namespace

void inferCauses(const CallLog &log, Synchronization &result)
{
    pairLocalTransfers(log, result);
    pairPolls(log, result);
    pairKills(log, result);
    pairRemainingPolls(log, result);
    pairYields(log, result);
}

void markRetries(const CallLog &log, Synchronization &result)
{
    // A thread that is stopped only after the timer has fired, as at Java's safepoints, did not wait for the timer.
    using Wake = std::tuple<ThreadIndex, Time, Time>;
    std::vector<Wake> wakes;
    for (const Wait &wait : result.waits) {
        if (wait.ending == WaitEnding::Gate && wait.released > wait.span.begin)
            wakes.emplace_back(wait.waker, wait.released, wait.span.begin);
    }
    std::ranges::sort(wakes);
    const auto endsOlderWait = [&](const Wait &timer, Time until) {
        constexpr std::ptrdiff_t mostLookedAt = 256;
        const auto first = std::ranges::lower_bound(wakes, Wake(timer.thread, timer.span.end, INT64_MIN));
        const auto last = std::ranges::lower_bound(wakes, Wake(timer.thread, until, INT64_MIN));
        return last - first > mostLookedAt || std::any_of(first, std::max(first, last), [&](const Wake &wake) {
                   return std::get<2>(wake) < timer.span.end;
               });
    };
    const auto pacesWork = [&](const Wait &timer, Time until) {
        constexpr int leastRatioToWork = 20;
        return timer.object == noIndex
            && log.schedule.runningTime(timer.thread, {timer.span.end, until})
            > std::max(timer.span.length() / leastRatioToWork, shortestSpin);
    };
    // By object or, for a poll or a sleep, by stack: the thread's next wait there, if somebody ends that or a later
    // one.
    std::map<std::pair<std::uint32_t, std::uint32_t>, const Wait *> nextEnded;
    for (std::size_t index = log.waitCalls.size(); index-- > 0;) {
        Wait &wait = result.waits[index];
        const WaitLogOutcome outcome = log.waitCalls[index]->outcome;
        if (index + 1 < log.waitCalls.size() && result.waits[index + 1].thread != wait.thread)
            nextEnded.clear();
        const bool isFailedTry =
            wait.object != noIndex && wait.ending == WaitEnding::Elapsed && outcome == WaitLogFailed;
        if (isFailedTry || (wait.object == noIndex && wait.kind != WaitKind::Poll && wait.kind != WaitKind::Sleep))
            continue;
        const Wait *&next = nextEnded[{wait.object, wait.object == noIndex ? wait.stack : noIndex}];
        if (next && wait.ending == WaitEnding::Elapsed && outcome == WaitLogTimedOut) {
            // The gate of a broadcast also needs the waiter to have come, so the timer gets one of its own.
            wait.gate = next->ending == WaitEnding::Gate && next->waker != noThread ? result.gates++ : next->gate;
            if (wait.gate != next->gate)
                result.posts.push_back({next->released, next->waker, wait.gate, next->wakerStack});
            if (next->ending != WaitEnding::Elapsed && !endsOlderWait(wait, next->span.begin)
                && !pacesWork(wait, next->span.begin))
                wait.ending = WaitEnding::Retried;
        }
        const bool endsItself = wait.ending == WaitEnding::Elapsed && !wait.isStoppableTimer();
        next = endsItself || wait.ending == WaitEnding::Unfinished ? nullptr : &wait;
    }
}

} // namespace corelane
