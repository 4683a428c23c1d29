#include "core/analysis/profile/queryprofile.h"
#include "core/analysis/waits/waitsites.h"
#include "core/predict/changes.h"
#include "core/predict/predictor.h"
#include "core/query/tablekind.h"
#include "core/trace/owncode.h"

#include <atomic>
#include <map>

namespace corelane {
namespace {

struct Gain {
    std::string function;
    /// Of all CPU time, with what it calls.
    double share = 0;
    double gain = 0;
    Time span = 0;
    /// Its own code's time and its sleeps, as parts of all CPU time and of the span. They decide what is tried.
    double weight = 0;
};

/// A function that only calls others would head the table with all of their gains, so only those with time of their
/// own are tried. Time in libraries counts as their caller's.
std::vector<Gain> candidatesOf(const Query &query, const Profile &profile, const Job &job)
{
    constexpr std::size_t mostCandidates = 24;
    constexpr double leastWeight = 0.005;
    std::map<std::string, double> weights;
    const std::vector<std::optional<Frame>> frames = ownFramesOf(profile);
    double all = 0;
    for (const Sample &sample : profile.samples)
        all += double(sample.value);
    for (const Sample &sample : profile.samples) {
        // A library's function is a candidate only where its caller is unknown, and then must weigh far more.
        constexpr double runtimeWeight = 0.1;
        if (const std::optional<Frame> &frame = frames[sample.stack])
            weights[profile.functions[frame->function].name] +=
                double(sample.value) / all * (isRuntimeFrame(profile, *frame) ? runtimeWeight : 1);
    }
    job.checkStop();
    const QueryWaits waits(query);
    for (const Wait &wait : waits.all().waits) {
        if (wait.ending == WaitEnding::Elapsed && wait.stack != noIndex && !wait.isOnLock())
            weights[waits.placeOf(wait.stack).function] += double(wait.blocked) / double(query.span().length());
    }
    std::vector<Gain> candidates;
    for (const auto &[function, weight] : weights) {
        if (weight >= leastWeight && !function.empty() && function != unknownName)
            candidates.push_back({.function = function, .weight = weight});
    }
    std::ranges::stable_sort(candidates, std::greater(), &Gain::weight);
    candidates.resize(std::min(candidates.size(), mostCandidates));
    for (Gain &candidate : candidates) {
        const std::vector<double> scales = predict::scalesOfStacks(profile, {{Speedup{candidate.function}}});
        for (const Sample &sample : profile.samples)
            candidate.share += scales[sample.stack] < 1 ? double(sample.value) / all : 0;
    }
    return candidates;
}

Table gainsTable(const Query &query, const Job &job)
{
    const Query whole{.trace = query.trace, .choice = query.choice, .schedule = query.schedule};
    const Profile *samples = timedSamplesOf(whole.events());
    const std::shared_ptr<const Profile> counted =
        samples || !query.trace->instructionProfiler ? std::make_shared<const Profile>() : profileOf(whole, job);
    std::vector<Gain> gains = candidatesOf(whole, samples ? *samples : *counted, job);

    const Predictor predictor(*query.trace, job);
    const WhatIf base = query.choice.changes();
    const Time before = predictor.totals(base, job).span;
    std::atomic<std::size_t> done = 0;
    parallelFor(job, gains.size(), [&](const Task &task) {
        Gain &row = gains[task.index];
        WhatIf whatIf = base;
        whatIf.faster.push_back({row.function});
        row.span = predictor.totals(whatIf, task.job).span;
        row.gain = before > 0 ? std::max(1 - double(row.span) / double(before), 0.0) : 0;
        job.report("Predicting", ++done, gains.size());
    });
    std::ranges::stable_sort(gains, std::greater(), &Gain::gain);

    Table table = TableBuilder<Gain>()
                      .column({.name = "function", .title = "Function", .unit = Unit::Text, .isKey = true},
                              [](const Gain &row) { return row.function; })
                      .column({.name = "gain", .title = "Gain if twice as fast", .unit = Unit::Share, .hasBar = true},
                              [](const Gain &row) { return row.gain; })
                      .column({"share", "CPU time", Unit::Share}, [](const Gain &row) { return row.share; })
                      .column({"span_ns", "Predicted span", Unit::Duration}, [](const Gain &row) { return row.span; })
                      .evidence([](const Gain &row) { return Evidence{.name = row.function}; })
                      .build(std::move(gains));
    table.notes = predictor.notes();
    if (query.range || query.threads)
        table.notes.emplace_back("Gains are those of the whole run, whatever the range and the thread filter.");
    return table;
}

std::string whyNoGains(const Query &query)
{
    if (std::string why = whyUnpredictable(*query.trace); !why.empty())
        return why;
    if (query.choice.kind == ScheduleKind::Simulated || query.choice.kind == ScheduleKind::Replay)
        return "Gains are predicted from the recorded schedule. Leave out --schedule and the scheduler's options.";
    const Trace &trace = *query.trace;
    return timedSamplesOf(trace) || trace.instructionProfiler || trace.synchronization
        ? ""
        : "This input has no samples of CPU time. Record them with: corelane record -- COMMAND";
}

const Registered<TableKind> gainsKind({
    .name = "gains",
    .title = "Gains",
    .rowIs = "a function or a sleep, and what halving its time would save",
    .order = 48,
    .whyUnavailable = whyNoGains,
    .make = gainsTable,
    .isCostly = true,
    .rowsAreNames = true,
    .mayBeEmpty = true,
    .inReports = TableKind::InReports::UnlessComparing,
    .group = TableGroup::Findings,
});

} // namespace
} // namespace corelane
