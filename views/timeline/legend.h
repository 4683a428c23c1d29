#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// The marks that the frame's rows can show, and the schedule's name.
void paintLegend(QPainter &painter, const TimelineFrame &frame);

} // namespace corelane
