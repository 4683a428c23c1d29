#include "core/formats/drmemtrace/schedules.h"
#include "core/formats/drmemtrace/syscallnames.h"
#include "core/trace/futex.h"

#include <set>

namespace corelane::drmemtrace {
namespace {

// From futex(2): the commands, and where the arguments stand.
enum FutexCommand {
    Wait,
    Wake,
    Requeue = 3,
    CompareRequeue,
    WakeOp,
    LockPi,
    UnlockPi,
    WaitBitset = 9,
    WakeBitset,
    LockPi2 = 13
};
enum FutexArgument { Address, Operation, Value, SecondValue, SecondAddress };
constexpr std::uint64_t commandMask = 0x7f;

struct TimedCall {
    Span span;
    ThreadIndex thread = noThread;
    const FutexCall *call = nullptr;
};

struct FutexWake {
    Span span;
    ThreadIndex thread = noThread;
    /// How many more waits it can have ended.
    std::uint64_t capacity = 0;
};

struct Futex {
    std::vector<TimedCall> waits;
    std::vector<FutexWake> wakes;
};

/// A workload, a pid, and an address or tid.
using ProcessKey = std::tuple<TargetId, TargetId, std::uint64_t>;

ProcessKey keyIn(const Thread &thread, std::uint64_t value)
{
    return {thread.job.front(), thread.pid.value_or(-1), value};
}

void addFutexCall(std::map<ProcessKey, Futex> &futexes, const Thread &owner, const TimedCall &made)
{
    const FutexCall &call = *made.call;
    const auto futexAt = [&](FutexArgument address) -> Futex & {
        return futexes[keyIn(owner, call.arguments[address])];
    };
    const auto addWake = [&](FutexArgument address, std::uint64_t capacity) {
        if (capacity > 0)
            futexAt(address).wakes.push_back({made.span, made.thread, capacity});
    };
    const std::uint64_t woken = call.result.value_or(std::uint32_t(call.arguments[Value]));
    switch (call.arguments[Operation] & commandMask) {
    case Wait:
    case WaitBitset:
    case LockPi:
    case LockPi2:
        futexAt(Address).waits.push_back(made);
        break;
    case WakeOp:
        addWake(SecondAddress, woken);
        [[fallthrough]];
    case Wake:
    case WakeBitset:
    case Requeue:
    case CompareRequeue:
        addWake(Address, woken);
        break;
    case UnlockPi:
        addWake(Address, 1);
        break;
    default:
        break;
    }
}

/// Waits are served in the order in which they ended, each by the first wake that overlaps it and has any left to give.
void pairWakes(Futex &futex, std::vector<ThreadHistory> &histories)
{
    std::ranges::stable_sort(futex.waits, {}, [](const TimedCall &wait) { return wait.span.end; });
    std::ranges::stable_sort(futex.wakes, {}, [](const FutexWake &wake) { return wake.span.begin; });
    std::set<std::pair<Time, std::size_t>> begunByEnd;
    std::size_t begun = 0;
    for (const TimedCall &wait : futex.waits) {
        for (; begun < futex.wakes.size() && futex.wakes[begun].span.begin <= wait.span.end; ++begun)
            begunByEnd.emplace(futex.wakes[begun].span.end, begun);
        auto found = begunByEnd.lower_bound({wait.span.begin, 0});
        // Within one microsecond, a thread's own calls can seem to overlap its wait.
        if (found != begunByEnd.end() && futex.wakes[found->second].thread == wait.thread)
            ++found;
        if (found == begunByEnd.end() || futex.wakes[found->second].thread == wait.thread)
            continue;
        FutexWake &wake = futex.wakes[found->second];
        histories[wait.thread].stamps[wait.call->stamp].waker = wake.thread;
        if (--wake.capacity == 0)
            begunByEnd.erase(found);
    }
}

/// A trace has no result for `clone`, so a thread goes with the latest call before it in its process that is left.
void inferCreators(std::vector<ThreadHistory> &histories, const std::vector<Thread> &threads, const Job &job)
{
    enum Kind { Clone, Start };
    std::vector<std::tuple<Time, Kind, ThreadIndex>> moments;
    for (ThreadIndex thread = 0; thread < histories.size(); ++thread) {
        job.checkStop();
        const ThreadHistory &history = histories[thread];
        if (!history.stamps.empty() && threads[thread].pid != threads[thread].tid)
            moments.emplace_back(history.stamps.front().time, Start, thread);
        for (const Stamp &stamp : history.stamps) {
            if (stamp.syscall != Stamp::noSyscall && isClone(history.fileType, stamp.syscall))
                moments.emplace_back(stamp.time, Clone, thread);
        }
    }
    std::ranges::sort(moments);
    std::map<ProcessKey, std::vector<ThreadIndex>> unpaired;
    for (const auto &[time, kind, thread] : moments) {
        std::vector<ThreadIndex> &callers = unpaired[keyIn(threads[thread], 0)];
        if (kind == Clone) {
            callers.push_back(thread);
        } else if (!callers.empty() && histories[callers.back()].stamps.front().time < time) {
            histories[thread].creator = callers.back();
            callers.pop_back();
        }
    }
}

} // namespace

void inferWakers(std::vector<ThreadHistory> &histories, const std::vector<Thread> &threads, const Job &job)
{
    inferCreators(histories, threads, job);
    std::map<ProcessKey, Futex> futexes;
    std::map<ProcessKey, ThreadIndex> byTid;
    for (ThreadIndex thread = 0; thread < histories.size(); ++thread) {
        job.checkStop();
        const std::vector<Stamp> &stamps = histories[thread].stamps;
        if (!stamps.empty())
            byTid[keyIn(threads[thread], std::uint64_t(threads[thread].tid))] = thread;
        for (const FutexCall &call : histories[thread].futexCalls) {
            if (call.failed || call.argumentCount <= Value || call.stamp + 1 == stamps.size()
                || stamps[call.stamp].leavesWindow)
                continue;
            const Span span{stamps[call.stamp].time, stamps[call.stamp + 1].time};
            addFutexCall(futexes, threads[thread], {span, thread, &call});
        }
    }
    for (auto &[key, futex] : futexes) {
        job.checkStop();
        pairWakes(futex, histories);
        // A join waits on a word that holds the other thread's tid, which the kernel clears and wakes at its exit.
        for (const TimedCall &wait : futex.waits) {
            ThreadIndex &waker = histories[wait.thread].stamps[wait.call->stamp].waker;
            const auto joined = byTid.find(keyIn(threads[wait.thread], std::uint32_t(wait.call->arguments[Value])));
            if (waker == noThread && joined != byTid.end() && joined->second != wait.thread
                && histories[joined->second].stamps.back().time <= wait.span.end)
                waker = joined->second;
        }
    }
}

std::vector<FutexWait> futexWaitsOf(const std::vector<ThreadHistory> &histories)
{
    std::vector<FutexWait> waits;
    for (ThreadIndex thread = 0; thread < histories.size(); ++thread) {
        for (const FutexCall &call : histories[thread].futexCalls) {
            const auto &arguments = call.arguments;
            if (const std::optional<FutexWait> wait =
                    futexWaitOf(histories[thread].stamps[call.stamp].time, thread, arguments[Address],
                                arguments[Operation], arguments[Value]))
                waits.push_back(*wait);
        }
    }
    return waits;
}

} // namespace corelane::drmemtrace
