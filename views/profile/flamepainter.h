#pragma once

#include "core/analysis/profile/calltree.h"
#include "models/base/theme.h"

#include <QRect>

class QFontMetrics;
class QPainter;

namespace corelane {

struct FlameBox {
    std::uint32_t node = 0;
    /// From 0, the root's, at the top.
    int row = 0;
    double left = 0;
    double right = 0;
    /// If not 0, the box stands for `node` and the siblings after it, this many in all, each too narrow to draw.
    std::uint32_t merged = 0;
};

/// The boxes of the first `rows` rows, by row and then from the left, with `zoom` and its ancestors at full width.
/// The time and the number of boxes follow `width` and `rows`, not the size of the tree.
[[nodiscard]] std::vector<FlameBox> layOutFlames(const CallTree &tree, std::uint32_t zoom, int width, int rows);

[[nodiscard]] int flameRowHeight(const QFontMetrics &metrics);

/// Draws a layout for the screen and for exports alike.
struct FlamePainter {
    const CallTree &tree;
    const CallSearch &search;
    const Theme &theme;
    /// Its ancestors are drawn paler, since they are wider than they look.
    std::uint32_t zoom = 0;

    /// Draws the rows from `firstRow` that begin in `area`.
    void paint(QPainter &painter, const QRect &area, std::span<const FlameBox> boxes, int firstRow) const;
    [[nodiscard]] QColor fillOf(const FlameBox &box) const;
};

/// What width and colour mean, in one line.
[[nodiscard]] std::string flameLegend(const CallTree &tree);

} // namespace corelane
