#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// The one painter of the timeline, for the screen, PNG, SVG and PDF. It expects the theme's background under it.
void paintTimeline(QPainter &painter, const TimelineFrame &frame);

} // namespace corelane
