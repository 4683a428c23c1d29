#include "core/import/threadtable.h"

#include "core/base/limits.h"
#include "core/base/text.h"

#include <set>

namespace corelane {

ThreadIndex ThreadTable::add(TargetId tid)
{
    if (m_threads.size() >= limits::threads)
        m_diagnostics.fail("it has more than " + formatCount(limits::threads, "thread"), "Record a shorter run.");
    m_threads.push_back({.tid = tid});
    return ThreadIndex(m_threads.size() - 1);
}

ThreadIndex ThreadTable::startAnother(TargetId tid, Time time)
{
    const ThreadIndex index = add(tid);
    m_threads[index].seenAt = time;
    m_byLife[keyOf(tid, time)] = index;
    return index;
}

ThreadIndex ThreadTable::thread(TargetId pid, TargetId tid)
{
    if (const auto known = m_byPidAndTid.find({pid, tid}); known != m_byPidAndTid.end())
        return known->second;
    // The first process to claim a tid shares the thread with kernel events, which name it by the tid alone.
    ThreadIndex index = threadAt(tid);
    if (m_threads[index].pidSource == InfoSource::Declared && m_threads[index].pid != pid)
        index = add(tid);
    setPid(index, pid, InfoSource::Declared);
    m_byPidAndTid.emplace(std::pair(pid, tid), index);
    return index;
}

Process &ThreadTable::process(TargetId pid, Time time)
{
    const auto [place, isNew] = m_processes.try_emplace(keyOf(pid, time));
    if (isNew && m_processes.size() > limits::threads)
        m_diagnostics.fail("it has more than " + formatCount(limits::threads) + " processes", "Record a shorter run.");
    place->second.pid = pid;
    place->second.life = lifeOf(pid, time);
    return place->second;
}

TidReuses ThreadTable::findReuses() const
{
    // At one time, a birth comes first: a thread cannot exit and be replaced within a tick of the clock.
    std::vector<std::tuple<TargetId, Time, bool>> events;
    events.reserve(m_births.size() + m_exits.size());
    for (const Birth &birth : m_births)
        events.emplace_back(birth.tid, birth.time, false);
    for (const auto &[tid, time] : m_exits)
        events.emplace_back(tid, time, true);
    std::ranges::sort(events);
    TidReuses reuses;
    for (std::size_t index = 1; index < events.size(); ++index) {
        const auto [tid, time, isExit] = events[index];
        if (tid > 0 && !isExit && std::get<0>(events[index - 1]) == tid && std::get<2>(events[index - 1]))
            reuses[std::uint64_t(tid)].push_back(time);
    }
    return reuses;
}

void ThreadTable::applyBirths()
{
    std::ranges::stable_sort(m_births, {}, &Birth::time);
    for (const Birth &birth : m_births) {
        const ThreadIndex child = find(birth.tid, birth.time);
        const ThreadIndex creator = birth.creatorTid > 0 ? find(birth.creatorTid, birth.time) : noThread;
        const bool isCreatorPlaced = creator != noThread && m_threads[creator].pidSource != InfoSource::None;
        if (birth.sharesProcess == false)
            setPid(child, birth.tid, InfoSource::Creation);
        else if (birth.sharesProcess && isCreatorPlaced)
            setPid(child, m_threads[creator].pid, InfoSource::Creation);
        const bool isMain = m_processes.contains(keyOf(birth.tid, birth.time))
            || (child != noThread && m_threads[child].pid == birth.tid);
        if (isMain && isCreatorPlaced && birth.sharesProcess != true && !process(birth.tid, birth.time).parent)
            process(birth.tid, birth.time).parent = m_threads[creator].pid;
    }
}

/// A parent is only a pid, so reused pids can make a process its own ancestor.
void ThreadTable::breakParentCycles()
{
    tsl::robin_map<TargetId, TargetId, IdHash> reachedFrom;
    for (auto &[start, first] : m_processes) {
        if (!reachedFrom.try_emplace(start, start).second)
            continue;
        for (Process *process = &first; process->parent;) {
            const auto parent = m_processes.find(*process->parent);
            if (parent == m_processes.end())
                break;
            if (const auto [visit, isNew] = reachedFrom.try_emplace(parent->first, start); !isNew) {
                if (visit->second == start)
                    process->parent.reset();
                break;
            }
            process = &parent->second;
        }
    }
    // That followed each pid's first life. A later one can be in no cycle if it has no child, or the same parent.
    std::set<TargetId> parents;
    for (const auto &[key, listed] : m_processes)
        parents.insert(listed.parent.value_or(0));
    for (auto &[key, listed] : m_processes) {
        const auto first = m_processes.find(listed.pid);
        if (listed.life > 0 && parents.contains(listed.pid)
            && (first == m_processes.end() || first->second.parent != listed.parent))
            listed.parent.reset();
    }
}

TargetId ThreadTable::finalId(TargetId id) const
{
    const std::uint64_t index = std::uint64_t(id) - std::uint64_t(firstStandIn);
    return index < m_namedIds.size() ? m_namedIds[index] : id;
}

void ThreadTable::numberNamedIds(Trace &trace)
{
    if (m_idNames.size() == 0)
        return;
    std::set<TargetId> used;
    for (const Thread &thread : trace.threads)
        used.insert(thread.tid);
    for (const Process &listed : trace.processes)
        used.insert(listed.pid);
    for (TargetId number = 1; m_namedIds.size() < m_idNames.size(); ++number) {
        if (used.contains(number))
            continue;
        trace.namedIds.push_back({number, std::string(m_idNames[std::uint32_t(m_namedIds.size())])});
        m_namedIds.push_back(number);
    }
    for (Thread &thread : trace.threads) {
        thread.tid = finalId(thread.tid);
        if (thread.pid)
            thread.pid = finalId(*thread.pid);
    }
    for (Process &listed : trace.processes) {
        if (finalId(listed.pid) != listed.pid && listed.name.empty())
            listed.name = m_idNames[std::uint32_t(listed.pid - firstStandIn)];
        listed.pid = finalId(listed.pid);
        if (listed.parent)
            listed.parent = finalId(*listed.parent);
    }
}

void ThreadTable::finish(Trace &trace)
{
    applyBirths();
    trace.threads.reserve(m_threads.size());
    for (Entry &entry : m_threads) {
        Thread &added = trace.threads.emplace_back(Thread{.tid = entry.tid, .name = std::move(entry.name)});
        if (entry.pidSource == InfoSource::None)
            continue;
        added.pid = entry.pid;
        added.processLife = lifeOf(entry.pid, entry.seenAt);
        if (Process &owner = process(entry.pid, entry.seenAt); owner.name.empty() && entry.tid == entry.pid)
            owner.name = added.name;
    }
    breakParentCycles();
    for (auto &[pid, listed] : m_processes)
        trace.processes.push_back(std::move(listed));
    numberNamedIds(trace);
}

} // namespace corelane
