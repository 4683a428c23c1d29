#include "core/analysis/findings/waitlosses.h"

#include "core/analysis/schedule/statesweep.h"

namespace corelane {
namespace {

enum class WaitsFor : std::uint8_t { Lock, Straggler, SerialStep, Queue };

/// A thread begins or ceases to wait.
struct WaitEdge {
    Time time = 0;
    std::uint32_t object = noIndex;
    WaitsFor what = WaitsFor::Lock;
    std::int8_t change = 0;
};

bool isHandover(const Wait &wait)
{
    return wait.ending == WaitEnding::Gate && wait.waker != noThread
        && (wait.kind == WaitKind::Condition || wait.kind == WaitKind::Semaphore || wait.kind == WaitKind::Io
            || wait.kind == WaitKind::Poll);
}

/// Says what each wait is for.
class EdgeList {
public:
    EdgeList(const Query &query, const QueryWaits &waits, const FindingThresholds &thresholds)
        : m_all(waits.all()), m_thresholds(thresholds)
    {
        for (const Wait &wait : m_all.waits) {
            if (!isHandover(wait) || wait.blocked == 0)
                continue;
            ++m_handovers[wait.thread];
            for (const Place &place : placesOf(wait))
                m_waitedAt[{wait.thread, place}] += wait.blocked;
        }
        Time phaseBegin = 0;
        ThreadIndex thread = noThread;
        for (const Wait &wait : m_all.waits) {
            if (std::exchange(thread, wait.thread) != wait.thread && !query.schedule->threads[thread].empty())
                phaseBegin = query.schedule->threads[thread].front().time;
            if (wait.blocked > 0 && waits.waitedWithin(wait) > 0) {
                if (wait.isOnLock() && wait.object != noIndex)
                    add(wait.span, WaitsFor::Lock, wait.object);
                else if (wait.kind == WaitKind::Barrier && wait.waker != noThread && wait.ending == WaitEnding::Gate)
                    addBarrier(wait, wait.span.begin - phaseBegin);
                else if (isHandover(wait) && isAtQueue(wait))
                    add({wait.span.begin, wait.released}, WaitsFor::Queue);
            }
            phaseBegin = wait.kind == WaitKind::Barrier ? wait.span.end : phaseBegin;
        }
        std::ranges::sort(edges, {}, &WaitEdge::time);
    }

    std::vector<WaitEdge> edges;

private:
    /// A stack, or an object. The two ends of a pipe are one object, so that does not count.
    using Place = std::pair<std::uint32_t, std::uint32_t>;

    static std::array<Place, 2> placesOf(const Wait &wait)
    {
        const bool isShared = wait.kind == WaitKind::Condition || wait.kind == WaitKind::Semaphore;
        return {Place(wait.stack, noIndex), isShared ? Place(noIndex, wait.object) : Place(wait.stack, 0)};
    }

    void add(Span span, WaitsFor what, std::uint32_t object = noIndex)
    {
        if (!span.empty())
            edges.insert(edges.end(), {{span.begin, object, what, 1}, {span.end, object, what, -1}});
    }

    /// Threads that wait for each other in the same place take turns, and are no stages.
    [[nodiscard]] bool isAtQueue(const Wait &wait)
    {
        return double(m_handovers[wait.thread]) >= m_thresholds.fewestHandovers
            && std::ranges::none_of(placesOf(wait), [&](const Place &place) {
                   return double(m_waitedAt[{wait.waker, place}])
                       > double(m_waitedAt[{wait.thread, place}]) * m_thresholds.mostMutualWaiting;
               });
    }

    /// An OpenMP worker also waits on while the thread that started the region goes on alone.
    void addBarrier(const Wait &wait, Time worked)
    {
        Time alone = double(worked) > double(wait.span.length()) * m_thresholds.leastParallelWork ? wait.released
                                                                                                  : wait.span.begin;
        const std::span<const Wait> others = m_all.waitsOf(wait.waker);
        for (auto other =
                 std::ranges::upper_bound(others, wait.span.begin, {}, [](const Wait &any) { return any.span.end; });
             other != others.end() && other->span.end < alone; ++other)
            alone = other->kind == WaitKind::Barrier ? other->span.end : alone;
        add({wait.span.begin, alone}, WaitsFor::Straggler);
        add({alone, wait.released}, WaitsFor::SerialStep);
    }

    const Synchronization &m_all;
    const FindingThresholds &m_thresholds;
    std::map<ThreadIndex, std::int64_t> m_handovers;
    std::map<std::pair<ThreadIndex, Place>, Time> m_waitedAt;
};

void extend(std::vector<Span> &spans, Span span)
{
    if (!spans.empty() && spans.back().end == span.begin)
        spans.back().end = span.end;
    else
        spans.push_back(span);
}

void addStretch(PacedLoss &loss, ThreadStretch stretch, double coreTime)
{
    loss.coreTime += coreTime;
    loss.time += stretch.span.length();
    if (!loss.stretches.empty() && loss.stretches.back().thread == stretch.thread
        && loss.stretches.back().span.end == stretch.span.begin)
        loss.stretches.back().span.end = stretch.span.end;
    else
        loss.stretches.push_back(stretch);
    if (loss.stretches.back().span.length() > loss.example.length())
        loss.example = loss.stretches.back().span;
}

/// Observes a sweep of the thread states, with the waits and the critical path beside it.
class WaitLossFinder {
public:
    WaitLossFinder(const Synchronization &all, std::span<const WaitEdge> edges, std::span<const PathStretch> path,
                   WaitLosses &losses)
        : m_all(all), m_edges(edges), m_path(path), m_losses(losses)
    {
    }

    void change(ThreadIndex /*thread*/, std::size_t /*index*/) {}

    void elapse(Span span, const StateCounts &counts)
    {
        while (!span.empty()) {
            for (; !m_edges.empty() && m_edges.front().time <= span.begin; m_edges = m_edges.subspan(1))
                apply(m_edges.front());
            while (!m_path.empty() && m_path.front().span.end <= span.begin)
                m_path = m_path.subspan(1);
            Time end = m_edges.empty() ? span.end : std::min(span.end, m_edges.front().time);
            end = m_path.empty() ? end : std::min(end, m_path.front().span.end);
            if (counts.unknownCores() == 0)
                explain({span.begin, end}, counts);
            span.begin = end;
        }
    }

private:
    [[nodiscard]] int count(WaitsFor what) const { return m_waiters[std::size_t(what)]; }

    void apply(const WaitEdge &edge)
    {
        m_waiters[std::size_t(edge.what)] += edge.change;
        if (edge.what != WaitsFor::Lock)
            return;
        int &waiters = m_byLock[edge.object];
        waiters += edge.change;
        if (waiters == 0)
            m_byLock.erase(edge.object);
    }

    /// With one thread awake all free cores are lost; with several, one for each thread that could join them.
    void explain(Span span, const StateCounts &counts)
    {
        const int free = counts.freeCores() - counts.runnable();
        const auto lossFor = [&](WaitsFor what) {
            return double(span.length())
                * (counts.running() + counts.runnable() > 1 ? std::min(free, count(what)) : free);
        };
        if (free <= 0)
            return;
        if (count(WaitsFor::Lock) > 0) {
            for (const auto &[object, waiters] : m_byLock) {
                Loss &loss = m_losses.locks[m_all.objects[object].name];
                loss.coreTime += lossFor(WaitsFor::Lock) * waiters / count(WaitsFor::Lock);
                loss.time += span.length();
            }
            return extend(m_losses.explained, span);
        }
        if (m_path.empty() || m_path.front().state != ThreadState::Running)
            return;
        const ThreadStretch stretch{span, m_path.front().thread};
        if (count(WaitsFor::Straggler) > 0) {
            addStretch(m_losses.straggler, stretch, lossFor(WaitsFor::Straggler));
            extend(m_losses.explained, span);
        } else if (count(WaitsFor::SerialStep) > 0) {
            addStretch(m_losses.serial, stretch, lossFor(WaitsFor::SerialStep));
            extend(m_losses.explained, span);
        } else if (count(WaitsFor::Queue) > 0) {
            addStretch(m_losses.stage, stretch, lossFor(WaitsFor::Queue));
            extend(m_losses.explainedByStage, span);
        }
    }

    const Synchronization &m_all;
    std::span<const WaitEdge> m_edges;
    std::span<const PathStretch> m_path;
    WaitLosses &m_losses;
    std::array<int, std::size_t(WaitsFor::Queue) + 1> m_waiters{};
    std::map<std::uint32_t, int> m_byLock;
};

void addBusyWaiting(const QueryWaits &waits, Span range, WaitLosses &losses)
{
    static const std::string noLock;
    for (const Wait &wait : waits.all().waits) {
        if (wait.spun == 0)
            continue;
        const double spun = double(waits.waitedWithin(wait)) * double(wait.spun) / double(wait.waited());
        const std::string &lock =
            wait.isOnLock() && wait.object != noIndex ? waits.all().objects[wait.object].name : noLock;
        if (spun > 0 && !lock.empty() && shownKindOf(wait) != WaitKind::Spin) {
            losses.locks[lock].coreTime += spun;
        } else if (spun > 0) {
            addStretch(losses.spinning, {wait.span.clippedTo(range), wait.waker}, spun);
            losses.spinningOn[lock] += spun;
        }
    }
    std::ranges::sort(losses.spinning.stretches, {}, [](const ThreadStretch &stretch) { return stretch.span.begin; });
}

} // namespace

WaitLosses waitLossesOf(const Query &query, const QueryWaits &waits, std::span<const PathStretch> criticalPath,
                        const FindingThresholds &thresholds, const Job &job)
{
    WaitLosses losses;
    const EdgeList list(query, waits, thresholds);
    WaitLossFinder finder(waits.all(), list.edges, criticalPath, losses);
    if (!list.edges.empty())
        StateCounts::sweep(query, job, finder);
    addBusyWaiting(waits, query.span(), losses);
    return losses;
}

} // namespace corelane
