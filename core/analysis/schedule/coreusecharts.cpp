#include "core/analysis/schedule/charts.h"
#include "core/analysis/schedule/totals.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <array>

namespace corelane {
namespace {

enum CoreUse : std::uint8_t { UseRunning, UseOtherWork, UseWait, UseUnknown, UseIdle, UseCount };
/// Sums over many cores, which need not fit a `Time`.
using CoreUses = std::array<double, UseCount>;

std::vector<ChartSeries> coreUseSeries(const Schedule &schedule, SeriesShape shape)
{
    return {{"Running", shape, Hue::Accent, SeriesMark::Solid},
            {"Other threads", shape, Hue::Grey, SeriesMark::Pale},
            {"Wait", shape, Hue::Grey, SeriesMark::Hatched},
            {schedule.gapsAreIdle ? "Unknown" : "Not traced", shape, Hue::Grey, SeriesMark::Dotted},
            {"Idle", shape, Hue::Grey, SeriesMark::Empty}};
}

void addCoreUses(const Query &query, const CoreLane &core, Span span, CoreUses &uses)
{
    Time chosen = 0;
    Time others = 0;
    for (const Run &run : overlapping(core.runs, span))
        (query.includes(run.thread) ? chosen : others) += run.span.clippedTo(span).length();
    const CoreGaps gaps = gapsOf(*query.schedule, core, span, chosen + others);
    uses[UseRunning] += double(chosen);
    uses[UseOtherWork] += double(others);
    uses[UseWait] += double(gaps.wait);
    uses[UseUnknown] += double(gaps.unknown);
    uses[UseIdle] += double(gaps.idle);
}

std::string busyHeadline(const Query &query, double running)
{
    const double busyCores = running / double(query.span().length());
    return fmt::format("{:.2f} of {} busy on average ({})", busyCores,
                       formatCount(std::int64_t(query.coreCount()), "core"),
                       formatShare(busyCores / double(query.coreCount())));
}

std::vector<std::string> coreUseNotes(const Schedule &schedule)
{
    if (schedule.gapsAreIdle)
        return {};
    return {"Other processes were not recorded, so a core with nothing traced need not have been idle."};
}

} // namespace

Chart utilizationChart(const ChartRequest &request, const Job &job)
{
    const Query &query = request.query;
    const Schedule &schedule = *query.schedule;
    const Span span = query.span();
    if (span.empty())
        return {.headline = "The range holds no time."};

    constexpr Time mostBins = 400;
    const Time bins = std::min(mostBins, span.length());
    const auto edge = [&](Time bin) { return span.begin + Time(__int128_t(span.length()) * bin / bins); };
    const auto keyOf = [&](Time time) { return double(time - query.extent().begin); };
    const auto cores = double(std::max(schedule.cores.size(), query.coreCount()));
    Chart chart{.keys = {"Time", Unit::Instant, schedule.axis, keyOf(span.begin), keyOf(span.end)},
                .values = {.title = "Cores", .most = cores},
                .columnWidth = double(span.length()) / double(bins),
                .series = coreUseSeries(schedule, SeriesShape::Area),
                .notes = coreUseNotes(schedule)};
    double running = 0;
    for (Time bin = 0; bin < bins; ++bin) {
        job.checkStop();
        const Span part{edge(bin), edge(bin + 1)};
        CoreUses uses{};
        for (const CoreLane &core : schedule.cores)
            addCoreUses(query, core, part, uses);
        running += uses[UseRunning];
        ChartSpot spot{.key = (keyOf(part.begin) + keyOf(part.end)) / 2, .lines = {describeSpan(query, part)}};
        for (std::size_t use = 0; use < UseCount; ++use) {
            const double mean = uses.at(use) / double(part.length());
            chart.series[use].add(keyOf(part.begin), mean);
            if (mean > 0 || use == UseRunning)
                spot.lines.push_back(fmt::format("{}: {:.2f} cores", chart.series[use].name, mean));
        }
        chart.spots.push_back(std::move(spot));
    }
    for (ChartSeries &series : chart.series)
        series.add(keyOf(span.end), series.values.back());
    chart.dropEmptySeries();
    chart.headline = busyHeadline(query, running);
    return chart;
}

Chart coresChart(const ChartRequest &request, const Job &job)
{
    const Query &query = request.query;
    const Schedule &schedule = *query.schedule;
    const Span span = query.span();
    if (span.empty())
        return {.headline = "The range holds no time."};

    constexpr std::size_t mostBars = 256;
    const std::size_t coresInBar = (schedule.cores.size() + mostBars - 1) / mostBars;
    Chart chart{.values = {"Share of the range", Unit::Share},
                .series = coreUseSeries(schedule, SeriesShape::Bars),
                .notes = coreUseNotes(schedule)};
    std::vector<std::string> names;
    double running = 0;
    for (std::size_t first = 0; first < schedule.cores.size(); first += coresInBar) {
        job.checkStop();
        const auto group =
            std::span(schedule.cores).subspan(first, std::min(coresInBar, schedule.cores.size() - first));
        CoreUses uses{};
        for (const CoreLane &core : group)
            addCoreUses(query, core, span, uses);
        running += uses[UseRunning];
        ChartSpot spot{.key = double(names.size()), .lines = {labelOf(group.front())}};
        if (group.size() > 1)
            spot.lines.front() += fmt::format(" to {}, on average", group.back().id);
        for (std::size_t use = 0; use < UseCount; ++use) {
            const double mean = uses.at(use) / double(group.size());
            const double share = mean / double(span.length());
            chart.series[use].add(spot.key, share);
            if (mean > 0 || use == UseRunning)
                spot.lines.push_back(fmt::format("{}: {} ({})", chart.series[use].name,
                                                 formatDuration(Time(mean), schedule.axis), formatShare(share)));
        }
        names.push_back(std::to_string(group.front().id));
        chart.spots.push_back(std::move(spot));
    }
    if (coresInBar > 1)
        chart.notes.push_back(fmt::format("Each bar is the mean of {} neighbouring cores.", coresInBar));
    const Time visiblyEarly = span.end - span.length() / 100;
    if (std::ranges::any_of(schedule.cores, [&](const CoreLane &core) { return core.active.end < visiblyEarly; }))
        chart.notes.emplace_back("A bar that stops short belongs to a core that finished before the others.");
    chart.keys = ChartScale::ofCategories("Core", std::move(names));
    chart.dropEmptySeries();
    chart.headline = busyHeadline(query, running);
    return chart;
}

} // namespace corelane
