#pragma once

#include "core/query/chart.h"
#include "models/base/theme.h"

class QCustomPlot;
class QFont;
class QPainter;
class QRect;
class QSize;

// Callers need not include qcustomplot.h, which is slow to compile.
namespace corelane {

/// Replaces all that `plot` shows, laid out for `size`. A number's coordinate in it is `positionOn` its scale.
void fillPlot(QCustomPlot &plot, const Chart &chart, const Theme &theme, const QFont &font, QSize size);

/// Draws in the painter's font, with shapes and real text on any device. A worker waits for the window's thread.
void paintChart(QPainter &painter, const QRect &area, const Chart &chart, const Theme &theme);

} // namespace corelane
