#include "core/import/merge/sharedids.h"

namespace corelane {

SharedIds::SharedIds(const std::vector<MergeInput> &inputs)
{
    for (const MergeInput &input : inputs) {
        std::set<TargetId> own;
        for (const Thread &thread : input.trace.threads)
            own.insert({thread.tid, thread.pid.value_or(thread.tid)});
        for (const Process &process : input.trace.processes)
            own.insert(process.pid);
        for (const NamedId &id : input.trace.namedIds)
            own.erase(id.number);
        for (const SystemIds &ids : input.trace.systemIds)
            own.insert({ids.pid, ids.tid});
        m_used.merge(own);
    }
}

TargetId SharedIds::numberOf(const std::string &name)
{
    while (m_used.contains(m_next))
        ++m_next;
    const TargetId number = m_numberOfName.try_emplace(name, m_next).first->second;
    m_used.insert(number);
    return number;
}

std::map<TargetId, TargetId> SharedIds::renumber(Trace &trace)
{
    std::map<TargetId, TargetId> changed;
    const auto update = [&](TargetId &id) { id = changed.contains(id) ? changed[id] : id; };
    for (const NamedId &id : trace.namedIds)
        changed[id.number] = numberOf(id.name);
    for (Thread &thread : trace.threads) {
        update(thread.tid);
        if (thread.pid)
            update(*thread.pid);
    }
    for (const SystemIds &ids : trace.systemIds) {
        Thread &thread = trace.threads[ids.thread];
        changed[thread.pid.value_or(thread.tid)] = ids.pid;
        thread.pid = ids.pid;
        thread.tid = ids.tid;
    }
    for (Process &process : trace.processes)
        update(process.pid);
    return changed;
}

bool mayBeOneThread(const Thread &a, const Thread &b)
{
    // Tracers that write pid 0 often count their threads from 0 too, and Linux keeps these tids for its own.
    constexpr TargetId reservedTids = 300;
    if (a.pid && b.pid)
        return a.pid == b.pid;
    return a.tid >= reservedTids || (a.pid != 0 && b.pid != 0);
}

} // namespace corelane
