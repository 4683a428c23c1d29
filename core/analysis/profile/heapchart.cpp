#include "core/analysis/profile/heapchart.h"

#include "core/base/text.h"
#include "core/trace/heapprofile.h"
#include "core/trace/profile.h"

#include <fmt/format.h>

namespace corelane {
namespace {

/// One pass over 8-byte words makes 12.5 accesses to 100 bytes.
constexpr double coldDensity = 20;
constexpr double millisecond = 1e6;

struct HeapPoint {
    std::size_t context = 0;
    double bytes = 0;
    /// The mean, in nanoseconds.
    double lifetime = 0;
    /// Accesses to 100 bytes.
    double density = 0;
};

std::vector<HeapPoint> heapPoints(const HeapProfile &heap)
{
    std::vector<HeapPoint> points;
    for (const HeapContext &context : heap.contexts) {
        const auto field = [&](HeapField which) { return double(context.info[which]); };
        points.push_back({points.size(), field(HeapField::TotalSize),
                          millisecond * field(HeapField::TotalLifetime) / std::max(1.0, field(HeapField::AllocCount)),
                          100 * field(HeapField::TotalAccessCount) / std::max(1.0, field(HeapField::TotalSize))});
    }
    std::ranges::stable_sort(points, std::greater(), &HeapPoint::bytes);
    return points;
}

std::int64_t wholeOf(double number)
{
    return std::int64_t(std::min(number, 9e18));
}

ChartSpot heapSpot(const Trace &trace, const HeapPoint &point)
{
    constexpr std::size_t mostFrames = 3;
    const Profile &profile = *trace.defaultProfile();
    ChartSpot spot{.evidence = Evidence(), .item = point.context};
    for (const std::uint32_t location : profile.stacks[point.context]) {
        for (const Frame &frame : profile.locations[location].frames) {
            const std::string &name = profile.functions[frame.function].name;
            if (spot.lines.empty())
                spot.evidence->name = name;
            if (spot.lines.size() < mostFrames)
                spot.lines.push_back(spot.lines.empty() ? name : "called by " + name);
        }
    }
    const auto allocations = double(trace.heap->contexts[point.context].info[HeapField::AllocCount]);
    spot.lines.push_back(
        fmt::format("{} in {}", formatBytes(wholeOf(point.bytes)), formatCount(wholeOf(allocations), "allocation")));
    spot.lines.push_back("Mean lifetime: "
                         + (point.lifetime < millisecond ? "under 1 ms" : formatNanoseconds(wholeOf(point.lifetime))));
    spot.lines.push_back(fmt::format("Accesses per 100 bytes: {:.{}f}", point.density, point.density < 10 ? 2 : 0));
    return spot;
}

} // namespace

Chart heapChart(const ChartRequest &request, const Job &job)
{
    const Trace &trace = *request.query.trace;
    const std::vector<HeapPoint> points = heapPoints(*trace.heap);
    if (points.empty())
        return {.headline = "The profile holds no allocation."};
    job.checkStop();

    constexpr double shortest = millisecond / 2;
    constexpr double sparsest = 0.1;
    const double longest = std::max(2 * millisecond, std::ranges::max(points, {}, &HeapPoint::lifetime).lifetime);
    const double densest = std::max(100.0, std::ranges::max(points, {}, &HeapPoint::density).density);
    const double longLived = longest / 2;
    Chart chart{
        .keys = {"Mean lifetime", Unit::Duration, Axis::Nanoseconds, shortest / 1.4, longest * 2, true, {}, shortest},
        .values =
            {"Accesses per 100 bytes", Unit::Ratio, Axis::Nanoseconds, sparsest / 4, densest * 4, true, {}, sparsest},
        .series = {{"Other contexts", SeriesShape::Discs, Hue::Orange, SeriesMark::Pale},
                   {"Cold, long-lived", SeriesShape::Discs, Hue::Accent, SeriesMark::Pale},
                   {"Border of cold", SeriesShape::DashedLine, Hue::Grey}},
        .notes = {fmt::format("A disc is an allocation context, sized by its bytes. Cold and long-lived means under {} "
                              "accesses per 100 bytes over at least half the longest mean lifetime.",
                              coldDensity)}};
    chart.series.back().keys = {longLived, longLived * 1.0001, chart.keys.most};
    chart.series.back().values = {chart.values.least, coldDensity, coldDensity};

    constexpr std::size_t mostDiscs = 2000;
    double bytes = 0;
    double coldBytes = 0;
    std::int64_t coldContexts = 0;
    for (const HeapPoint &point : points) {
        const bool isCold = point.lifetime >= longLived && point.density < coldDensity;
        bytes += point.bytes;
        coldBytes += isCold ? point.bytes : 0;
        coldContexts += std::int64_t(isCold);
        if (chart.spots.size() == mostDiscs)
            continue;
        ChartSpot &spot = chart.spots.emplace_back(heapSpot(trace, point));
        spot.key = std::max(point.lifetime, shortest);
        spot.value = std::max(point.density, sparsest);
        ChartSeries &series = chart.series[std::size_t(isCold)];
        series.add(spot.key, *spot.value);
        series.weights.push_back(point.bytes / std::max(1.0, points.front().bytes));
    }
    chart.headline = fmt::format("{} of {} ({}) is cold and long-lived, in {} of {}", formatBytes(wholeOf(coldBytes)),
                                 formatBytes(wholeOf(bytes)), formatShare(coldBytes / std::max(1.0, bytes)),
                                 formatCount(coldContexts), formatCount(std::ssize(points), "context"));
    if (coldContexts == 0)
        chart.headline = fmt::format("None of the {} is cold and long-lived", formatBytes(wholeOf(bytes)));
    if (points.size() > mostDiscs)
        chart.notes.push_back(fmt::format("Only the {} largest contexts are drawn.", formatCount(mostDiscs)));
    chart.dropEmptySeries();
    return chart;
}

} // namespace corelane
