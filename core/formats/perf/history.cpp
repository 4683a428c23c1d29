#include "core/formats/perf/history.h"

namespace corelane::perf {
namespace {

void applyChange(TaskChange &change, ThreadTable &threads, AddressHistory &addresses)
{
    using enum TaskChange::Kind;
    if (change.kind == Map) {
        addresses.map(change.moment, change.pid, std::move(change.mapping));
        return;
    }
    const ThreadIndex thread = threads.find(change.tid);
    if (change.kind == Exec)
        addresses.exec(change.moment, change.pid);
    if (change.kind == Exec || change.kind == Rename) {
        threads.setName(thread, change.name, Credit::Declared);
        return;
    }
    if (const ThreadIndex parent = threads.find(change.parentTid); parent != noThread && !threads.name(parent).empty())
        threads.setName(thread, threads.name(parent), Credit::Declared);
    if (change.pid == change.parentPid || change.pid <= 0 || thread == noThread)
        return;
    if (change.parentPid > 0)
        threads.process(change.pid).parent = change.parentPid;
    if (change.kind == Fork)
        addresses.fork(change.moment, change.pid, change.parentPid);
}

} // namespace

AddressHistory History::replay(ThreadTable &threads, const Job &job)
{
    std::ranges::sort(m_changes, {}, &TaskChange::moment);
    AddressHistory addresses;
    for (TaskChange &change : m_changes) {
        job.checkStop();
        if (const auto known = m_buildIds.find(change.mapping.path);
            known != m_buildIds.end() && change.mapping.buildId.empty())
            change.mapping.buildId = known->second;
        applyChange(change, threads, addresses);
    }
    m_changes = {};
    return addresses;
}

} // namespace corelane::perf
