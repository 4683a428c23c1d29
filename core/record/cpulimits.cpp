#include "core/record/cpulimits.h"

#include "core/io/cpulist.h"

#include <set>
#include <sstream>

namespace corelane {

std::vector<std::filesystem::path> cpuCgroupsOf(TargetId pid, const SystemRoots &roots)
{
    std::vector<std::filesystem::path> folders;
    std::istringstream lines(readKernelFile(roots.processes / std::to_string(pid) / "cgroup").value_or(""));
    for (std::string id, controllers, path;
         std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
        if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
            continue;
        folders.push_back(controllers.empty() ? roots.cgroups : roots.cgroups / "cpu");
        for (const std::filesystem::path &name : std::filesystem::path(path).relative_path())
            folders.push_back(folders.back() / name);
    }
    return folders;
}

// Version 2 writes no limit as "max", and version 1 as -1.
double quotaIn(const std::filesystem::path &folder)
{
    const auto textOf = [&](const char *name) { return readKernelFile(folder / name).value_or(""); };
    std::istringstream fields(textOf("cpu.max") + textOf("cpu.cfs_quota_us") + textOf("cpu.cfs_period_us"));
    double time = 0;
    double period = 0;
    return fields >> time >> period && time > 0 && period > 0 ? time / period : 0;
}

std::vector<std::int64_t> affinityOf(const std::vector<TargetId> &pids, const SystemRoots &roots)
{
    std::set<std::int64_t> cpus;
    for (const TargetId pid : pids) {
        for (const std::filesystem::path &thread : foldersIn(roots.processes / std::to_string(pid) / "task"))
            cpus.merge(parseCpuList(statusField(thread, "Cpus_allowed_list")));
    }
    // A mask can name CPUs that are not plugged in.
    if (const auto online = parseCpuList(readKernelFile(roots.cpus / "online").value_or("")); !online.empty())
        std::erase_if(cpus, [&](std::int64_t cpu) { return !online.contains(cpu); });
    return {cpus.begin(), cpus.end()};
}

double quotaOf(const std::vector<TargetId> &pids, const SystemRoots &roots)
{
    std::map<std::filesystem::path, double> quotas;
    std::set<std::vector<std::filesystem::path>> paths;
    for (const TargetId pid : pids)
        paths.insert(cpuCgroupsOf(pid, roots));
    // A process that has ended meanwhile has none.
    paths.erase(std::vector<std::filesystem::path>());
    for (const std::vector<std::filesystem::path> &path : paths) {
        std::map<double, std::filesystem::path> limited;
        for (const std::filesystem::path &folder : path) {
            if (const double quota = quotaIn(folder); quota > 0)
                limited.try_emplace(quota, folder);
        }
        if (limited.empty())
            return 0;
        quotas[limited.begin()->second] = limited.begin()->first;
    }
    double sum = 0;
    for (const auto &[folder, quota] : quotas)
        sum += quota;
    return sum;
}

} // namespace corelane
