#include "core/import/waits/pairing.h"

#include <deque>
#include <map>
#include <ranges>
#include <set>

namespace corelane {
namespace {

bool isDoneWait(const ObjectCall &entry)
{
    return entry.wait && !entry.call->isUnfinished && entry.call->outcome == WaitLogDone;
}

/// The waits that succeeded and pass `isWanted`, in the order in which they ended.
template<class Test>
std::vector<ObjectCall> doneWaitsByEnd(ObjectCalls calls, Test isWanted)
{
    std::vector<ObjectCall> waits;
    std::ranges::copy_if(calls, std::back_inserter(waits),
                         [&](const ObjectCall &entry) { return isDoneWait(entry) && isWanted(*entry.call); });
    std::ranges::stable_sort(waits, {}, [](const ObjectCall &entry) { return entry.call->span.end; });
    return waits;
}

std::vector<ObjectCall> doneWaitsByEnd(ObjectCalls calls)
{
    return doneWaitsByEnd(calls, [](const LoggedCall &) { return true; });
}

void dependOnCall(Wait &wait, const LoggedCall &cause, Synchronization &result)
{
    if (cause.thread == wait.thread || cause.span.begin > wait.span.end)
        return;
    result.dependOn(wait, cause.span.end <= wait.span.end ? cause.span.end : cause.span.begin, cause.thread,
                    cause.stack);
}

/// All `waits` end once all `arrivals` have come.
void shareGate(std::span<Wait *const> waits, std::span<const LoggedCall *const> arrivals, Synchronization &result)
{
    if (waits.empty() || arrivals.empty())
        return;
    const LoggedCall &last = *arrivals.back();
    const std::uint32_t gate = result.gates++;
    for (const LoggedCall *arrival : arrivals)
        result.posts.push_back({arrival->span.begin, arrival->thread, gate, arrival->stack});
    for (Wait *wait : waits) {
        if (wait->ending != WaitEnding::Elapsed || wait->span.end < last.span.begin)
            continue;
        wait->ending = WaitEnding::Gate;
        wait->gate = gate;
        wait->released = last.span.begin;
        wait->waker = last.thread == wait->thread ? noThread : last.thread;
        wait->wakerStack = last.stack;
    }
}

class LockHistory {
public:
    LockHistory(std::uint32_t object, Synchronization &result) : m_object(object), m_result(result) {}

    void acquire(const LoggedCall &call, Wait *wait)
    {
        const bool isShared = call.call == WaitLogReadLock;
        if (const auto own = m_open.find(call.thread); own != m_open.end() && !wait) {
            ++own->second.depth;
            return;
        }
        // A hold that is still open has lost its release.
        if (!m_open.empty() && !(isShared && m_result.holds[m_open.begin()->second.hold].isShared))
            closeAll(call.span.begin);
        if (wait)
            explain(*wait);
        if (m_open.try_emplace(call.thread, Open{m_result.holds.size()}).second)
            m_result.holds.push_back({call.span, call.thread, m_object, call.stack, isShared});
    }

    void release(const LoggedCall &call)
    {
        const auto own = m_open.find(call.thread);
        if (own == m_open.end()) {
            if (!m_open.empty() && !m_result.holds[m_open.begin()->second.hold].isShared)
                closeAll(call.span.begin);
            m_latest = {call.span.begin, call.thread, call.stack, false};
        } else if (--own->second.depth == 0) {
            Hold &hold = m_result.holds[own->second.hold];
            hold.span.end = call.span.begin;
            m_latest = {hold.span.end, hold.thread, hold.stack, true};
            m_open.erase(own);
        }
    }

    void finish(std::span<Wait *const> unfinished, std::span<const Time> lifeEnds)
    {
        for (const auto &[thread, open] : m_open) {
            Hold &hold = m_result.holds[open.hold];
            hold.span.end = std::max(hold.span.begin, lifeEnds[thread]);
        }
        for (Wait *wait : m_open.empty() ? std::span<Wait *const>() : unfinished) {
            wait->waker = m_open.begin()->first;
            wait->wakerStack = m_result.holds[m_open.begin()->second.hold].stack;
        }
    }

private:
    struct Open {
        std::size_t hold = 0;
        std::uint32_t depth = 1;
    };

    struct Release {
        Time time = 0;
        ThreadIndex thread = noThread;
        std::uint32_t stack = noIndex;
        bool hasHold = false;
    };

    void closeAll(Time time)
    {
        for (const auto &[thread, open] : m_open)
            m_result.holds[open.hold].span.end = time;
        m_open.clear();
    }

    void explain(Wait &wait)
    {
        wait.ending = WaitEnding::Acquired;
        wait.waker = noThread;
        if (m_latest.thread == noThread || m_latest.thread == wait.thread)
            return;
        // Where the log has thinned out, the hand-over is all that is known of the other hold.
        if (!m_latest.hasHold) {
            m_result.dependOn(wait, m_latest.time, m_latest.thread, m_latest.stack);
            return;
        }
        wait.released = std::min(m_latest.time, wait.span.end);
        wait.waker = m_latest.thread;
        wait.wakerStack = m_latest.stack;
    }

    std::uint32_t m_object;
    Synchronization &m_result;
    std::map<ThreadIndex, Open> m_open;
    Release m_latest;
};

/// Python joins a thread by waiting for a lock that the thread holds all its life, and gives that back at once. `steps`
/// are takes and posts in turn.
void markJoins(std::span<const ObjectCall> steps, std::span<const Time> lifeEnds, Synchronization &result)
{
    // Of the thread's hold: what may follow it before the thread ends, and the joiner's hold.
    constexpr double mostAfterHold = 0.1;
    constexpr double mostOfJoiner = 0.01;
    std::set<ThreadIndex> earlierHolders;
    const auto heldFor = [&](std::size_t take) {
        return double(steps[take + 1].call->span.end - steps[take].call->span.end);
    };
    for (std::size_t take = 0; take + 3 < steps.size(); take += 2) {
        const ThreadIndex holder = steps[take].call->thread;
        Wait &next = *steps[take + 2].wait;
        if (earlierHolders.insert(holder).second && next.waker == holder
            && double(lifeEnds[holder] - next.released) < heldFor(take) * mostAfterHold
            && heldFor(take + 2) < heldFor(take) * mostOfJoiner) {
            next.kind = WaitKind::Join;
            result.dependOn(next, next.released, holder, next.wakerStack);
        }
    }
}

/// The transfers in one direction of a pipe, with the bytes that had passed by the end of each.
class PipeEnd {
public:
    PipeEnd(ObjectCalls calls, bool reads)
        : m_calls(doneWaitsByEnd(calls, [&](const LoggedCall &call) {
              return (call.call == WaitLogPipeRead || call.call == WaitLogLocalRead) == reads;
          }))
    {
        std::uint64_t total = 0;
        for (const ObjectCall &entry : m_calls)
            m_totals.push_back(total += std::min<std::uint64_t>(entry.call->result, INT32_MAX));
    }

    [[nodiscard]] const std::vector<ObjectCall> &calls() const { return m_calls; }
    [[nodiscard]] std::uint64_t total(std::size_t index) const { return m_totals[index]; }

    /// The transfer with which that many bytes had passed, if it had begun by `time`.
    [[nodiscard]] const LoggedCall *reaching(std::uint64_t bytes, Time time) const
    {
        const auto found = std::ranges::lower_bound(m_totals, bytes);
        const LoggedCall *call = found == m_totals.end() ? nullptr : m_calls[found - m_totals.begin()].call;
        return call && call->span.begin <= time ? call : nullptr;
    }

private:
    std::vector<ObjectCall> m_calls;
    std::vector<std::uint64_t> m_totals;
};

} // namespace

void pairLock(ObjectCalls calls, std::uint32_t object, std::span<const Time> lifeEnds, Synchronization &result)
{
    LockHistory history(object, result);
    std::map<ThreadIndex, Wait *> waiting;
    std::vector<Wait *> unfinished;
    for (const auto &[call, wait] : calls) {
        if (call->action == WaitLogRelease) {
            history.release(*call);
        } else if (call->action == WaitLogAcquire) {
            const auto waited = waiting.extract(call->thread);
            history.acquire(*call, waited && waited.mapped()->span.end == call->span.begin ? waited.mapped() : nullptr);
        } else if (wait && call->isUnfinished) {
            unfinished.push_back(wait);
        } else if (wait && call->outcome == WaitLogDone) {
            waiting[call->thread] = wait;
        }
    }
    history.finish(unfinished, lifeEnds);
}

void pairSignals(ObjectCalls calls, Synchronization &result)
{
    struct Signal {
        const LoggedCall *call = nullptr;
        std::uint32_t left = 0;
        /// Made by the first wait that it ends.
        std::uint32_t gate = noIndex;
    };
    std::multimap<Time, Signal> unspent;
    const LoggedCall *latest = nullptr;
    auto next = calls.begin();
    for (const ObjectCall &entry : doneWaitsByEnd(calls)) {
        Wait &wait = *entry.wait;
        for (; next != calls.end() && next->call->span.begin <= wait.span.end; ++next) {
            if (next->call->action != WaitLogSignal)
                continue;
            latest = next->call;
            unspent.emplace_hint(unspent.end(), latest->span.begin, Signal{latest, std::max(latest->value, 1U)});
        }
        // A signal is logged before it is sent, so the latest may also have ended a wait that began in between.
        const auto first = unspent.lower_bound(wait.span.begin);
        if (first == unspent.end()) {
            if (latest)
                dependOnCall(wait, *latest, result);
            continue;
        }
        Signal &signal = first->second;
        dependOnCall(wait, *signal.call, result);
        // Those that one broadcast ends go on together, as at a barrier that is made of a condition.
        if (signal.call->value > 1 && wait.ending == WaitEnding::Gate) {
            signal.gate = signal.gate == noIndex ? wait.gate : signal.gate;
            wait.gate = signal.gate;
            result.posts.push_back({wait.span.begin, wait.thread, signal.gate, wait.stack});
        }
        if (--signal.left == 0)
            unspent.erase(first);
    }
}

void pairSemaphore(ObjectCalls calls, Synchronization &result)
{
    auto post = calls.begin();
    for (const ObjectCall &entry : doneWaitsByEnd(calls)) {
        post = std::find_if(post, calls.end(),
                            [](const ObjectCall &other) { return other.call->action == WaitLogSignal; });
        if (post != calls.end() && post->call->span.begin <= entry.wait->span.end)
            dependOnCall(*entry.wait, *(post++)->call, result);
    }
}

bool pairSemaphoreAsLock(ObjectCalls calls, std::uint32_t object, std::span<const Time> lifeEnds,
                         Synchronization &result)
{
    std::vector<ObjectCall> steps;
    std::ranges::copy_if(calls, std::back_inserter(steps), [](const ObjectCall &entry) {
        return isDoneWait(entry) || entry.call->action == WaitLogSignal;
    });
    std::ranges::stable_sort(steps, {}, [](const ObjectCall &entry) { return entry.call->span.end; });
    for (std::size_t index = 0; index < steps.size(); ++index) {
        const bool isPost = steps[index].wait == nullptr;
        if (isPost != (index % 2 == 1) || (isPost && steps[index].call->thread != steps[index - 1].call->thread))
            return false;
    }
    if (steps.size() < 2)
        return false;
    LockHistory history(object, result);
    for (const auto &[call, wait] : steps) {
        LoggedCall step = *call;
        step.span.begin = step.span.end;
        if (wait) {
            wait->kind = WaitKind::Mutex;
            history.acquire(step, wait);
        } else {
            history.release(step);
        }
    }
    markJoins(steps, lifeEnds, result);
    history.finish({}, lifeEnds);
    return true;
}

void pairBarrier(ObjectCalls calls, Synchronization &result)
{
    // Nobody leaves before all have come, so the first to leave closes a round.
    std::vector<Wait *> waits;
    std::vector<const LoggedCall *> arrivals;
    Time firstEnd = INT64_MAX;
    for (const auto &[call, wait] : calls) {
        if (!wait)
            continue;
        if (call->span.begin >= firstEnd) {
            shareGate(waits, arrivals, result);
            waits.clear();
            arrivals.clear();
            firstEnd = INT64_MAX;
        }
        waits.push_back(wait);
        arrivals.push_back(call);
        firstEnd = std::min(firstEnd, call->span.end);
    }
    shareGate(waits, arrivals, result);
}

void pairTeam(ObjectCalls calls, Synchronization &result)
{
    std::vector<const LoggedCall *> arrivals;
    const LoggedCall *start = nullptr;
    auto next = calls.begin();
    for (const ObjectCall &entry : doneWaitsByEnd(calls)) {
        for (; next != calls.end() && next->call->span.begin <= entry.wait->span.end; ++next) {
            if (next->call->action == WaitLogSignal && next->call->call == WaitLogTeamFork)
                start = next->call;
            else if (next->call->action == WaitLogSignal)
                arrivals.push_back(next->call);
        }
        if (entry.call->call == WaitLogTeamJoin)
            shareGate({&entry.wait, 1}, std::exchange(arrivals, {}), result);
        else if (start)
            dependOnCall(*entry.wait, *start, result);
    }
}

void pairPipe(ObjectCalls calls, std::span<const Time> lifeEnds, Synchronization &result)
{
    // Linux's default. In a larger pipe the read in question comes after the write, which then depends on nothing.
    constexpr std::uint64_t capacity = 65536;
    const PipeEnd reads(calls, true);
    const PipeEnd writes(calls, false);
    for (std::size_t index = 0; index < reads.calls().size(); ++index) {
        const auto &[call, wait] = reads.calls()[index];
        const LoggedCall *write = writes.reaching(reads.total(index), wait->span.end);
        if (call->result > 0 && write) {
            dependOnCall(*wait, *write, result);
        } else if (call->result == 0 && !writes.calls().empty()) {
            // The end of the data comes when the last writer closes the pipe, as a rule by exiting.
            const ThreadIndex writer = writes.calls().back().call->thread;
            if (writer != wait->thread)
                result.dependOn(*wait, lifeEnds[writer], writer);
        }
    }
    for (std::size_t index = 0; index < writes.calls().size(); ++index) {
        Wait &wait = *writes.calls()[index].wait;
        const std::uint64_t total = writes.total(index);
        if (const LoggedCall *read = total > capacity ? reads.reaching(total - capacity, wait.span.end) : nullptr)
            dependOnCall(wait, *read, result);
    }
}

} // namespace corelane
