#pragma once

#include "core/query/chart.h"

#include <QFontMetrics>

namespace corelane {

/// Where a number lies along an axis. Logarithmic axes are drawn as linear ones of the exponent, so that a
/// histogram's bars have equal widths.
[[nodiscard]] double positionOn(const ChartScale &scale, double number);

/// The title with the unit that the ticks count, such as "Time (ms)".
[[nodiscard]] QString titleOf(const ChartScale &scale);

struct ScaleTick {
    double position = 0;
    QString label;
};

/// As many ticks as fit along `pixels`.
[[nodiscard]] std::vector<ScaleTick> ticksOf(const ChartScale &scale, Qt::Orientation orientation, int pixels,
                                             const QFontMetrics &metrics);

} // namespace corelane
