#include "core/analysis/schedule/charts.h"
#include "core/analysis/schedule/sweeptable.h"
#include "core/base/text.h"
#include "core/query/celltext.h"
#include "core/query/rearrange.h"
#include "core/query/tablekind.h"

#include <fmt/format.h>

namespace corelane {

Chart sweepChart(const ChartRequest &request, const Job &job)
{
    const Table unsorted = makeTable("sweep", request.query, job);
    if (unsorted.rowCount == 0)
        return {.headline = "There is nothing to predict.", .notes = unsorted.notes};
    const std::size_t coresColumn = unsorted.findColumn("cores").value();
    const Table table = sortedBy(unsorted, coresColumn, false, job);
    const std::size_t speedupColumn = table.findColumn("speedup").value();

    ChartSeries simulated{sweptKindOf(request.query) == ScheduleKind::Simulated ? "Simulated" : "Predicted",
                          SeriesShape::Line};
    Chart chart{.notes = table.notes};
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        const auto cores = double(table.cell(row, coresColumn).number().value_or(0));
        const auto speedup = double(table.cell(row, speedupColumn).number().value_or(0));
        simulated.add(cores, speedup);
        ChartSpot spot{.key = cores, .value = speedup};
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            spot.lines.push_back(table.columns[column].title + ": "
                                 + displayText(table, column, table.cell(row, column)));
        chart.spots.push_back(std::move(spot));
        constexpr std::size_t mostLabels = 16;
        if (table.rowCount <= mostLabels)
            chart.labels.push_back({cores, speedup, fmt::format("{:.2f}×", speedup)});
    }

    // The ideal line passes through the smallest machine's point, whatever the speed-ups are relative to.
    const double fewest = simulated.keys.front();
    const double most = simulated.keys.back();
    const double base = simulated.values.front();
    const double ideal = base * most / fewest;
    const auto best = std::ranges::max_element(simulated.values);
    const double bestCores = simulated.keys[std::size_t(best - simulated.values.begin())];
    const bool isWide = most > 16 * fewest && base > 0;
    chart.headline =
        fmt::format("The best speed-up is {:.2f}×, on {}", *best, formatCount(std::int64_t(bestCores), "core"));
    chart.keys = {"Cores", Unit::Count, Axis::Steps, isWide ? fewest / 1.2 : 0, most * (isWide ? 1.2 : 1.04), isWide};
    chart.keys.ticks = simulated.keys;
    chart.values = {"Speed-up", Unit::Ratio, Axis::Steps, isWide ? base / 1.5 : 0, std::max({ideal, *best, 1.0}) * 1.04,
                    isWide};
    chart.series = {{"Ideal", SeriesShape::DashedLine, Hue::Grey, SeriesMark::Solid, {fewest, most}, {base, ideal}},
                    std::move(simulated)};
    return chart;
}

} // namespace corelane
