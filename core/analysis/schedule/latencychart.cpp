#include "core/analysis/schedule/charts.h"
#include "core/analysis/schedule/latency.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <utility>

namespace corelane {

Chart latencyChart(const ChartRequest &request, const Job &job)
{
    const Query &query = request.query;
    const std::vector<WakeWait> waits = wakeWaits(query, job);
    if (waits.empty())
        return {.headline = "No thread was woken in this range."};
    std::vector<LatencySummary> threads;
    for (auto first = waits.begin(); first != waits.end(); job.checkStop()) {
        const auto last = std::ranges::upper_bound(first, waits.end(), first->thread, {}, &WakeWait::thread);
        threads.push_back(summarizeWaits({std::exchange(first, last), last}));
    }
    std::ranges::stable_sort(threads, std::greater(),
                             [](const LatencySummary &one) { return one.worst.span.length(); });

    const auto text = [&](Time length) { return formatDuration(length, query.axis()); };
    const LatencySummary all = summarizeWaits(waits);
    Chart chart{.headline = fmt::format("{}: median {}, 99% within {}, worst {}", formatCount(all.wakes, "wake"),
                                        text(all.median), text(all.p99), text(all.worst.span.length())),
                .isHorizontal = true,
                .series = {{"Median", SeriesShape::Discs, Hue::Accent},
                           {"90% within", SeriesShape::Squares, Hue::Green, SeriesMark::Pale},
                           {"99% within", SeriesShape::Triangles, Hue::Orange, SeriesMark::Pale},
                           {"Worst", SeriesShape::Diamonds, Hue::Vermilion}}};
    if (threads.size() > request.rows) {
        chart.headline += fmt::format("; the {} worst of {}", request.rows, formatCount(std::ssize(threads), "thread"));
        threads.resize(request.rows);
    }
    std::vector<std::string> names;
    Time shortest = std::max<Time>(1, all.worst.span.length());
    for (const LatencySummary &thread : threads) {
        const auto key = double(names.size());
        names.push_back(labelOf(query.trace->threads[thread.worst.thread]));
        ChartSpot spot{.key = key,
                       .lines = {names.back(), formatCount(thread.wakes, "wake")},
                       .evidence = evidenceOf(thread.worst)};
        auto series = chart.series.begin();
        for (const Time length : {thread.median, thread.p90, thread.p99, thread.worst.span.length()}) {
            series->add(key, double(length));
            spot.lines.push_back(series->name + ": " + text(length));
            shortest = length > 0 ? std::min(shortest, length) : shortest;
            ++series;
        }
        chart.labels.push_back({key, double(thread.worst.span.length()), text(thread.worst.span.length())});
        chart.spots.push_back(std::move(spot));
    }
    chart.keys = ChartScale::ofCategories({}, std::move(names));
    chart.values = {"From a wake to the next run",
                    Unit::Duration,
                    query.axis(),
                    double(shortest) / 2,
                    std::max(double(all.worst.span.length()), 5.0 * double(shortest)),
                    true};
    return chart;
}

} // namespace corelane
