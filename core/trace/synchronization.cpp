#include "core/trace/synchronization.h"

#include "core/trace/futex.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

#include <array>
#include <map>

namespace corelane {
namespace {

bool isBlock(ThreadState state)
{
    return state == ThreadState::Blocked || state == ThreadState::Uninterruptible;
}

/// What a system call, or the kernel function that a thread slept in, says of a wait.
WaitKind kindOfCause(std::string_view cause)
{
    using enum WaitKind;
    static constexpr std::array<std::pair<std::string_view, WaitKind>, 16> parts{{{"nanosleep", Sleep},
                                                                                  {"pause", Sleep},
                                                                                  {"poll", Poll},
                                                                                  {"select", Poll},
                                                                                  {"wait4", Join},
                                                                                  {"waitid", Join},
                                                                                  {"mutex", Mutex},
                                                                                  {"rwsem", RwLock},
                                                                                  {"thread", Other},
                                                                                  {"read", Io},
                                                                                  {"write", Io},
                                                                                  {"sync", Io},
                                                                                  {"recv", Io},
                                                                                  {"send", Io},
                                                                                  {"accept", Io},
                                                                                  {"io_schedule", Io}}};
    const auto found =
        std::ranges::find_if(parts, [&](const auto &part) { return cause.find(part.first) != cause.npos; });
    return found == parts.end() ? Other : found->second;
}

/// Walks one thread's blocks beside its logged waits.
class KernelWaits {
public:
    KernelWaits(Synchronization &synchronization, const Schedule &schedule)
        : m_synchronization(synchronization), m_schedule(schedule), m_objects(schedule.blockCauses.size(), noIndex)
    {
        for (const std::string &cause : schedule.blockCauses)
            m_kinds.push_back(kindOfCause(cause));
        for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
            const std::vector<StateChange> &changes = schedule.threads[thread];
            if (!changes.empty() && changes.front().woken && changes.back().state == ThreadState::Absent)
                m_exits.emplace(std::pair(changes.front().waker(), changes.back().time), thread);
        }
    }

    void merge(ThreadIndex thread, std::span<const Wait> logged, std::vector<Wait> &all)
    {
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        const std::size_t first = all.size();
        for (std::size_t index = 0; index < changes.size(); ++index) {
            const Span span = m_schedule.stateSpan(thread, index);
            if (!isBlock(changes[index].state))
                continue;
            for (; !logged.empty() && logged.front().span.begin <= span.begin; logged = logged.subspan(1))
                all.push_back(logged.front());
            const StateChange *next = index + 1 < changes.size() ? &changes[index + 1] : nullptr;
            if (all.size() == first || all.back().span.end <= span.begin)
                all.push_back(unloggedWait(thread, changes[index].cause(), span, logged, next != nullptr));
            Wait &wait = all.back();
            if (next && next->state == ThreadState::Runnable && next->woken && next->waker() < m_schedule.threads.size()
                && next->waker() != thread && wait.ending == WaitEnding::Elapsed && wait.kind != WaitKind::Sleep
                && span.end <= wait.span.end)
                m_synchronization.dependOn(wait, span.end, next->waker());
            else if (wait.ending == WaitEnding::Elapsed
                     && (wait.kind == WaitKind::Other || wait.kind == WaitKind::Join))
                dependOnExit(wait);
        }
        all.insert(all.end(), logged.begin(), logged.end());
    }

private:
    /// A thread leaves a recording of its own process before it wakes the one that joins it.
    void dependOnExit(Wait &wait)
    {
        constexpr Span aroundEnd{-5'000'000, 200'000};
        const auto next = m_exits.upper_bound({wait.thread, wait.span.end + aroundEnd.end});
        if (next == m_exits.begin())
            return;
        const auto &[exit, child] = *std::prev(next);
        if (exit.first == wait.thread && exit.second >= std::max(wait.span.begin, wait.span.end + aroundEnd.begin))
            m_synchronization.dependOn(wait, exit.second, child);
    }

    Wait unloggedWait(ThreadIndex thread, std::uint32_t cause, Span span, std::span<const Wait> later, bool ends)
    {
        if (!later.empty())
            span.end = std::min(span.end, later.front().span.begin);
        Wait wait{.span = span, .blocked = span.length(), .released = span.end, .thread = thread};
        wait.ending = ends ? WaitEnding::Elapsed : WaitEnding::Unfinished;
        // A plain sleep is the kernel's state of any thread that waits.
        if (cause < m_objects.size() && m_schedule.blockCauses[cause] != "sleep") {
            if (m_objects[cause] == noIndex) {
                m_objects[cause] = std::uint32_t(m_synchronization.objects.size());
                m_synchronization.objects.push_back({.name = m_schedule.blockCauses[cause]});
            }
            wait.object = m_objects[cause];
            wait.kind = m_kinds[cause];
        }
        return wait;
    }

    Synchronization &m_synchronization;
    const Schedule &m_schedule;
    /// By block cause.
    std::vector<std::uint32_t> m_objects;
    std::vector<WaitKind> m_kinds;
    /// By the creator and the time of the exit.
    std::map<std::pair<ThreadIndex, Time>, ThreadIndex> m_exits;
};

} // namespace

std::span<const Wait> Synchronization::waitsOf(ThreadIndex thread) const
{
    const auto found = std::ranges::equal_range(waits, thread, {}, &Wait::thread);
    return {found.begin(), found.end()};
}

std::span<const Hold> Synchronization::holdsOf(std::uint32_t object) const
{
    const auto found = std::ranges::equal_range(holds, object, {}, &Hold::object);
    return {found.begin(), found.end()};
}

const Wait *Synchronization::waitAt(ThreadIndex thread, Time time) const
{
    const auto found = std::partition_point(waits.begin(), waits.end(), [&](const Wait &wait) {
        return wait.thread < thread || (wait.thread == thread && wait.span.end <= time);
    });
    return found != waits.end() && found->thread == thread && found->span.contains(time) ? &*found : nullptr;
}

std::string_view Synchronization::labelOf(const Wait &wait) const
{
    return wait.object != noIndex && !objects[wait.object].name.empty() ? objects[wait.object].name : nameOf(wait.kind);
}

void Synchronization::dependOn(Wait &wait, Time time, ThreadIndex thread, std::uint32_t stack)
{
    wait.ending = WaitEnding::Gate;
    wait.gate = gates++;
    wait.released = std::min(time, wait.span.end);
    wait.waker = thread;
    wait.wakerStack = stack;
    posts.push_back({wait.released, thread, wait.gate, stack});
}

std::string_view nameOf(WaitKind kind)
{
    static constexpr std::array names{"mutex", "rwlock", "condition", "barrier", "semaphore", "join",
                                      "sleep", "poll",   "io",        "spin",    "other"};
    return names[std::size_t(kind)];
}

void measureWaits(Synchronization &synchronization, const Schedule &schedule)
{
    ThreadIndex thread = noThread;
    std::size_t first = 0;
    for (Wait &wait : synchronization.waits) {
        if (std::exchange(thread, wait.thread) != wait.thread)
            first = 0;
        const std::vector<StateChange> &changes = schedule.threads[thread];
        while (first + 1 < changes.size() && changes[first + 1].time <= wait.span.begin)
            ++first;
        Time running = 0;
        wait.blocked = 0;
        for (std::size_t index = first; index < changes.size() && changes[index].time < wait.span.end; ++index) {
            const Time length = schedule.stateSpan(thread, index).clippedTo(wait.span).length();
            running += changes[index].state == ThreadState::Running ? length : 0;
            wait.blocked += isBlock(changes[index].state) ? length : 0;
        }
        const bool isLate = wait.waker != noThread && wait.released > wait.span.begin;
        const bool spinsAtBarrier =
            wait.kind == WaitKind::Barrier && isLate && (running >= shortestSpin || wait.blocked == 0);
        wait.spun = wait.kind == WaitKind::Spin || wait.isOnLock() || spinsAtBarrier ? running : 0;
    }
}

void addKernelWaits(Synchronization &synchronization, const Schedule &schedule)
{
    KernelWaits kernel(synchronization, schedule);
    std::vector<Wait> all;
    all.reserve(synchronization.waits.size());
    for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread)
        kernel.merge(thread, synchronization.waitsOf(thread), all);
    synchronization.waits = std::move(all);
}

std::shared_ptr<const Synchronization> synchronizationOf(const Trace &trace, const Schedule &schedule)
{
    if (trace.synchronization && (schedule.kind == ScheduleKind::Recorded || schedule.kind == ScheduleKind::Predicted))
        return trace.synchronization;
    Synchronization derived;
    addKernelWaits(derived, schedule);
    nameFutexes(derived, schedule);
    return std::make_shared<const Synchronization>(std::move(derived));
}

} // namespace corelane
