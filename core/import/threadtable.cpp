#include "core/import/threadtable.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace corelane {

ThreadIndex ThreadTable::add(TargetId tid)
{
    if (m_threads.size() >= limits::threads)
        throw FileError(m_file, {}, "it has more than " + formatCount(limits::threads, "thread"),
                        "Record a shorter run.");
    m_threads.push_back({.tid = tid});
    return ThreadIndex(m_threads.size() - 1);
}

ThreadIndex ThreadTable::startAnother(TargetId tid)
{
    const ThreadIndex index = add(tid);
    m_byTid[tid] = index;
    return index;
}

ThreadIndex ThreadTable::thread(TargetId pid, TargetId tid)
{
    if (const auto known = m_byPidAndTid.find({pid, tid}); known != m_byPidAndTid.end())
        return known->second;
    // The first process to claim a tid shares the thread with kernel events, which name it by the tid alone.
    ThreadIndex index = thread(tid);
    if (m_threads[index].pidCredit == Credit::Declared && m_threads[index].pid != pid)
        index = add(tid);
    setPid(index, pid, Credit::Declared);
    m_byPidAndTid.emplace(std::pair(pid, tid), index);
    return index;
}

ThreadIndex ThreadTable::find(TargetId tid) const
{
    const auto known = m_byTid.find(tid);
    return known == m_byTid.end() ? noThread : known->second;
}

Process &ThreadTable::process(TargetId pid)
{
    const auto [place, isNew] = m_processes.try_emplace(pid);
    if (isNew && m_processes.size() > limits::threads)
        throw FileError(m_file, {}, "it has more than " + formatCount(limits::threads) + " processes",
                        "Record a shorter run.");
    place->second.pid = pid;
    return place->second;
}

void ThreadTable::noteFork(TargetId creatorTid, TargetId childTid)
{
    m_creators[childTid] = creatorTid;
}

void ThreadTable::adoptForks()
{
    for (const auto &[childTid, creatorTid] : m_creators) {
        const auto child = m_processes.find(childTid);
        const ThreadIndex creator = find(creatorTid);
        if (child != m_processes.end() && !child->second.parent && creator != noThread
            && m_threads[creator].pidCredit != Credit::None)
            child->second.parent = m_threads[creator].pid;
    }
}

/// Reused pids can make a process its own ancestor.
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
}

void ThreadTable::finish(Trace &trace) &&
{
    trace.threads.reserve(m_threads.size());
    for (Entry &entry : m_threads) {
        Thread &added = trace.threads.emplace_back(Thread{.tid = entry.tid, .name = std::move(entry.name)});
        if (entry.pidCredit == Credit::None)
            continue;
        added.pid = entry.pid;
        if (Process &owner = process(entry.pid); owner.name.empty() && entry.tid == entry.pid)
            owner.name = added.name;
    }
    adoptForks();
    breakParentCycles();
    for (auto &[pid, listed] : m_processes)
        trace.processes.push_back(std::move(listed));
}

} // namespace corelane
