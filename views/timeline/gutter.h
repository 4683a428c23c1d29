#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// The row's name, left of the lanes, with the figure that its track gave.
void paintRowLabel(QPainter &painter, const TimelineFrame &frame, const TimelineRow &row, const std::string &figure);

} // namespace corelane
