#include "core/record/processwatch.h"

#include <sstream>

namespace corelane {
namespace {

constexpr std::int64_t watchMillisecond = 1'000'000;

/// A time namespace moves the clock that we read, but not perf's.
std::int64_t monotonicOffset()
{
    std::istringstream fields(readKernelFile("/proc/self/timens_offsets").value_or(""));
    std::string clock;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;
    fields >> clock >> seconds >> nanoseconds;
    return seconds * 1'000'000'000 + nanoseconds;
}

} // namespace

std::int64_t recordingClock()
{
    static const std::int64_t offset = monotonicOffset();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() - offset;
}

std::vector<InitialThread> threadsOf(const std::vector<TargetId> &pids, const SystemRoots &roots)
{
    std::vector<InitialThread> threads;
    for (const TargetId pid : pids) {
        const std::filesystem::path tasks = roots.processes / std::to_string(pid) / "task";
        for (const TargetId tid : taskIdsIn(tasks)) {
            const std::filesystem::path folder = tasks / std::to_string(tid);
            const std::optional<TaskStatus> status = readTaskStatus(folder);
            const std::string function = readKernelFile(folder / "wchan").value_or("");
            if (status && !status->hasExited())
                threads.push_back({pid, tid, status->state, status->cpu, function == "0" ? "" : function});
        }
    }
    return threads;
}

ProcessWatch::ProcessWatch(SystemRoots roots, const std::vector<TargetId> &pids, TargetId adopter,
                           std::function<void(TargetId)> onNewProgram)
    : m_roots(std::move(roots)), m_adopter(adopter), m_onNewProgram(std::move(onNewProgram)), m_newestPid(newestPid())
{
    for (const TargetId pid : pids) {
        if (const std::optional<TaskStatus> status = readTaskStatus(m_roots.processes / std::to_string(pid)))
            m_running[pid] = {.startTick = status->startTick, .found = m_lastFind, .seen = {.pid = pid}};
    }
}

/// Pids are handed out in order, so this finds new processes without a listing of all.
TargetId ProcessWatch::newestPid() const
{
    const std::string text = readKernelFile(m_roots.processes / "loadavg").value_or("");
    return std::strtoll(text.c_str() + (text.rfind(' ') + 1), nullptr, 10);
}

std::chrono::milliseconds ProcessWatch::poll()
{
    const std::int64_t now = recordingClock();
    const TargetId newest = newestPid();
    constexpr TargetId mostTried = 1000;
    if (newest < m_newestPid || newest - m_newestPid > mostTried) {
        for (const TargetId pid : taskIdsIn(m_roots.processes))
            consider(pid, now);
    } else {
        for (TargetId pid = m_newestPid + 1; pid <= newest; ++pid)
            consider(pid, now);
    }
    m_newestPid = newest;
    for (auto process = m_running.begin(); process != m_running.end();) {
        if (process->second.due > now || look(process->second)) {
            ++process;
            continue;
        }
        m_ended.push_back(std::move(process->second.seen));
        process = m_running.erase(process);
    }
    // Each poll takes a core from the target for a moment, so it is frequent only while processes start.
    return std::chrono::milliseconds(now - m_lastFind < 50 * watchMillisecond ? 1 : 10);
}

void ProcessWatch::consider(TargetId pid, std::int64_t now)
{
    const std::optional<TaskStatus> status = readTaskStatus(m_roots.processes / std::to_string(pid));
    if (!status || !status->isMainThread || (!m_running.contains(status->parent) && status->parent != m_adopter))
        return;
    if (m_running.try_emplace(pid, Watched{.startTick = status->startTick, .found = now, .seen = {.pid = pid}}).second)
        m_lastFind = now;
}

bool ProcessWatch::look(Watched &process)
{
    const std::filesystem::path folder = m_roots.processes / std::to_string(process.seen.pid);
    const std::int64_t now = recordingClock();
    std::vector<std::string> words = commandLineIn(folder);
    const std::optional<TaskStatus> status = readTaskStatus(folder);
    if (!status || status->startTick != process.startTick)
        return false;
    // It is empty in the middle of an exec, and after an exit.
    if (!words.empty()) {
        if (words != process.seen.words)
            m_onNewProgram(process.seen.pid);
        process.seen.time = now;
        process.seen.words = std::move(words);
    }
    // Most execs follow soon after the fork.
    const std::int64_t longestPause = std::max<std::int64_t>(200, std::ssize(m_running)) * watchMillisecond;
    process.due = now + std::min((now - process.found) / 2, longestPause);
    return true;
}

std::vector<std::string> ProcessWatch::wordsOf(TargetId pid) const
{
    const auto process = m_running.find(pid);
    return process == m_running.end() ? std::vector<std::string>() : process->second.seen.words;
}

std::vector<SeenCommandLine> ProcessWatch::commandLines() const
{
    std::vector<SeenCommandLine> all = m_ended;
    for (const auto &[pid, process] : m_running)
        all.push_back(process.seen);
    std::erase_if(all, [](const SeenCommandLine &seen) { return seen.words.empty(); });
    return all;
}

} // namespace corelane
