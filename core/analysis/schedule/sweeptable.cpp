#include "core/analysis/schedule/sweeptable.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/predict/predictor.h"
#include "core/query/choice.h"
#include "core/query/tablekind.h"
#include "core/scheduler/optionlist.h"

#include <fmt/format.h>

#include <atomic>
#include <bit>

namespace corelane {
namespace {

struct SweepPoint {
    SchedulerOptions options;
    Time span = 0;
    std::int64_t instructions = 0;
    std::int64_t switches = 0;
    std::int64_t migrations = 0;
    std::vector<std::string> warnings;
};

/// The fewest cores that hold every binding.
std::int64_t coresForBindings(const SchedulerOptions &options)
{
    std::int64_t needed = 1;
    for (const auto &[tid, cores] : options.bindings) {
        for (const std::int64_t core : cores)
            needed = std::max(needed, core + 1);
    }
    return needed;
}

void simulatePoint(const Trace &trace, SweepPoint &point, const Job &job)
{
    const auto schedule = makeSchedule(trace, {ScheduleKind::Simulated, point.options}, {.stop = job.stop});
    point.span = schedule->span.length();
    point.warnings = schedule->warnings;
    for (const CoreLane &core : schedule->cores) {
        point.instructions += timeCovered(core.runs, schedule->span);
        point.switches += std::ranges::find(core.statistics, "switches", &CoreStatistic::name)->value;
        point.migrations += std::ranges::find(core.statistics, "migrations", &CoreStatistic::name)->value;
    }
}

/// The first is one core with no bindings, which speed-ups are measured against.
std::vector<SweepPoint> simulatedPoints(const Query &query, const std::set<std::int64_t> &counts, const Job &job)
{
    SchedulerOptions options = query.choice.options;
    if (!query.options.sweepStopsEarly)
        options.exitIfFractionLeft = 0;
    options.cores = *counts.rbegin();
    validate(options);

    std::vector<SweepPoint> points{{options}};
    points.front().options.cores = 1;
    points.front().options.bindings.clear();
    for (auto count = counts.lower_bound(std::max<std::int64_t>(2, coresForBindings(options))); count != counts.end();
         ++count) {
        options.cores = *count;
        points.push_back({options});
    }
    std::atomic<std::size_t> done = 0;
    parallelFor(job, points.size(), [&](const Task &task) {
        simulatePoint(*query.trace, points[task.index], task.job);
        job.report("Simulating", ++done, points.size());
    });
    return points;
}

Table simulatedSweep(const Query &query, const Job &job)
{
    const std::set<std::int64_t> counts = sweptCoreCounts(query);
    std::vector<SweepPoint> points = simulatedPoints(query, counts, job);
    const Time serialSpan = points.front().span;
    const std::int64_t fewestCores = coresForBindings(query.choice.options);
    if (!counts.contains(1) || fewestCores > 1)
        points.erase(points.begin());

    std::vector<std::string> notes{"Speed-up is against one core. A simulation replays recorded blocking times and "
                                   "does not model locks, so real contention may scale worse."};
    if (*counts.begin() < fewestCores)
        notes.push_back(
            fmt::format("The bindings need {}, so smaller counts are left out.", formatCount(fewestCores, "core")));
    if (query.range || query.threads)
        notes.emplace_back("A sweep simulates the whole trace, whatever the range and the thread filter.");
    for (const SweepPoint &point : points) {
        for (const std::string &warning : point.warnings)
            notes.push_back(fmt::format("On {}: {}", formatCount(point.options.cores, "core"), warning));
    }

    const auto speedup = [serialSpan](const SweepPoint &point) {
        return point.span > 0 ? double(serialSpan) / double(point.span) : 1.0;
    };
    const auto busyShare = [](const SweepPoint &point) {
        return double(point.instructions) / std::max(1.0, double(point.span) * double(point.options.cores));
    };
    Table table =
        TableBuilder<SweepPoint>()
            .column({.name = "cores", .title = "Cores", .unit = Unit::Id, .isKey = true},
                    [](const SweepPoint &point) { return point.options.cores; })
            .column({"span", "Span", Unit::Duration}, [](const SweepPoint &point) { return point.span; })
            .column({.name = "speedup", .title = "Speed-up", .unit = Unit::Ratio, .hasBar = true}, speedup)
            .column({"busy_share", "Busy share", Unit::Share}, busyShare)
            .column({"switches", "Switches"}, [](const SweepPoint &point) { return point.switches; })
            .column({"migrations", "Migrations"}, [](const SweepPoint &point) { return point.migrations; })
            .column({"instructions", "Instructions"}, [](const SweepPoint &point) { return point.instructions; })
            .build(std::move(points));
    table.axis = Axis::Steps;
    table.notes = std::move(notes);
    return table;
}

Table predictedSweep(const Query &query, const Job &job)
{
    struct Point {
        std::int64_t cores = 1;
        predict::Outcome outcome;
    };
    const std::set<std::int64_t> counts = sweptCoreCounts(query);
    std::vector<Point> points(1);
    for (auto count = counts.upper_bound(1); count != counts.end(); ++count)
        points.push_back({*count});
    const Predictor predictor(*query.trace, job);
    std::atomic<std::size_t> done = 0;
    parallelFor(job, points.size(), [&](const Task &task) {
        points[task.index].outcome =
            predictor.totals(query.choice.changes() + WhatIf{points[task.index].cores}, task.job);
        job.report("Predicting", ++done, points.size());
    });
    const auto against = [](Time other) {
        return [other](const Point &point) {
            return point.outcome.span > 0 ? double(other) / double(point.outcome.span) : 1.0;
        };
    };
    const auto speedup = against(points.front().outcome.span);
    if (!counts.contains(1))
        points.erase(points.begin());
    const auto spanOfPoint = [](const Point &point) { return point.outcome.span; };
    Table table = TableBuilder<Point>()
                      .column({.name = "cores", .title = "Cores", .unit = Unit::Id, .isKey = true},
                              [](const Point &point) { return point.cores; })
                      .column({"span", "Span", Unit::Duration}, spanOfPoint)
                      .column({.name = "speedup", .title = "Speed-up", .unit = Unit::Ratio, .hasBar = true}, speedup)
                      .column({"speedup_over_recorded", "Over recorded", Unit::Ratio},
                              against(query.trace->recorded->span.length()))
                      .column({"busy_share", "Busy share", Unit::Share},
                              [](const Point &point) {
                                  return double(point.outcome.busy)
                                      / std::max(1.0, double(point.outcome.span) * double(point.cores));
                              })
                      .column({"switches", "Switches"}, [](const Point &point) { return point.outcome.switches; })
                      .column({"migrations", "Migrations"}, [](const Point &point) { return point.outcome.migrations; })
                      .column({"span_ns", "Nanoseconds"}, spanOfPoint)
                      .build(std::move(points));
    table.notes = predictor.notes();
    table.notes.emplace_back(
        query.range || query.threads
            ? "Speed-up is against one core, and of the whole run, whatever the range and the thread filter."
            : "Speed-up is against one core.");
    return table;
}

const Registered<TableKind> sweepKind({
    .name = "sweep",
    .title = "Sweep",
    .rowIs = "a predicted or simulated core count (--cores 1,2,4,8)",
    .order = 70,
    .whyUnavailable = [](const Query &query) { return whyUnavailable(*query.trace, sweptKindOf(query)); },
    .make =
        [](const Query &query, const Job &job) {
            return sweptKindOf(query) == ScheduleKind::Simulated ? simulatedSweep(query, job)
                                                                 : predictedSweep(query, job);
        },
    .hasTab = false,
    .isCostly = true,
    .isOnOwnClock = true,
    .sweepsCores = true,
});

} // namespace

ScheduleKind sweptKindOf(const Query &query)
{
    return query.options.sweepSimulates || query.choice.kind == ScheduleKind::Simulated ? ScheduleKind::Simulated
                                                                                        : ScheduleKind::Predicted;
}

std::set<std::int64_t> sweptCoreCounts(const Query &query)
{
    std::set<std::int64_t> counts(query.options.sweepCores.begin(), query.options.sweepCores.end());
    if (!counts.empty())
        return counts;
    const std::size_t wanted =
        std::max(query.trace->threads.size(), std::size_t(coresForBindings(query.choice.options)));
    // A build starts thousands of threads, of which few live at once.
    const std::size_t most = sweptKindOf(query) == ScheduleKind::Simulated ? limits::cores : 64;
    for (std::size_t count = 1; count <= std::min(std::bit_ceil(wanted), most); count *= 2)
        counts.insert(std::int64_t(count));
    return counts;
}

} // namespace corelane
