#include "core/record/targetuse.h"

namespace corelane {
namespace {

struct Interval {
    const Snapshot &before;
    const Snapshot &now;

    [[nodiscard]] double coresUsed(std::map<TargetId, TaskStatus> Snapshot::*tasks, TargetId id) const
    {
        const std::chrono::duration<double> length = now.taken - before.taken;
        const TaskStatus &task = (now.*tasks).at(id);
        const auto earlier = (before.*tasks).find(id);
        const bool isSame = earlier != (before.*tasks).end() && earlier->second.startTick == task.startTick;
        const auto used = isSame ? task.cpuTime - earlier->second.cpuTime : task.cpuTime;
        return length.count() > 0 ? std::max(used / length, 0.0) : 0;
    }

    [[nodiscard]] TargetUse useOf(const ProcessTarget &process) const
    {
        TargetUse use{TargetKind::Process, process.id, process.name, now.commandLines.at(process.id),
                      coresUsed(&Snapshot::processes, process.id)};
        // The kernel counts in ticks, which can add up to a little more than the time that passed.
        for (const auto &[tid, thread] : process.threads)
            use.children.push_back(
                {TargetKind::Thread, tid, thread.name, {}, std::min(coresUsed(&Snapshot::threads, tid), 1.0)});
        return use;
    }

    [[nodiscard]] std::vector<TargetUse> membersOf(const JobTarget &job) const
    {
        std::vector<TargetUse> members;
        for (const JobTarget &inner : job.jobs) {
            TargetUse use{TargetKind::Job, inner.id, inner.name, now.jobFolders.at(inner.id), 0, membersOf(inner)};
            for (const TargetUse &child : use.children)
                use.cores += child.cores;
            members.push_back(std::move(use));
        }
        for (const auto &[pid, process] : job.processes)
            members.push_back(useOf(process));
        return members;
    }
};

} // namespace

std::vector<TargetUse> targetUse(const Snapshot &before, const Snapshot &now)
{
    return Interval{before, now}.membersOf(*now.targets.findJob({}));
}

std::string_view nameOf(TargetKind kind)
{
    return std::array{"job", "process", "thread"}.at(std::size_t(kind));
}

} // namespace corelane
