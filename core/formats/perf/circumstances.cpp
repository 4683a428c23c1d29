#include "core/formats/perf/circumstances.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/io/cpulist.h"
#include "core/trace/schedule.h"

#include <cmath>

namespace corelane::perf {

void Circumstances::readFeature(Feature feature, Cursor content)
{
    if (feature == Feature::CpuCounts) {
        content.skip(4);
        m_onlineCpus = std::min<std::size_t>(content.read<std::uint32_t>(), limits::cores);
    } else if (feature == Feature::CommandLine) {
        readPerfArguments(content);
    }
}

/// The list follows `-C`, `-aC` or `--cpu`, in the same word or in the next.
void Circumstances::readPerfArguments(Cursor content)
{
    bool isListNext = false;
    for (auto count = content.read<std::uint32_t>(); count > 0 && m_chosenCpus.empty(); --count) {
        Cursor padded = content.take(content.read<std::uint32_t>());
        const std::string_view word = readText(padded);
        if (word == "--")
            return;
        const std::size_t letter = word.starts_with('-') ? word.find_first_not_of("adgPqRsTvz", 1) : word.size();
        const bool isShort = letter < word.size() && word[letter] == 'C';
        if (isListNext || isShort || word.starts_with("--cpu="))
            m_chosenCpus = parseCpuList(isListNext ? word : word.substr(isShort ? letter + 1 : word.find('=') + 1));
        isListNext = word == "--cpu" || (isShort && word.ends_with('C'));
    }
}

void Circumstances::noteNewProgram(TargetId pid, Time time)
{
    m_newestPrograms[pid] = std::max(m_newestPrograms[pid], time);
}

std::size_t Circumstances::availableCores(const Trace &trace) const
{
    std::size_t cores =
        m_chosenCpus.size() >= std::max<std::size_t>(trace.coreCount, 1) ? m_chosenCpus.size() : m_onlineCpus;
    if (cores > 0)
        cores = std::max(cores, trace.coreCount);
    if (m_info && !m_info->affinity.empty()) {
        // A program can widen its own affinity. A moment on another CPU is only `taskset` before it narrows it.
        constexpr Time moment = 20'000'000;
        const auto wasAdded = [&](const CoreLane &lane) {
            return std::ranges::count(m_info->affinity, lane.id) == 0 && timeCovered(lane.runs, trace.span) > moment;
        };
        cores = m_info->affinity.size()
            + std::size_t(trace.recorded ? std::ranges::count_if(trace.recorded->cores, wasAdded) : 0);
    }
    return m_info && m_info->quota > 0 ? std::min(cores, std::size_t(std::ceil(m_info->quota))) : cores;
}

void Circumstances::describe(Trace &trace) const
{
    trace.availableCores = availableCores(trace);
    if (!m_info)
        return;
    std::map<TargetId, const SeenCommandLine *> byPid;
    if (m_info->command)
        byPid[m_info->command->pid] = &*m_info->command;
    // Until its exec, a child has the command line of its parent.
    for (const SeenCommandLine &seen : m_info->commandLines) {
        const auto newest = m_newestPrograms.find(seen.pid);
        if (newest == m_newestPrograms.end() || seen.time >= newest->second)
            byPid[seen.pid] = &seen;
    }
    for (std::size_t index = trace.processes.size(); index-- > 0;) {
        if (const auto seen = byPid.extract(trace.processes[index].pid))
            trace.processes[index].commandLine = shellCommand(seen.mapped()->words);
    }
}

} // namespace corelane::perf
