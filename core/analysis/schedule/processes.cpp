#include "core/analysis/schedule/processes.h"

#include "core/analysis/schedule/statesweep.h"
#include "core/analysis/schedule/totals.h"

#include <map>

namespace corelane {
namespace {

bool isKernelThread(const Thread &thread)
{
    constexpr std::array prefixes{"kworker/", "ksoftirqd/", "migration/", "rcu_",
                                  "rcuc/",    "rcuop/",     "kswapd",     "kcompactd"};
    return std::ranges::any_of(prefixes, [&](const char *prefix) { return thread.name.starts_with(prefix); });
}

/// For each pid, its oldest ancestor by the forks in the trace, init and kthreadd aside. All that one command started
/// thus have the same.
std::map<TargetId, TargetId> familiesOf(const Trace &trace)
{
    std::map<TargetId, TargetId> parents;
    for (const Process &process : trace.processes)
        parents[process.pid] = process.pid;
    const Schedule &schedule = *trace.recorded;
    const std::vector<const Process *> processes = processesOfThreads(trace);
    for (ThreadIndex thread = 0; thread < processes.size(); ++thread) {
        const Process *process = processes[thread];
        if (!process || process->pid != trace.threads[thread].tid || schedule.threads[thread].empty())
            continue;
        // A list of running processes gives parents too, so the parent must also be seen to start it.
        const ThreadIndex creator = wakerOf(schedule.threads[thread].front());
        if (creator != noThread && process->parent > 2 && trace.threads[creator].pid == process->parent
            && parents.contains(*process->parent))
            parents[process->pid] = *process->parent;
    }
    for (auto &[pid, parent] : parents) {
        // Reused pids can make a loop, so the depth is bounded.
        for (int depth = 0; depth < 64 && parents.at(parent) != parent; ++depth)
            parent = parents.at(parent);
    }
    return parents;
}

} // namespace

std::vector<const Process *> processesOfThreads(const Trace &trace)
{
    std::map<std::tuple<TargetId, std::uint32_t, std::vector<TargetId>>, const Process *> byId;
    for (const Process &process : trace.processes)
        byId[{process.pid, process.life, process.job}] = &process;
    std::vector<const Process *> processes;
    processes.reserve(trace.threads.size());
    for (const Thread &thread : trace.threads)
        processes.push_back(thread.pid ? byId[{*thread.pid, thread.processLife, thread.job}] : nullptr);
    return processes;
}

std::vector<ProcessTotals> busiestProcesses(const Query &query, const Job &job)
{
    const Trace &trace = *query.trace;
    const ScheduleTotals totals = scheduleTotals(query, job);
    const std::vector<const Process *> processes = processesOfThreads(trace);
    std::map<const Process *, std::size_t> rowOf;
    std::vector<ProcessTotals> rows;
    for (ThreadIndex index = 0; index < trace.threads.size(); ++index) {
        if (!query.includes(index))
            continue;
        job.checkStop();
        const Thread &thread = trace.threads[index];
        const Process *process = processes[index];
        const std::size_t place = process ? rowOf.try_emplace(process, rows.size()).first->second : rows.size();
        if (place == rows.size())
            rows.push_back({process ? *process : Process{.pid = thread.pid.value_or(thread.tid)}});
        ProcessTotals &row = rows[place];
        if ((!process || process->name.empty()) && (row.threads.empty() || thread.tid == row.process.pid))
            row.process.name = thread.name;
        row.threads.push_back(index);
        row.running += totals.threads[index].busy;
        row.runnable += query.schedule ? runnableTime(*query.schedule, index, query.span()) : 0;
    }
    std::ranges::stable_sort(rows, std::greater(), &ProcessTotals::running);
    return rows;
}

bool isWholeSystem(const Query &query)
{
    const Trace &trace = *query.trace;
    if (query.threads || !query.schedule)
        return false;
    // Each instruction trace is one program, and so is a recording that leaves other processes out.
    if (trace.records || trace.schedulingEvents || !trace.recorded)
        return trace.paths.size() > 1;
    const Schedule &schedule = *trace.recorded;
    if (!schedule.gapsAreIdle)
        return false;
    if (std::ranges::any_of(trace.threads, isKernelThread))
        return true;
    const std::map<TargetId, TargetId> families = familiesOf(trace);
    std::optional<TargetId> onlyFamily;
    for (ThreadIndex thread = 0; thread < trace.threads.size(); ++thread) {
        const auto family = families.find(trace.threads[thread].pid.value_or(-1));
        if (family == families.end() || schedule.threads[thread].empty())
            continue;
        if (std::exchange(onlyFamily, family->second).value_or(family->second) != family->second)
            return true;
    }
    return false;
}

} // namespace corelane
