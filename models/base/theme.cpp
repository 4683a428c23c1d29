#include "models/base/theme.h"

#include "core/trace/schedule.h"

#include <xxhash.h>

#include <array>
#include <cmath>
#include <numeric>

namespace corelane {

Theme Theme::light()
{
    return {false,           QColor(0xffffff), QColor(0xf3f4f6), QColor(0x1b1e23), QColor(0x5b6470), QColor(0xe2e5e9),
            QColor(0x0072b2)};
}

Theme Theme::dark()
{
    return {true,
            QColor(0x1b1e23),
            QColor(0x252930),
            QColor(0xe8eaed),
            QColor(0x9aa4b2),
            QColor(0x343a43),
            QColor(0x56b4e9)};
}

QColor Theme::faded(const QColor &colour, double strength) const
{
    const auto mix = [&](int front, int back) { return int(std::lround(std::lerp(back, front, strength))); };
    return {mix(colour.red(), background.red()), mix(colour.green(), background.green()),
            mix(colour.blue(), background.blue())};
}

QColor identityColour(std::size_t index)
{
    constexpr std::array<QRgb, 7> okabeIto{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xf0e442};
    return okabeIto.at(index % okabeIto.size());
}

QColor colourOfName(std::string_view name)
{
    return identityColour(XXH3_64bits(name.data(), name.size()));
}

QColor labelColourOn(const QColor &fill)
{
    const auto linear = [](double value) {
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    const double luminance =
        0.2126 * linear(fill.redF()) + 0.7152 * linear(fill.greenF()) + 0.0722 * linear(fill.blueF());
    // WCAG's contrast ratios with black and with white are equal here, at 4.58.
    return luminance > 0.179 ? Qt::black : Qt::white;
}

std::vector<std::uint32_t> threadRanks(const Trace &trace)
{
    std::vector<std::pair<Time, std::int64_t>> work(trace.threads.size());
    for (std::size_t thread = 0; thread < work.size(); ++thread)
        work[thread].second = trace.threads[thread].totals.value_or(ThreadTotals()).instructions;
    if (trace.recorded) {
        for (const CoreLane &core : trace.recorded->cores) {
            for (const Run &run : core.runs)
                work[run.thread].first += run.span.length();
        }
    }
    std::vector<ThreadIndex> busiestFirst(work.size());
    std::iota(busiestFirst.begin(), busiestFirst.end(), 0);
    std::ranges::stable_sort(busiestFirst, std::greater(), [&](ThreadIndex thread) { return work[thread]; });
    std::vector<std::uint32_t> ranks(work.size());
    for (std::uint32_t rank = 0; rank < ranks.size(); ++rank)
        ranks[busiestFirst[rank]] = rank;
    return ranks;
}

} // namespace corelane
