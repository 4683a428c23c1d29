#pragma once

#include "views/timeline/frame.h"

namespace corelane {

/// The run, state or slice under a point of the lanes, or the thread whose name is there. It belongs to the scene
/// of the row at that point. Within a few pixels counts, so that brief items can be picked.
[[nodiscard]] Selection itemAt(const TimelineFrame &frame, const QPoint &point);

/// Rich text about what is at the point; may be empty.
[[nodiscard]] QString tooltipAt(const TimelineFrame &frame, const QPoint &point);

} // namespace corelane
