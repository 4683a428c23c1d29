#include "core/record/snapshot.h"

#include "core/base/error.h"

#include <fmt/format.h>

#include <sys/stat.h>

#include <sstream>

namespace corelane {
namespace {

bool isCgroup(const std::filesystem::path &folder)
{
    std::error_code unreadable;
    return std::filesystem::exists(folder / "cgroup.procs", unreadable);
}

/// Version 1 has a hierarchy for each controller. This takes the first that divides the system at all, trying those
/// that follow services and CPU shares before the rest.
std::filesystem::path hierarchyIn(const std::filesystem::path &root)
{
    if (isCgroup(root))
        return root;
    std::vector candidates{root / "unified", root / "systemd", root / "cpu"};
    std::ranges::copy(foldersIn(root), std::back_inserter(candidates));
    const auto divided = std::ranges::find_if(
        candidates, [](const std::filesystem::path &folder) { return isCgroup(folder) && !foldersIn(folder).empty(); });
    return divided == candidates.end() ? std::filesystem::path() : *divided;
}

class SystemWalk {
public:
    SystemWalk(const SystemRoots &roots, const Job &job) : m_roots(roots), m_job(job) {}

    void addJob(const std::filesystem::path &folder)
    {
        m_job.checkStop();
        const std::optional<std::string> members = readKernelFile(folder / "cgroup.procs");
        struct stat status {};
        if (!members || ::stat(folder.c_str(), &status) != 0)
            return;
        const auto id = TargetId(status.st_ino);
        if (m_snapshot.targets.addJob(m_path, id, folder.filename()))
            return;
        m_snapshot.jobFolders[id] = folder;
        m_path.push_back(id);
        for (const std::filesystem::path &inner : foldersIn(folder))
            addJob(inner);
        std::istringstream pids(*members);
        for (TargetId pid = 0; pids >> pid;)
            addProcess(pid);
        m_path.pop_back();
    }

    /// A process stays where it was met first: it may move during the walk, or have threads in several cgroups.
    void addProcess(TargetId pid)
    {
        m_job.checkStop();
        if (m_snapshot.processes.contains(pid))
            return;
        const std::filesystem::path folder = m_roots.processes / std::to_string(pid);
        const std::optional<TaskStatus> status = readTaskStatus(folder);
        const std::map<TargetId, TaskStatus> threads = liveThreadsIn(folder / "task");
        if (!status || threads.empty() || m_snapshot.targets.addProcess(m_path, pid, status->name))
            return;
        m_snapshot.processes[pid] = *status;
        m_snapshot.commandLines[pid] = fmt::format("{}", fmt::join(commandLineIn(folder), " "));
        for (const auto &[tid, thread] : threads) {
            if (!m_snapshot.targets.addThread(m_path, pid, tid, thread.name))
                m_snapshot.threads[tid] = thread;
        }
    }

    [[nodiscard]] Snapshot finish() { return std::move(m_snapshot); }

private:
    static std::map<TargetId, TaskStatus> liveThreadsIn(const std::filesystem::path &folder)
    {
        std::map<TargetId, TaskStatus> threads;
        for (const TargetId tid : taskIdsIn(folder)) {
            if (const auto status = readTaskStatus(folder / std::to_string(tid)); status && !status->hasExited())
                threads[tid] = *status;
        }
        return threads;
    }

    const SystemRoots &m_roots;
    const Job &m_job;
    Snapshot m_snapshot{.taken = std::chrono::steady_clock::now()};
    std::vector<TargetId> m_path;
};

} // namespace

Snapshot snapshotSystem(const SystemRoots &roots, const Job &job)
{
    // Listed first, so that a process that starts in a job during the walk is not taken for a top-level one.
    const std::vector<TargetId> pids = taskIdsIn(roots.processes);
    SystemWalk walk(roots, job);
    for (const std::filesystem::path &folder : foldersIn(hierarchyIn(roots.cgroups)))
        walk.addJob(folder);
    for (const TargetId pid : pids)
        walk.addProcess(pid);
    return walk.finish();
}

Snapshot snapshotJob(const std::filesystem::path &folder, const SystemRoots &roots, const Job &job)
{
    std::error_code missing;
    SystemWalk walk(roots, job);
    if (const std::filesystem::path real = std::filesystem::canonical(folder, missing); !missing)
        walk.addJob(real);
    Snapshot snapshot = walk.finish();
    if (snapshot.jobFolders.empty())
        throw FileError(folder, {}, missing ? "this job does not exist, or has ended" : "this is no readable cgroup",
                        "`corelane targets` lists the folder of each job.");
    return snapshot;
}

} // namespace corelane
