#include "core/scheduler/runqueue.h"

#include <map>

namespace corelane::scheduler {
namespace {

/// Tickets aside, as those of a queue that defers are out of date.
bool queuesBehind(const QueueEntry &one, const QueueEntry &other)
{
    return one.priority != other.priority ? one.priority < other.priority : one.stamp > other.stamp;
}

} // namespace

void RunQueue::enqueue(const QueueEntry &entry, Time until)
{
    if (!m_defers) {
        m_heap.enqueue(entry);
        return;
    }
    block({until, entry});
    m_log.push_back({entry});
}

void RunQueue::block(const Blocked &thread)
{
    m_blocked.push_back(thread);
    std::ranges::push_heap(m_blocked, std::greater(), &Blocked::until);
}

void RunQueue::defer(const std::function<Time(InputIndex)> &untilOf)
{
    for (const QueueEntry &entry : heap().entries())
        block({untilOf(entry.input), entry});
    m_defers = true;
}

std::optional<RunQueue::Outcome> RunQueue::search(Time now)
{
    while (!m_blocked.empty() && m_blocked.front().until <= now) {
        m_ready.push_back(m_blocked.front().entry);
        std::ranges::push_heap(m_ready, queuesBehind);
        std::ranges::pop_heap(m_blocked, std::greater(), &Blocked::until);
        m_blocked.pop_back();
    }
    if (m_ready.empty()) {
        m_hasFailed = true;
        m_log.clear();
        return Outcome{.until = m_blocked.front().until};
    }
    const QueueEntry best = m_ready.front();
    const auto isTied = [&](std::size_t child) {
        return child < m_ready.size() && !queuesBehind(m_ready[child], best);
    };
    if (isTied(1) || isTied(2))
        return std::nullopt;
    std::ranges::pop_heap(m_ready, queuesBehind);
    m_ready.pop_back();
    m_log.push_back({best, true});
    return Outcome{best.input};
}

std::vector<QueueEntry> RunQueue::entriesBeforeLog() const
{
    std::map<InputIndex, QueueEntry> changed;
    for (const Change &change : m_log)
        changed.try_emplace(change.entry.input, change.wasFound ? change.entry : QueueEntry());
    std::vector<QueueEntry> entries = m_ready;
    for (const Blocked &thread : m_blocked)
        entries.push_back(thread.entry);
    std::erase_if(entries, [&](const QueueEntry &entry) { return changed.contains(entry.input); });
    for (const auto &[input, entry] : changed) {
        if (entry.input != noInput)
            entries.push_back(entry);
    }
    return entries;
}

void RunQueue::catchUp()
{
    m_heap.replay([this] {
        std::vector<QueueEntry> none;
        std::vector<QueueEntry> met;
        if (m_hasFailed) {
            met = entriesBeforeLog();
            m_heap.clear();
            m_heap.putBack(none, met);
        }
        for (const auto &[entry, wasFound] : m_log) {
            if (!wasFound) {
                m_heap.enqueue(entry);
                continue;
            }
            for (QueueEntry first = m_heap.removeAt(0); first.input != entry.input; first = m_heap.removeAt(0))
                met.push_back(first);
            m_heap.putBack(none, met);
        }
    });
    m_defers = m_hasFailed = false;
    m_blocked.clear();
    m_ready.clear();
    m_log.clear();
}

} // namespace corelane::scheduler
