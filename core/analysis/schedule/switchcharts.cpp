#include "core/analysis/schedule/charts.h"
#include "core/base/text.h"
#include "core/query/histogram.h"

#include <fmt/format.h>

#include <array>
#include <numeric>

namespace corelane {
namespace {

constexpr std::size_t endReasonCount = std::size_t(EndReason::End) + 1;

struct SwitchRow {
    std::string name;
    ThreadIndex thread = noThread;
    std::array<std::int64_t, endReasonCount> counts{};

    [[nodiscard]] std::int64_t total() const { return std::reduce(counts.begin(), counts.end()); }
};

void forEachChosenRun(const Query &query, const Job &job, const std::function<void(const Run &)> &visit)
{
    for (const CoreLane &core : query.schedule->cores) {
        job.checkStop();
        for (const Run &run : overlapping(core.runs, query.window())) {
            if (query.includes(run.thread))
                visit(run);
        }
    }
}

/// The system call or kind of sleep in which the run's thread blocked, or `noDetail`.
std::uint32_t blockCauseAfter(const Schedule &schedule, const Run &run)
{
    const std::vector<StateChange> &changes = schedule.threads[run.thread];
    auto change = std::ranges::lower_bound(changes, run.span.end, {}, &StateChange::time);
    // A run of no length starts at this time too.
    if (run.span.empty())
        change = std::find_if(change, changes.end(),
                              [](const StateChange &one) { return one.state == ThreadState::Running; });
    if (run.span.empty() && change != changes.end())
        ++change;
    return change != changes.end() ? change->cause() : StateChange::noDetail;
}

std::vector<SwitchRow> switchRows(const Query &query, const Job &job)
{
    const Schedule &schedule = *query.schedule;
    std::vector<SwitchRow> rows;
    std::function<std::size_t(const Run &)> rowOf;
    if (query.options.switchesBy == "thread") {
        for (const Thread &thread : query.trace->threads)
            rows.push_back({labelOf(thread), ThreadIndex(rows.size())});
        rowOf = [](const Run &run) { return run.thread; };
    } else if (query.options.switchesBy == "syscall") {
        for (const std::string &cause : schedule.blockCauses)
            rows.push_back({cause});
        rows.push_back({"none known"});
        rowOf = [&](const Run &run) {
            return std::min<std::size_t>(blockCauseAfter(schedule, run), schedule.blockCauses.size());
        };
    } else {
        for (const ChartSeries &series : endReasonSeries())
            rows.push_back({series.name});
        rowOf = [](const Run &run) { return std::size_t(run.reason); };
    }
    forEachChosenRun(query, job, [&, end = query.window().end](const Run &run) {
        if (run.span.end <= end && run.reason != EndReason::End && run.reason != EndReason::Lost)
            ++rows[rowOf(run)].counts.at(std::size_t(run.reason));
    });
    std::erase_if(rows, [](const SwitchRow &row) { return row.total() == 0; });
    std::ranges::stable_sort(rows, std::greater(), &SwitchRow::total);
    return rows;
}

std::int64_t totalSwitches(std::span<const SwitchRow> rows)
{
    return std::transform_reduce(rows.begin(), rows.end(), std::int64_t(0), std::plus(),
                                 std::mem_fn(&SwitchRow::total));
}

} // namespace

std::vector<ChartSeries> endReasonSeries()
{
    // The hues are those of the timeline when it colours by reason.
    constexpr auto bars = SeriesShape::Bars;
    return {{"preemption", bars, Hue::Orange},
            {"blocking", bars, Hue::Blue},
            {"sleep", bars, Hue::Blue},
            {"uninterruptible sleep", bars, Hue::Vermilion},
            {"migration", bars, Hue::Pink},
            {"direct switch", bars, Hue::Sky, SeriesMark::Hollow},
            {"switch", bars, Hue::Sky},
            {"end of a window", bars, Hue::Yellow},
            {"exit", bars, Hue::Green},
            {"lost events", bars, Hue::Grey, SeriesMark::Dotted},
            {"end of the trace", bars, Hue::Grey, SeriesMark::Pale}};
}

Chart runLengthsChart(const ChartRequest &request, const Job &job)
{
    const Query &query = request.query;
    const auto forEach = [&, span = query.span()](const std::function<void(const Lasting &)> &visit) {
        forEachChosenRun(query, job, [&](const Run &run) {
            visit({run.span.clippedTo(span), run.thread, std::size_t(run.reason)});
        });
    };
    Chart chart =
        histogramChart({.noun = "run", .axis = query.axis(), .series = endReasonSeries(), .forEach = forEach});
    chart.keys.title = "Length of a run";
    for (ChartSeries &series : chart.series)
        series.name.insert(0, "Ended by ");
    if (query.range)
        chart.notes.emplace_back("Runs that cross an end of the range are cut to it.");
    return chart;
}

Chart switchesChart(const ChartRequest &request, const Job &job)
{
    const Query &query = request.query;
    std::vector<SwitchRow> rows = switchRows(query, job);
    if (rows.empty())
        return {.headline = "No thread left a core in this range."};
    const std::int64_t total = totalSwitches(rows);
    const std::string &by = query.options.switchesBy;
    const std::string rowIs = by == "syscall" ? "system call" : by;
    Chart chart{.headline = fmt::format("{}, by {}", formatCount(total, "switch"), rowIs),
                .values = {.title = "Switches"},
                .isHorizontal = true,
                .series = endReasonSeries()};
    if (rows.size() > request.rows) {
        const auto rest = std::span(rows).subspan(request.rows);
        chart.headline += fmt::format("; the {} not shown had {}", formatCount(std::ssize(rest), rowIs),
                                      formatShare(double(totalSwitches(rest)) / double(total)));
        rows.resize(request.rows);
    }
    std::vector<std::string> names;
    for (const SwitchRow &row : rows) {
        const auto key = double(names.size());
        names.push_back(row.name);
        const std::string figure =
            fmt::format("{} ({})", formatCount(row.total()), formatShare(double(row.total()) / double(total)));
        ChartSpot spot{.key = key, .lines = {row.name + ": " + figure}};
        for (std::size_t reason = 0; reason < endReasonCount; ++reason) {
            chart.series[reason].add(key, double(row.counts.at(reason)));
            if (row.counts.at(reason) > 0 && by != "cause")
                spot.lines.push_back(chart.series[reason].name + ": " + formatCount(row.counts.at(reason)));
        }
        if (row.thread != noThread)
            spot.evidence = {.threads = {row.thread}};
        chart.spots.push_back(std::move(spot));
        chart.labels.push_back({key, double(row.total()), figure});
    }
    chart.keys = ChartScale::ofCategories({}, std::move(names));
    chart.values.most = double(rows.front().total());
    if (query.schedule->switchesInferred)
        chart.notes.emplace_back("The trace does not record switches, so these are inferred.");
    chart.dropEmptySeries();
    return chart;
}

} // namespace corelane
