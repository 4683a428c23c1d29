#include "views/charts/ticks.h"

#include "models/base/qtext.h"

#include <QLocale>

#include <bit>
#include <cmath>

namespace corelane {
namespace {

struct TickUnit {
    double size = 1;
    QString name;
};

bool measuresTime(const ChartScale &scale)
{
    return scale.unit == Unit::Duration || scale.unit == Unit::Instant;
}

TickUnit tickUnitAt(const ChartScale &scale, double number)
{
    if (!measuresTime(scale))
        return {scale.unit == Unit::Share ? 0.01 : 1, {}};
    constexpr std::array times{"ns", "µs", "ms", "s"};
    constexpr std::array steps{"steps", "thousand steps", "million steps", "billion steps"};
    const int thousands = std::min(3, int(std::log10(std::max(1.0, number)) / 3 + 1e-9));
    return {std::pow(1000.0, thousands), (scale.axis == Axis::Steps ? steps : times).at(std::size_t(thousands))};
}

/// Shows as many decimals as `step` needs.
QString tickNumber(double number, double step)
{
    return QLocale(QLocale::English).toString(number, 'f', std::max(0, int(std::ceil(-std::log10(step) - 1e-9))));
}

double roundStepFrom(double least)
{
    const double power = std::pow(10.0, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power >= least)
            return factor * power;
    }
    return 10 * power;
}

std::vector<ScaleTick> linearTicks(const ChartScale &scale, int room)
{
    const bool isWhole = scale.unit != Unit::Share && scale.unit != Unit::Ratio;
    const double step = roundStepFrom(std::max((scale.most - scale.least) / room, isWhole ? 1 : 1e-9));
    const double unit = tickUnitAt(scale, scale.most).size;
    const double first = std::ceil(scale.least / step);
    std::vector<ScaleTick> ticks;
    for (int index = 0; index <= room && (first + index) * step <= scale.most + step / 1000; ++index) {
        const double number = (first + index) * step;
        ticks.push_back({number, tickNumber(number / unit, step / unit) + (scale.unit == Unit::Share ? "%" : "")});
    }
    return ticks;
}

std::vector<ScaleTick> logarithmicTicks(const ChartScale &scale, int room)
{
    const double from = positionOn(scale, scale.least);
    const double to = positionOn(scale, scale.most);
    const std::vector<int> factors = (to - from) * 3.4 <= room ? std::vector{1, 2, 5} : std::vector{1};
    const int stride = std::max(1, int(std::ceil((to - from) / room)));
    std::vector<ScaleTick> ticks;
    if (scale.nearZero)
        ticks.push_back({positionOn(scale, *scale.nearZero), "≈0"});
    const double first = scale.nearZero ? *scale.nearZero * std::pow(1.9, stride * stride) : scale.least;
    for (auto exponent = int(std::floor(from)); exponent <= to; exponent += stride) {
        for (const int factor : factors) {
            const double number = factor * std::pow(10.0, exponent);
            if (number < first || number > scale.most)
                continue;
            const bool hasUnit = measuresTime(scale) && scale.axis == Axis::Nanoseconds;
            const TickUnit unit = hasUnit ? tickUnitAt(scale, number) : TickUnit();
            const QString label = tickNumber(number / unit.size, number / unit.size);
            ticks.push_back({std::log10(number), hasUnit ? label + ' ' + unit.name : label});
        }
    }
    return ticks;
}

std::vector<ScaleTick> givenTicks(const ChartScale &scale, int room)
{
    const double leastGap = (positionOn(scale, scale.most) - positionOn(scale, scale.least)) / room;
    std::vector<ScaleTick> ticks;
    for (const double number : scale.ticks) {
        if (ticks.empty() || positionOn(scale, number) - ticks.back().position >= leastGap)
            ticks.push_back({positionOn(scale, number), tickNumber(number, 1)});
    }
    return ticks;
}

std::vector<ScaleTick> categoryTicks(const ChartScale &scale, int room, const QFontMetrics &metrics)
{
    const std::size_t stride = std::bit_ceil((scale.categories.size() + std::size_t(room) - 1) / std::size_t(room));
    std::vector<ScaleTick> ticks;
    for (std::size_t key = 0; key < scale.categories.size(); key += stride)
        ticks.push_back(
            {double(key),
             metrics.elidedText(toQString(scale.categories[key]), Qt::ElideMiddle, 32 * metrics.averageCharWidth())});
    return ticks;
}

} // namespace

double positionOn(const ChartScale &scale, double number)
{
    return scale.isLogarithmic ? std::log10(std::max(number, scale.least)) : number;
}

QString titleOf(const ChartScale &scale)
{
    QStringList details;
    if (measuresTime(scale) && !scale.isLogarithmic)
        details << tickUnitAt(scale, scale.most).name;
    else if (measuresTime(scale) && scale.axis == Axis::Steps)
        details << "steps";
    if (scale.isLogarithmic)
        details << "log scale";
    return toQString(scale.title) + (details.isEmpty() ? "" : " (" + details.join(", ") + ')');
}

std::vector<ScaleTick> ticksOf(const ChartScale &scale, Qt::Orientation orientation, int pixels,
                               const QFontMetrics &metrics)
{
    const bool isAlongBottom = orientation == Qt::Horizontal;
    const auto roomFor = [&](int pitch) { return std::max(2, pixels / std::max(1, pitch)); };
    if (!scale.categories.empty()) {
        const int width = metrics.horizontalAdvance(toQString(scale.categories.back()) + "00");
        return categoryTicks(scale, roomFor(isAlongBottom ? width : metrics.ascent()), metrics);
    }
    if (!scale.ticks.empty())
        return givenTicks(scale, roomFor(metrics.horizontalAdvance("00000")));
    const int room = std::min(14, roomFor(isAlongBottom ? 13 * metrics.averageCharWidth() : 3 * metrics.height() / 2));
    return scale.isLogarithmic ? logarithmicTicks(scale, room) : linearTicks(scale, room);
}

} // namespace corelane
