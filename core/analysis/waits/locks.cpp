#include "core/analysis/waits/locks.h"

#include <map>

namespace corelane {
namespace {

/// The time that threads have spent waiting for one lock, up to any moment.
class WaitingSoFar {
public:
    explicit WaitingSoFar(std::span<const Wait *const> waits)
    {
        for (const Wait *wait : waits)
            m_points.insert(m_points.end(), {{wait->span.begin, 1}, {wait->span.end, -1}});
        std::ranges::sort(m_points, {}, &Point::time);
        for (std::size_t index = 1; index < m_points.size(); ++index) {
            m_points[index].total = totalAt(m_points[index - 1], m_points[index].time);
            m_points[index].waiters += m_points[index - 1].waiters;
        }
    }

    [[nodiscard]] double during(Span span) const { return upTo(span.end) - upTo(span.begin); }

private:
    struct Point {
        Time time = 0;
        int waiters = 0;
        double total = 0;
    };

    static double totalAt(const Point &point, Time time)
    {
        return point.total + double(time - point.time) * point.waiters;
    }

    [[nodiscard]] double upTo(Time time) const
    {
        const auto next = std::ranges::upper_bound(m_points, time, {}, &Point::time);
        return next == m_points.begin() ? 0 : totalAt(*std::prev(next), time);
    }

    std::vector<Point> m_points;
};

struct LockTally {
    LockTotals totals;
    Time mostWaited = -1;
    /// By stack: the others' waiting while it held the lock, and how long it did.
    std::map<std::uint32_t, std::pair<double, Time>> holders;
};

void tallyLock(std::uint32_t object, std::span<const Wait *const> contended, const Query &query,
               const QueryWaits &waits, LockTally &tally)
{
    LockTotals &totals = tally.totals;
    const std::span<const Hold> holds = waits.all().holdsOf(object);
    Time waited = 0;
    for (const Wait *wait : contended) {
        waited += waits.waitedWithin(*wait);
        totals.contended += wait->ending == WaitEnding::Retried ? 0 : 1;
        totals.acquisitions += holds.empty() && wait->ending != WaitEnding::Retried ? 1 : 0;
        if (wait->waited() > totals.longest.waited())
            totals.longest = *wait;
        // Only the hand-over is known of the hold that it waited for.
        if (wait->ending == WaitEnding::Gate)
            tally.holders[wait->wakerStack].first += double(wait->waited());
    }
    totals.waited += waited;
    if (waited > tally.mostWaited) {
        tally.mostWaited = waited;
        totals.object = waits.all().objects[object];
    }
    const WaitingSoFar waiting(contended);
    const Span window = query.window();
    Time heldUntil = INT64_MIN;
    for (const Hold &hold : holds) {
        const Span span = hold.span.clippedTo(window);
        if (span.empty() && !window.contains(hold.span.begin))
            continue;
        auto &[others, own] = tally.holders[hold.stack];
        others += waiting.during(span);
        if (!query.includes(hold.thread))
            continue;
        own += span.length();
        totals.acquisitions += window.contains(hold.span.begin) ? 1 : 0;
        totals.held += std::max<Time>(span.end - std::max(span.begin, heldUntil), 0);
        heldUntil = std::max(heldUntil, span.end);
    }
}

/// The heaviest line of the heaviest function.
CodePlace mainHolderOf(const LockTally &tally, const QueryWaits &waits)
{
    using Weight = std::pair<double, Time>;
    std::map<std::string_view, Weight> functions;
    for (const auto &[stack, weight] : tally.holders) {
        Weight &sum = functions[waits.placeOf(stack).function];
        sum = {sum.first + weight.first, sum.second + weight.second};
    }
    const auto heaviest = std::ranges::max_element(tally.holders, {}, [&](const auto &holder) {
        return std::pair(functions[waits.placeOf(holder.first).function], holder.second);
    });
    return heaviest == tally.holders.end() ? CodePlace() : waits.placeOf(heaviest->first);
}

} // namespace

std::vector<LockTotals> locksOf(const Query &query, const QueryWaits &waits, const Job &job)
{
    const Synchronization &all = waits.all();
    std::vector<std::vector<const Wait *>> contended(all.objects.size());
    for (const Wait &wait : all.waits) {
        if (wait.isOnLock() && wait.object != noIndex && waits.waitedWithin(wait) > 0)
            contended[wait.object].push_back(&wait);
    }
    std::map<std::string_view, LockTally> byName;
    for (std::uint32_t object = 0; object < all.objects.size(); ++object) {
        job.checkStop();
        if (all.objects[object].isLock)
            tallyLock(object, contended[object], query, waits, byName[all.objects[object].name]);
    }
    std::vector<LockTotals> locks;
    for (auto &[name, tally] : byName) {
        tally.totals.holder = mainHolderOf(tally, waits);
        if (tally.totals.acquisitions > 0 || tally.totals.waited > 0 || tally.totals.held > 0)
            locks.push_back(std::move(tally.totals));
    }
    std::ranges::stable_sort(locks, std::greater(),
                             [](const LockTotals &lock) { return std::pair(lock.waited, lock.held); });
    return locks;
}

std::vector<Wait> deadlockOf(const Query &query, const Synchronization &synchronization)
{
    std::map<ThreadIndex, const Wait *> stuck;
    for (const Wait &wait : synchronization.waits) {
        if (wait.ending == WaitEnding::Unfinished && wait.isOnLock() && wait.object != noIndex
            && wait.span.begin < query.span().end)
            stuck[wait.thread] = &wait;
    }
    // Each thread is taken out when it is visited, so a walk that meets its own trail has found a cycle.
    while (!stuck.empty()) {
        std::vector<Wait> trail;
        for (auto next = stuck.begin(); next != stuck.end(); next = stuck.find(trail.back().waker)) {
            trail.push_back(*next->second);
            stuck.erase(next);
        }
        trail.erase(trail.begin(), std::ranges::find(trail, trail.back().waker, &Wait::thread));
        if (std::ranges::any_of(trail, [&](const Wait &wait) { return query.includes(wait.thread); }))
            return trail;
    }
    return {};
}

std::string describeLock(const SyncObject &lock)
{
    return lock.isNamedByFunction ? "the lock first taken in " + lock.name : lock.name;
}

} // namespace corelane
