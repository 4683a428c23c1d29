#include "core/query/histogram.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace corelane {
namespace {

struct LengthBins {
    bool isLogarithmic = false;
    double width = 1;
    /// One more than there are bins. A length below the first, which can only be 0, counts in the first bin.
    std::vector<double> edges;

    [[nodiscard]] std::size_t count() const { return edges.size() - 1; }

    [[nodiscard]] std::size_t binOf(Time length) const
    {
        return std::size_t(std::upper_bound(edges.begin() + 1, edges.end() - 1, double(length)) - edges.begin()) - 1;
    }

    [[nodiscard]] double middleOf(std::size_t bin) const
    {
        return isLogarithmic ? std::sqrt(edges[bin] * edges[bin + 1]) : (edges[bin] + edges[bin + 1]) / 2;
    }
};

LengthBins binsBetween(Time shortest, Time longest)
{
    constexpr double wantedBins = 40;
    constexpr double widestLinearRatio = 30;
    const double positive = std::max(1.0, double(shortest));
    LengthBins bins{.isLogarithmic = double(longest) > widestLinearRatio * positive};
    if (bins.isLogarithmic) {
        const double inDecade = std::ceil(wantedBins / std::log10(double(longest) / positive));
        bins.width = 1 / inDecade;
        for (auto step = int(std::log10(positive) * inDecade);
             bins.edges.empty() || bins.edges.back() <= double(longest); ++step)
            bins.edges.push_back(std::pow(10.0, step / inDecade));
        return bins;
    }
    // Lengths that barely differ are still told apart to about a part in a thousand.
    const double wanted = std::max({1.0, double(longest - shortest) / wantedBins, double(longest) / 2000});
    const double power = std::pow(10.0, std::floor(std::log10(wanted)));
    bins.width = power * (wanted <= power ? 1 : wanted <= 2 * power ? 2 : wanted <= 5 * power ? 5 : 10);
    const auto first = std::int64_t(double(shortest) / bins.width);
    const auto last = std::int64_t(double(longest) / bins.width);
    // A few empty bins on each side keep a lone bar from filling the chart.
    const std::int64_t margin = std::max<std::int64_t>(0, (12 - (last - first)) / 2);
    for (std::int64_t step = std::max<std::int64_t>(0, first - margin); step <= last + 1 + margin; ++step)
        bins.edges.push_back(double(step) * bins.width);
    return bins;
}

struct LengthBin {
    std::vector<std::int64_t> counts;
    Time shortest = INT64_MAX;
    std::optional<Lasting> longest;
};

ChartSpot spotOfBin(const Histogram &histogram, const LengthBin &bin, double key, std::int64_t count)
{
    std::string lengths = formatDuration(bin.shortest, histogram.axis);
    if (const std::string longest = formatDuration(bin.longest->span.length(), histogram.axis); longest != lengths)
        lengths += " to " + longest;
    ChartSpot spot{.key = key,
                   .lines = {fmt::format("{} of {}", formatCount(count, histogram.noun), lengths)},
                   .evidence = Evidence{.span = bin.longest->span, .name = histogram.name}};
    if (bin.longest->thread != noThread)
        spot.evidence->threads = {bin.longest->thread};
    for (std::size_t series = 0; histogram.series.size() > 1 && series < bin.counts.size(); ++series) {
        if (bin.counts[series] > 0)
            spot.lines.push_back(fmt::format("{}: {}", histogram.series[series].name, formatCount(bin.counts[series])));
    }
    return spot;
}

} // namespace

Chart histogramChart(const Histogram &histogram)
{
    std::vector<Time> lengths;
    histogram.forEach([&](const Lasting &item) { lengths.push_back(item.span.length()); });
    if (lengths.empty())
        return {.headline = fmt::format("The range holds no {}.", histogram.noun)};
    const auto [shortest, longest] = std::ranges::minmax(lengths);
    const auto median = lengths.begin() + (std::ssize(lengths) - 1) / 2;
    std::ranges::nth_element(lengths, median);

    const LengthBins scale = binsBetween(shortest, longest);
    std::vector<LengthBin> bins(scale.count(), {.counts = std::vector<std::int64_t>(histogram.series.size())});
    histogram.forEach([&](const Lasting &item) {
        LengthBin &bin = bins[scale.binOf(item.span.length())];
        ++bin.counts[item.series];
        bin.shortest = std::min(bin.shortest, item.span.length());
        if (!bin.longest || item.span.length() > bin.longest->span.length())
            bin.longest = item;
    });

    Chart chart{.headline =
                    fmt::format("{}: median {}, longest {}", formatCount(std::ssize(lengths), histogram.noun),
                                formatDuration(*median, histogram.axis), formatDuration(longest, histogram.axis)),
                .keys = {"Length", Unit::Duration, histogram.axis, scale.edges.front(), scale.edges.back(),
                         scale.isLogarithmic},
                .values = {.title = fmt::format("Number of {}s", histogram.noun)},
                .columnWidth = scale.width,
                .series = histogram.series};
    for (std::size_t index = 0; index < bins.size(); ++index) {
        const LengthBin &bin = bins[index];
        if (!bin.longest)
            continue;
        for (std::size_t series = 0; series < bin.counts.size(); ++series)
            chart.series[series].add(scale.middleOf(index), double(bin.counts[series]));
        const std::int64_t count = std::reduce(bin.counts.begin(), bin.counts.end());
        chart.values.most = std::max(chart.values.most, double(count));
        chart.spots.push_back(spotOfBin(histogram, bin, scale.middleOf(index), count));
    }
    // The rare long ones matter most, and their bars would be too low to see.
    for (const ChartSpot &spot : chart.spots) {
        const std::vector<std::int64_t> &counts = bins[scale.binOf(spot.evidence->span->length())].counts;
        if (const std::int64_t count = std::reduce(counts.begin(), counts.end());
            count < 1000 && double(count) < chart.values.most / 50)
            chart.labels.push_back({spot.key, double(count), std::to_string(count)});
    }
    chart.dropEmptySeries();
    return chart;
}

} // namespace corelane
