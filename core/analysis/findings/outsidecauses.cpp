#include "core/analysis/findings/outsidecauses.h"

#include "core/analysis/findings/example.h"
#include "core/analysis/schedule/processes.h"
#include "core/analysis/schedule/statesweep.h"
#include "core/base/text.h"
#include "core/trace/synchronization.h"

#include <fmt/format.h>

#include <set>

namespace corelane {
namespace {

/// Between two readings it is taken to grow evenly.
double totalAt(std::span<const MachineReading> readings, Time MachineReading::*total, Time time)
{
    const auto next = std::ranges::upper_bound(readings, time, {}, &MachineReading::time);
    if (next == readings.begin() || next == readings.end())
        return double((next == readings.end() ? readings.back() : readings.front()).*total);
    const MachineReading &before = *std::prev(next);
    return double(before.*total)
        + (double(*next.*total) - double(before.*total)) * double(time - before.time)
        / double(next->time - before.time);
}

/// Observes a sweep: how long the chosen threads run and queue, and for how much of that others have the cores.
struct Queueing {
    double running = 0;
    double recorded = 0;
    double queued = 0;
    double behindOthers = 0;

    void change(ThreadIndex /*thread*/, std::size_t /*index*/) {}

    void elapse(Span span, const StateCounts &counts)
    {
        const auto length = double(span.length());
        running += length * counts.running();
        recorded += length * (counts.running() + counts.otherWork());
        queued += length * counts.runnable();
        behindOthers += length * std::clamp(counts.runnable() - counts.freeCores(), 0, counts.otherWork());
    }
};

/// Whether the threads that are not chosen belong to other programs.
bool choosesWholeProcesses(const Query &query)
{
    std::array<std::set<std::optional<TargetId>>, 2> pids;
    for (ThreadIndex thread = 0; thread < query.trace->threads.size(); ++thread)
        pids[query.includes(thread) ? 1 : 0].insert(query.trace->threads[thread].pid);
    return query.trace->recorded->gapsAreIdle && !query.trace->records
        && std::ranges::none_of(pids[1], [&](const auto &pid) { return !pid || pids[0].contains(pid); });
}

/// The part of the query's range, in core time, that perf and Corelane took to record it.
double recorderTimeIn(const Query &query)
{
    const auto count = std::ranges::find(query.trace->counts, "recorder_ns", &Count::name);
    const double part = double(query.span().length()) / double(query.extent().length());
    return count == query.trace->counts.end() ? 0 : double(count->value) * part;
}

} // namespace

void blameMachine(std::vector<Finding> &findings, const Query &query, const FindingThresholds &thresholds,
                  const Job &job)
{
    const auto isQueueing = [](const Finding &finding) {
        return finding.kind == FindingKind::Imbalance || finding.kind == FindingKind::Oversubscribed;
    };
    if (query.schedule->kind != ScheduleKind::Recorded)
        return;
    const std::span<const MachineReading> readings = query.trace->synchronization
        ? std::span(query.trace->synchronization->readings)
        : std::span<const MachineReading>();
    const bool seesOthers = query.threads && choosesWholeProcesses(query);
    if (readings.empty() && !seesOthers)
        return;
    Queueing queueing;
    StateCounts::sweep(query, job, queueing);
    const Span span = query.span();
    const auto growthOf = [&](Time MachineReading::*total) {
        return readings.empty() ? 0 : totalAt(readings, total, span.end) - totalAt(readings, total, span.begin);
    };
    const double throttled = std::min(growthOf(&MachineReading::throttled), queueing.queued);
    const double recorder = recorderTimeIn(query);
    const double othersRan = growthOf(&MachineReading::busy) - queueing.recorded - recorder;
    // That finding leaves out the time that a woken thread takes to reach a free core. The time that the recorder had
    // the cores is no cause in the program or its machine either.
    const double allCores = double(span.length()) * double(query.coreCount());
    const auto imbalance = std::ranges::find(findings, FindingKind::Imbalance, &Finding::kind);
    const double besideFreeCores = imbalance == findings.end() ? 0 : imbalance->share * allCores - recorder;
    if (imbalance != findings.end() && besideFreeCores < thresholds.leastShare * allCores)
        findings.erase(imbalance);
    const double displaced = seesOthers ? queueing.behindOthers : std::min(othersRan, besideFreeCores);

    Finding finding{.kind = FindingKind::Throttled, .share = throttled / std::max(queueing.running + throttled, 1.0)};
    if (finding.share >= thresholds.leastShare) {
        finding.brief = fmt::format("a CPU quota stops threads for {} of their time", formatShare(finding.share));
        finding.text = fmt::format("The cgroup's CPU quota stops the threads for {}, while they run for {}",
                                   formatNanoseconds(Time(throttled)), formatNanoseconds(Time(queueing.running)));
        finding.remedy = "raising the quota";
    } else {
        finding = {.kind = FindingKind::Displaced, .share = displaced / allCores};
        const double explains = displaced / std::max(seesOthers ? queueing.queued : besideFreeCores, 1.0);
        if (finding.share < thresholds.leastShare || explains < thresholds.leastDisplacement)
            return;
        finding.brief = fmt::format("other programs take {}", formatShare(finding.share));
        finding.text = fmt::format("Threads are runnable for {} while other programs, or interrupts, have the cores",
                                   formatNanoseconds(Time(displaced)));
        finding.remedy = "having the cores to itself";
    }
    const auto replaced = std::ranges::find_if(findings, isQueueing);
    finding.evidence = replaced != findings.end()
        ? replaced->evidence
        : Evidence{span, threadsMostIn(query, span, [](ThreadState state) { return state == ThreadState::Runnable; })};
    std::erase_if(findings, [&](const Finding &other) {
        return isQueueing(other)
            && (finding.kind == FindingKind::Throttled || (other.kind == FindingKind::Imbalance) != seesOthers);
    });
    findings.push_back(std::move(finding));
}

} // namespace corelane
