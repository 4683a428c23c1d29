#include "core/formats/perf/history.h"

#include "core/formats/perf/jitdump.h"
#include "core/symbols/elffile.h"
#include "core/symbols/kernelsymbols.h"
#include "core/symbols/symbolstores.h"

#include <set>

namespace corelane::perf {
namespace {

void applyChange(TaskChange &change, ThreadTable &threads, AddressHistory &addresses)
{
    using enum TaskChange::Kind;
    if (change.kind == Map) {
        addresses.map(change.moment, change.pid, std::move(change.mapping));
        return;
    }
    const auto time = Time(change.moment.time);
    const ThreadIndex thread = threads.find(change.tid, time);
    if (change.kind == Exec)
        addresses.exec(change.moment, change.pid);
    if (change.kind == Exec || change.kind == Rename) {
        threads.setName(thread, change.name, InfoSource::Declared);
        return;
    }
    if (const ThreadIndex parent = threads.find(change.parentTid, time);
        parent != noThread && !threads.name(parent).empty())
        threads.setName(thread, threads.name(parent), InfoSource::Declared);
    if (change.pid == change.parentPid || change.pid <= 0 || thread == noThread)
        return;
    if (change.parentPid > 0)
        threads.process(change.pid, time).parent = change.parentPid;
    if (change.kind == Fork)
        addresses.fork(change.moment, change.pid, change.parentPid);
}

} // namespace

bool History::addJitDumps(bool sharesClock, const SymbolSearch &search, std::vector<std::string> &warnings,
                          const Job &job)
{
    std::set<std::string> seen;
    std::vector<TaskChange> generated;
    for (const TaskChange &change : m_changes) {
        if (announcesJitDump(change) && seen.insert(change.mapping.path).second)
            std::ranges::move(readJitDump(change, sharesClock, search, warnings, job), std::back_inserter(generated));
    }
    std::ranges::move(generated, std::back_inserter(m_changes));
    return !seen.empty();
}

void History::identify(Mapping &mapping)
{
    // A 32-bit process has another vDSO than ours.
    const bool isVdso = mapping.path == "[vdso]" && mapping.start > UINT32_MAX;
    if (m_isOfRunningKernel && mapping.buildId.empty() && (isVdso || mapping.path == kernelPath)
        && !m_buildIds.contains(mapping.path)) {
        const std::unique_ptr<ElfFile> vdso = isVdso ? ElfFile::open(runningVdso()) : nullptr;
        m_buildIds[mapping.path] = isVdso ? (vdso ? vdso->buildId() : "") : runningKernelBuildId();
    }
    if (const auto known = m_buildIds.find(mapping.path);
        known != m_buildIds.end() && mapping.buildId.empty() && (isVdso || mapping.path != "[vdso]"))
        mapping.buildId = known->second;
    // With a build ID, the file that has taken its place is checked like any other.
    if (constexpr std::string_view deleted = " (deleted)"; !mapping.buildId.empty() && mapping.path.ends_with(deleted))
        mapping.path.resize(mapping.path.size() - deleted.size());
}

AddressHistory History::replay(ThreadTable &threads, const Job &job)
{
    std::ranges::stable_sort(m_changes, {}, &TaskChange::moment);
    AddressHistory addresses;
    for (TaskChange &change : m_changes) {
        job.checkStop();
        identify(change.mapping);
        applyChange(change, threads, addresses);
    }
    m_changes = {};
    return addresses;
}

} // namespace corelane::perf
