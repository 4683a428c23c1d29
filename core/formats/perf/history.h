#pragma once

#include "core/base/job.h"
#include "core/import/threadtable.h"
#include "core/symbols/addresshistory.h"
#include "core/symbols/symbolsearch.h"

namespace corelane::perf {

/// A record that changes a thread's name or a process's mappings.
struct TaskChange {
    enum class Kind : std::uint8_t { Map, Rename, Exec, Fork, ForkBeforeRecording };

    Moment moment;
    Kind kind = Kind::Map;
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::int32_t parentPid = 0;
    std::int32_t parentTid = 0;
    std::string name;
    Mapping mapping;
};

/// Names and mappings change with time, but the CPUs' records come in turns. So this keeps the changes, and goes
/// through them in time order at the end.
class History {
public:
    void addChange(TaskChange change) { m_changes.push_back(std::move(change)); }
    void addBuildId(std::string path, std::string buildId) { m_buildIds[std::move(path)] = std::move(buildId); }

    /// For a recording of the running kernel that has no build IDs for it and its vDSO.
    void assumeRunningKernel() { m_isOfRunningKernel = true; }
    /// Adds the code that JITs have listed in dumps. False if none has announced one.
    bool addJitDumps(bool sharesClock, const SymbolSearch &search, std::vector<std::string> &warnings, const Job &job);

    /// Names the threads, gives processes their parents, and returns what each process had mapped when.
    [[nodiscard]] AddressHistory replay(ThreadTable &threads, const Job &job);

private:
    void identify(Mapping &mapping);

    bool m_isOfRunningKernel = false;
    std::vector<TaskChange> m_changes;
    std::map<std::string, std::string> m_buildIds;
};

} // namespace corelane::perf
