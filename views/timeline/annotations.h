#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// What lies over the lanes: the range, marks, the critical path, and the selection with its arrows.
void paintAnnotations(QPainter &painter, const TimelineFrame &frame);

/// Frames a run, state or slice of the first scene in each row that shows it.
void paintOutline(QPainter &painter, const TimelineFrame &frame, const Selection &item, double lineWidth);

} // namespace corelane
