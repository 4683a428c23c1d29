#include "core/import/waits/handovers.h"

#include "core/base/idmap.h"
#include "core/import/waits/connections.h"
#include "core/import/waits/inferredcauses.h"
#include "core/import/waits/pairing.h"
#include "core/trace/schedule.h"

#include <map>
#include <set>

namespace corelane {
namespace {

/// Calls of one family may meet on an object.
enum class Family : std::uint8_t { None, Lock, Signals, Semaphore, Barrier, Team, Pipe, Socket };

struct CallMeaning {
    WaitKind kind;
    Family family;
};

CallMeaning meaningOf(WaitLogCall call)
{
    using enum WaitKind;
    static constexpr std::array<CallMeaning, WaitLogCallCount> meanings{{
        {Mutex, Family::Lock},
        {RwLock, Family::Lock},
        {RwLock, Family::Lock},
        {Spin, Family::Lock},
        {Condition, Family::Signals},
        {Barrier, Family::Barrier},
        {Semaphore, Family::Semaphore},
        {Condition, Family::Signals},
        {Join, Family::None},
        {Join, Family::None},
        {Sleep, Family::None},
        {Poll, Family::None},
        {Io, Family::Pipe},
        {Io, Family::Pipe},
        {Io, Family::Socket},
        {Io, Family::Socket},
        {Io, Family::None},
        {Spin, Family::None},
        {Barrier, Family::Team},
        {Barrier, Family::Team},
        {Other, Family::None},
    }};
    return meanings[call];
}

/// Processes map a shared object at different addresses, but at the same place in a page.
class SharedAddresses {
public:
    std::uint64_t firstSeenAs(std::uint32_t space, std::uint64_t address)
    {
        const auto [known, isNew] = m_first.try_emplace({space, address}, address);
        if (!isNew)
            return known->second;
        std::vector<std::uint64_t> &alike = m_byOffset[address % WaitLogPage];
        // A process's first such object is taken for the others' first, and so on.
        const std::size_t rank = m_used[{space, address % WaitLogPage}]++;
        if (m_isFirst.contains(address))
            return address;
        if (rank < alike.size())
            return known->second = alike[rank];
        alike.push_back(address);
        m_isFirst.insert(address);
        return address;
    }

private:
    using Key = std::pair<std::uint32_t, std::uint64_t>;

    std::map<Key, std::uint64_t> m_first;
    std::map<Key, std::size_t> m_used;
    std::map<std::uint64_t, std::vector<std::uint64_t>> m_byOffset;
    std::set<std::uint64_t> m_isFirst;
};

class Linker {
public:
    Linker(std::span<const LoggedCall> calls, const Trace &trace)
        : m_calls(calls), m_trace(trace), m_schedule(*trace.recorded)
    {
        m_result.isLogged = true;
        for (ThreadIndex thread = 0; thread < m_schedule.threads.size(); ++thread) {
            const std::vector<StateChange> &changes = m_schedule.threads[thread];
            const bool exits = !changes.empty() && changes.back().state == ThreadState::Absent;
            m_lifeEnds.push_back(exits ? changes.back().time : m_schedule.span.end);
            if (changes.empty())
                continue;
            m_byTid.emplace(std::pair(trace.threads[thread].tid, changes.front().time), thread);
            if (changes.front().woken && changes.front().waker() < trace.threads.size()
                && trace.threads[changes.front().waker()].pid == trace.threads[thread].pid)
                m_byCreator.emplace(std::pair(changes.front().waker(), changes.front().time), thread);
        }
    }

    Synchronization link(const Job &job)
    {
        sortOntoObjects();
        for (std::uint32_t object = 0; object < m_objects.size(); ++object) {
            job.checkStop();
            pairObject(object);
        }
        pairJoins();
        const CallLog log{m_calls, m_waitCalls, m_trace.threads, m_schedule};
        inferCauses(log, m_result);
        explainUnfinished();
        markRetries(log, m_result);
        measureWaits(m_result, m_schedule);
        return std::move(m_result);
    }

private:
    struct Object {
        Family family = Family::None;
        std::vector<ObjectCall> calls;
    };

    using ThreadsByTime = std::multimap<std::pair<TargetId, Time>, ThreadIndex>;

    /// The last of those with that key to have started by `time`.
    static ThreadIndex latestOf(const ThreadsByTime &threads, TargetId key, Time time)
    {
        const auto next = threads.upper_bound({key, time});
        return next != threads.begin() && std::prev(next)->first.first == key ? std::prev(next)->second : noThread;
    }

    Wait *addWait(const LoggedCall &call)
    {
        // A loop of yields is one wait.
        constexpr Time longestGap = 20'000;
        std::vector<Wait> &waits = m_result.waits;
        if (call.call == WaitLogYield && !call.isUnfinished && !waits.empty()
            && m_waitCalls.back()->call == WaitLogYield && waits.back().thread == call.thread
            && call.span.begin - waits.back().span.end < longestGap) {
            waits.back().released = waits.back().span.end = call.span.end;
            m_waitCalls.back() = &call;
            return nullptr;
        }
        Wait wait{.span = call.span, .thread = call.thread, .stack = call.stack, .kind = meaningOf(call.call).kind};
        if (call.isUnfinished) {
            wait.span.end = std::max(wait.span.begin, m_lifeEnds[call.thread]);
            wait.ending = WaitEnding::Unfinished;
        }
        // The kernel may fire a timer this much late.
        constexpr Time timerSlack = 50'000;
        const bool hasLimit = call.outcome == WaitLogTimedOut && call.value > 0 && !wait.isOnLock();
        wait.released =
            std::min(wait.span.end, hasLimit ? wait.span.begin + Time(call.value) * 1000 + timerSlack : INT64_MAX);
        if (call.call == WaitLogMutex && call.isUnfinished)
            wait.waker = latestOf(m_byTid, call.value, call.span.begin);
        m_waitCalls.push_back(&call);
        return &waits.emplace_back(wait);
    }

    void sortOntoObjects()
    {
        // Pointers to the waits must last.
        m_result.waits.reserve(
            std::ranges::count_if(m_calls, [](const LoggedCall &call) { return call.action == WaitLogBegin; }));
        using Key = std::pair<std::uint64_t, std::uint64_t>;
        auto hash = [](const Key &key) { return IdMixer()(key.first ^ IdMixer()(key.second)); };
        tsl::robin_map<Key, std::uint32_t, decltype(hash)> indexes;
        const std::unordered_map<std::uint64_t, std::uint64_t> peers = connectedSockets(m_calls);
        for (const LoggedCall &call : m_calls) {
            Wait *wait = call.action == WaitLogBegin ? addWait(call) : nullptr;
            const Family family = meaningOf(call.call).family;
            std::uint64_t address = wait && call.call == WaitLogTeamFork ? call.result : call.object;
            if (family == Family::Socket) {
                // Each direction of a connection is a pipe, known by the end that writes.
                const auto peer = peers.find(address);
                address = peer == peers.end() ? 0 : (call.call == WaitLogLocalRead ? peer->second : address);
            }
            if (family == Family::None || address == 0)
                continue;
            const bool isFile = family == Family::Pipe || family == Family::Socket;
            if (!isFile && (address & WaitLogSharedBit) != 0)
                address = m_sharedAddresses.firstSeenAs(call.addressSpace, address);
            const std::uint64_t owner = isFile || (address & WaitLogSharedBit) != 0 ? 0 : call.addressSpace;
            const auto [known, isNew] =
                indexes.try_emplace({address, owner << 8 | std::uint64_t(family)}, std::uint32_t(m_objects.size()));
            if (isNew)
                m_objects.push_back({family});
            m_objects[known->second].calls.push_back({&call, wait});
            if (wait)
                wait->object = known->second;
        }
    }

    void pairObject(std::uint32_t index)
    {
        auto [family, calls] = std::move(m_objects[index]);
        std::ranges::stable_sort(calls, {}, [](const ObjectCall &entry) { return entry.call->span.begin; });
        const auto waited = std::ranges::find_if(calls, [](const ObjectCall &entry) { return entry.wait != nullptr; });
        const LoggedCall &first = *(family == Family::Lock || waited == calls.end() ? calls.begin() : waited)->call;
        SyncObject &object = m_result.objects.emplace_back();
        if (family == Family::Pipe || family == Family::Socket)
            object.name = family == Family::Pipe ? "pipe" : "socket";
        else if (family == Family::Team)
            object.name = "OpenMP team";
        else
            object = {.address = first.object & ~std::uint64_t(WaitLogSharedBit),
                      .stack = first.stack,
                      .isLock = family == Family::Lock};
        switch (family) {
        case Family::Lock:
            return pairLock(calls, index, m_lifeEnds, m_result);
        case Family::Signals:
            return pairSignals(calls, m_result);
        case Family::Semaphore:
            object.isLock = pairSemaphoreAsLock(calls, index, m_lifeEnds, m_result);
            if (!object.isLock)
                pairSemaphore(calls, m_result);
            return;
        case Family::Barrier:
            return pairBarrier(calls, m_result);
        case Family::Team:
            return pairTeam(calls, m_result);
        default:
            return pairPipe(calls, m_lifeEnds, m_result);
        }
    }

    /// A thread that has ended has no tid any more. A join that finds it so is given the first child of its own that
    /// has ended and that no other join names.
    void pairJoins()
    {
        std::vector<Wait *> late;
        std::vector<bool> isJoined(m_lifeEnds.size());
        for (std::size_t index = 0; index < m_waitCalls.size(); ++index) {
            const LoggedCall &call = *m_waitCalls[index];
            Wait &wait = m_result.waits[index];
            if (wait.kind != WaitKind::Join || call.isUnfinished || call.outcome != WaitLogDone)
                continue;
            const std::uint64_t tid = call.call == WaitLogJoinProcess ? call.result : call.object;
            const ThreadIndex joined = latestOf(m_byTid, TargetId(tid), call.span.end);
            if (tid == 0) {
                late.push_back(&wait);
            } else if (joined != noThread && joined != call.thread) {
                isJoined[joined] = true;
                m_result.dependOn(wait, m_lifeEnds[joined], joined);
            }
        }
        // Children that never end would otherwise be passed over again for every join.
        constexpr int mostPassedOver = 256;
        std::erase_if(m_byCreator, [&](const auto &child) { return bool(isJoined[child.second]); });
        for (Wait *wait : late) {
            auto child = m_byCreator.lower_bound({wait->thread, INT64_MIN});
            for (int passed = 0;
                 passed < mostPassedOver && child != m_byCreator.end() && child->first.first == wait->thread;
                 ++passed, ++child) {
                if (m_lifeEnds[child->second] <= wait->span.end) {
                    m_result.dependOn(*wait, m_lifeEnds[child->second], child->second);
                    m_byCreator.erase(child);
                    break;
                }
            }
        }
    }

    /// A thread that is still waiting when its process exits is ended by the thread that made it exit.
    void explainUnfinished()
    {
        std::map<std::optional<TargetId>, ThreadIndex> lastToExit;
        for (ThreadIndex thread = 0; thread < m_lifeEnds.size(); ++thread) {
            const std::span<const Wait> waits = m_result.waitsOf(thread);
            if (m_schedule.threads[thread].empty() || m_schedule.threads[thread].back().state != ThreadState::Absent
                || (!waits.empty() && waits.back().ending == WaitEnding::Unfinished))
                continue;
            ThreadIndex &last = lastToExit.try_emplace(m_trace.threads[thread].pid, thread).first->second;
            last = m_lifeEnds[thread] > m_lifeEnds[last] ? thread : last;
        }
        // The threads of a process that exits are all gone well within this time.
        constexpr Time exitTime = 50'000'000;
        for (Wait &wait : m_result.waits) {
            const auto last = lastToExit.find(m_trace.threads[wait.thread].pid);
            if (wait.ending != WaitEnding::Unfinished || wait.waker != noThread || last == lastToExit.end()
                || std::abs(m_lifeEnds[last->second] - wait.span.end) > exitTime)
                continue;
            wait.waker = last->second;
            wait.released = std::clamp(m_lifeEnds[last->second], wait.span.begin, wait.span.end);
        }
    }

    std::span<const LoggedCall> m_calls;
    const Trace &m_trace;
    const Schedule &m_schedule;
    Synchronization m_result;
    /// One for each wait. A loop of yields has its last.
    std::vector<const LoggedCall *> m_waitCalls;
    std::vector<Object> m_objects;
    SharedAddresses m_sharedAddresses;
    std::vector<Time> m_lifeEnds;
    ThreadsByTime m_byTid;
    ThreadsByTime m_byCreator;
};

} // namespace

Synchronization linkCalls(std::span<const LoggedCall> calls, const Trace &trace, const Job &job)
{
    return Linker(calls, trace).link(job);
}

Schedule withHandovers(Schedule schedule, const Synchronization &synchronization)
{
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
        const std::vector<StateChange> &changes = schedule.threads[thread];
        std::span<const Wait> waits = synchronization.waitsOf(thread);
        std::vector<StateChange> result;
        for (std::size_t index = 0; index < changes.size(); ++index) {
            result.push_back(changes[index]);
            // The kernel delivers to a loopback socket in a soft interrupt, so its wake-up names no thread.
            if (index > 0 && changes[index].woken && changes[index].waker() == noThread && !waits.empty()
                && waits.front().ending == WaitEnding::Gate && waits.front().span.contains(changes[index].time)
                && waits.front().released >= waits.front().span.begin)
                result.back().detail = waits.front().waker;
            const Span block = schedule.stateSpan(thread, index);
            while (!waits.empty() && waits.front().span.end <= block.begin)
                waits = waits.subspan(1);
            if (changes[index].state != ThreadState::Blocked || index + 1 == changes.size() || waits.empty()
                || waits.front().span.begin > block.begin || changes[index + 1].state != ThreadState::Running)
                continue;
            const Wait &wait = waits.front();
            const bool isKilled = wait.ending == WaitEnding::Unfinished && wait.waker != noThread && !wait.isOnLock()
                && index + 3 >= changes.size();
            // A release that comes after the block belongs to a later block of the same call.
            if (isKilled || (wait.ending != WaitEnding::Unfinished && wait.released <= block.end))
                result.push_back(
                    {std::clamp(wait.released, block.begin, block.end), wait.waker, ThreadState::Runnable, true});
        }
        schedule.threads[thread] = std::move(result);
    }
    schedule.hasHandovers = true;
    return schedule;
}

} // namespace corelane
