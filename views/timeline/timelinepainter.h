#pragma once

#include "views/timeline/frame.h"

#include <QImage>

class QPainter;

namespace corelane {

/// The one painter of the timeline, for the screen, PNG, SVG and PDF. It expects the theme's background under it.
/// `pixels` is storage that lasts from frame to frame.
void paintTimeline(QPainter &painter, const TimelineFrame &frame, QImage &pixels);

} // namespace corelane
