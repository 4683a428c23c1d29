#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// What its entries need within the width of `frame.layout.legend`. It depends on the rows, but not on their places.
[[nodiscard]] int legendHeight(const TimelineFrame &frame, const QFontMetrics &font);
/// The marks that the frame's rows can show, and the schedule's name.
void paintLegend(QPainter &painter, const TimelineFrame &frame);

} // namespace corelane
