#include "core/record/machinewatch.h"

#include "core/io/waitattachments.h"
#include "core/record/cpulimits.h"

#include <QtEndian>

#include <unistd.h>

#include <sstream>

namespace corelane {

MachineWatch::MachineWatch(SystemRoots roots, const std::vector<TargetId> &pids, int perfPid)
    : m_roots(std::move(roots)), m_perfPid(perfPid), m_recorderAtStart(recorderTime())
{
    for (const TargetId pid : pids) {
        for (std::filesystem::path &folder : cpuCgroupsOf(pid, m_roots)) {
            if (std::ranges::find(m_cgroups, folder) == m_cgroups.end() && quotaIn(folder) > 0)
                m_cgroups.push_back(std::move(folder));
        }
    }
}

std::int64_t MachineWatch::throttledTime() const
{
    std::int64_t total = 0;
    for (const std::filesystem::path &folder : m_cgroups) {
        std::istringstream fields(readKernelFile(folder / "cpu.stat").value_or(""));
        std::string name;
        for (std::int64_t value = 0; fields >> name >> value;)
            total += name == "throttled_usec" ? value * 1000 : name == "throttled_time" ? value : 0;
    }
    return total;
}

std::int64_t MachineWatch::recorderTime() const
{
    std::int64_t total = 0;
    for (const int pid : {getpid(), m_perfPid}) {
        clockid_t clock = 0;
        timespec time{};
        if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &time) == 0)
            total += time.tv_sec * 1'000'000'000 + time.tv_nsec;
    }
    return total;
}

void MachineWatch::poll(const std::vector<std::int64_t> &cpus, bool isLast)
{
    constexpr std::int64_t interval = 100'000'000;
    const std::int64_t now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    if (now - m_latest < interval && !isLast)
        return;
    // The kernel times idleness exactly, and only samples the rest.
    const std::int64_t tick = 1'000'000'000 / sysconf(_SC_CLK_TCK);
    std::istringstream lines(readKernelFile(m_roots.processes / "stat").value_or(""));
    for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
        std::istringstream fields(line.substr(3));
        std::array<std::int64_t, 6> numbers{};
        for (std::int64_t &number : numbers)
            fields >> number;
        const auto [cpu, user, nice, system, idleTicks, waitTicks] = numbers;
        if (line.starts_with("cpu "))
            continue;
        const std::int64_t idle = (idleTicks + waitTicks) * tick;
        const auto [before, isNew] = m_idle.try_emplace(cpu, idle);
        const std::int64_t idled = idle - std::exchange(before->second, idle);
        m_busy += !isNew && std::ranges::binary_search(cpus, cpu) ? now - m_latest - idled : 0;
    }
    m_latest = now;
    for (const std::int64_t field : {now, m_busy, throttledTime(), recorderTime() - m_recorderAtStart}) {
        const qint64 stored = qToLittleEndian<qint64>(field);
        m_readings.append(reinterpret_cast<const char *>(&stored), sizeof stored);
    }
}

void MachineWatch::attachTo(const std::filesystem::path &recording) const
{
    appendAttachment(recording, readingsAttachment, *openMemory(m_readings));
}

} // namespace corelane
