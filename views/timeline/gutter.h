#pragma once

#include "views/timeline/frame.h"

class QPainter;

namespace corelane {

/// The names of the visible rows, each with its figure from `LanePainter::paintRows`.
void paintGutter(QPainter &painter, const TimelineFrame &frame, const std::vector<double> &shares);

/// The width at the gutter's left in which a click folds a thread's slices.
[[nodiscard]] int foldHandleWidth(const TimelineLayout &layout);
[[nodiscard]] bool canFold(const ThreadTracks &tracks);

} // namespace corelane
