#include "core/analysis/findings/predictedgain.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/predict/predictor.h"

#include <cmath>
#include <fmt/format.h>

namespace corelane {
namespace {

/// A prediction is of the whole run, and needs the stacks and calls that tell it what to change.
bool canPredictGains(const Query &query)
{
    const Trace &trace = *query.trace;
    const ScheduleKind kind = query.schedule->kind;
    return (kind == ScheduleKind::Recorded || kind == ScheduleKind::Predicted) && query.span() == query.extent()
        && !query.threads && trace.synchronization && whyUnpredictable(trace).empty();
}

/// Sets the finding's `change`, and says it in words. Empty if there is none to try.
std::string chooseChange(Finding &finding, const Query &query)
{
    const auto cores = std::int64_t(query.coreCount());
    if (!finding.change.withoutLocks.empty())
        return "without that lock";
    if (finding.kind == FindingKind::Oversubscribed && cores * 2 <= std::int64_t(limits::cores)) {
        finding.change.cores = cores * 2;
        return "on " + formatCount(cores * 2, "core");
    }
    if (finding.kind == FindingKind::Throttled) {
        finding.change.cores = std::max<std::int64_t>(cores, std::ssize(query.schedule->cores));
        return "without the quota";
    }
    if (finding.kind == FindingKind::Displaced || finding.kind == FindingKind::Imbalance)
        return "with " + formatCount(cores, "core") + " to itself";
    if (finding.evidence.name.empty() || finding.kind == FindingKind::Deadlock)
        return {};
    if (finding.change.faster.empty())
        finding.change.faster = {{finding.evidence.name}};
    return fmt::format("with {} twice as fast", finding.change.faster.front().function);
}

void predictGain(Finding &finding, const Query &query, const Predictor &predictor, Time unchanged, const Job &job)
{
    const std::string change = chooseChange(finding, query);
    if (change.empty())
        return;
    // These kinds are the machine's doing, which no prediction has.
    const bool isOfMachine = finding.kind == FindingKind::Displaced || finding.kind == FindingKind::Imbalance
        || finding.kind == FindingKind::Throttled;
    const Time before = isOfMachine ? query.span().length() : unchanged;
    Time predicted = 0;
    try {
        predicted = predictor.totals(query.choice.changes() + finding.change, job).span;
        finding.gain = std::clamp(1 - double(predicted) / double(std::max<Time>(before, 1)), 0.0, 1.0);
    } catch (const UsageError &) {
        // The name is a slice's, which no sample has.
        finding.change = {};
        return;
    }
    // Behind a lock there may be another, and then only a shorter hold helps.
    if (!finding.change.withoutLocks.empty() && *finding.gain < finding.share / 4 && !finding.evidence.name.empty()) {
        finding.change = {};
        finding.text += "; without that lock, threads would wait elsewhere";
        return predictGain(finding, query, predictor, unchanged, job);
    }
    // Half of the sleep gains half of its share. Any more is the work of the function that sleeps, and not this
    // finding's.
    if (finding.kind == FindingKind::Sleeping && *finding.gain > finding.share * 3 / 4 && !finding.object.empty()
        && finding.change.faster.front().function != finding.object) {
        finding.change.faster = {{finding.object}};
        finding.gain.reset();
        return predictGain(finding, query, predictor, unchanged, job);
    }
    constexpr double leastGain = 0.005;
    finding.text += *finding.gain < leastGain
        ? fmt::format("; {}, the run is predicted to take as long", change)
        : fmt::format("; {}, the run is predicted to take {} less, {} in place of {}", change,
                      formatShare(*finding.gain), formatNanoseconds(predicted), formatNanoseconds(before));
    constexpr double closeEnough = 0.02;
    if (const auto shown = double(query.span().length());
        *finding.gain >= leastGain && std::abs(double(before) - shown) > shown * closeEnough)
        finding.text += " (both on an otherwise idle machine)";
}

} // namespace

void rankByGain(std::vector<Finding> &findings, const Query &query, const Job &job)
{
    if (!findings.empty() && canPredictGains(query)) {
        const Predictor predictor(*query.trace, job);
        const Time unchanged = predictor.totals(query.choice.changes(), job).span;
        parallelFor(job, findings.size(), [&](const Task &task) {
            predictGain(findings[task.index], query, predictor, unchanged, task.job);
        });
    }
    const Time span = query.span().length();
    for (Finding &finding : findings) {
        // With the lost cores put to use, the same work ends this much sooner.
        if (!finding.gain && finding.kind == FindingKind::Oversubscribed)
            finding.text += fmt::format("; more cores would save at most {} of the time that the threads want to run",
                                        formatShare(finding.share));
        else if (!finding.gain && !finding.remedy.empty())
            finding.text += fmt::format("; {} would save at most {} of {}", finding.remedy,
                                        formatDuration(Time(std::min(finding.share, 1.0) * double(span)), query.axis()),
                                        formatDuration(span, query.axis()));
    }
    // A share cannot be weighed against a gain. So findings without one keep the places that their shares give them,
    // and the others take the remaining places by gain.
    std::ranges::stable_sort(findings, std::greater(), [](const Finding &finding) {
        return std::pair(finding.kind == FindingKind::Deadlock, finding.share);
    });
    std::vector<Finding> predicted;
    std::ranges::copy_if(findings, std::back_inserter(predicted),
                         [](const Finding &finding) { return finding.gain.has_value(); });
    std::ranges::stable_sort(predicted, std::greater(), &Finding::gain);
    auto next = predicted.begin();
    for (Finding &finding : findings) {
        if (finding.gain)
            finding = std::move(*next++);
    }
}

} // namespace corelane
