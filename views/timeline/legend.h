#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// What its entries need within the width of `frame.layout.legend`.
[[nodiscard]] int legendHeight(const TimelineFrame &frame, const QFontMetrics &font);
/// The marks that the frame's tracks can show, and the schedule's name.
void paintLegend(QPainter &painter, const TimelineFrame &frame);

} // namespace corelane
