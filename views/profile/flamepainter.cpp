#include "views/profile/flamepainter.h"

#include "models/base/qtext.h"

#include <QPainter>

namespace corelane {
namespace {

constexpr double narrowestBox = 2;
constexpr int narrowestLabel = 28;
constexpr int labelIndent = 4;

QString flameLabel(const CallTree &tree, std::uint32_t node, int pixels, const QFontMetrics &metrics)
{
    const CallValue total = tree.nodes[node].total;
    // No letter is narrower than 2 pixels, and a C++ name can run to kilobytes.
    QString name = toQString(tree.functionOf(node).name);
    if (name.size() > pixels)
        name.remove(pixels / 2, name.size() - pixels);
    const QString figure = toQString(tree.isComparison ? formatChange(total)
                                         : node == 0   ? formatAmount(total.a, tree.unit)
                                                       : formatShare(tree.shareOf(total)));
    QString whole = name + "  (" + figure + ')';
    if (metrics.horizontalAdvance(whole) <= pixels)
        return whole;
    // The sign says what the colour says, for those who cannot tell the colours apart.
    const QString sign = !tree.isComparison || total.a == total.b ? "" : total.b > total.a ? "+ " : "− ";
    if (metrics.horizontalAdvance(sign + name) <= pixels)
        return sign + name;
    // Namespaces go first, as neighbours tend to share them.
    const qsizetype scope = name.section('<', 0, 0).section('(', 0, 0).lastIndexOf("::");
    const bool hasRoomForBothEnds = scope < 0 && pixels > 12 * metrics.averageCharWidth();
    const QString brief = metrics.elidedText(sign + name.mid(scope < 0 ? 0 : scope + 2),
                                             hasRoomForBothEnds ? Qt::ElideMiddle : Qt::ElideRight, pixels);
    return brief.size() > 1 ? brief : QString();
}

} // namespace

std::vector<FlameBox> layOutFlames(const CallTree &tree, std::uint32_t zoom, int width, int rows)
{
    std::vector<FlameBox> boxes;
    if (tree.nodes.front().total == CallValue())
        return boxes;
    for (std::uint32_t node = zoom; boxes.empty() || boxes.back().node != 0; node = tree.nodes[node].parent)
        boxes.push_back({.node = node, .right = double(width)});
    std::ranges::reverse(boxes);
    for (std::size_t row = 0; row < boxes.size(); ++row)
        boxes[row].row = int(row);

    const double scale = width / tree.nodes[zoom].total.weight();
    for (std::size_t next = boxes.size() - 1; next < boxes.size() && boxes[next].row + 1 < rows; ++next) {
        const FlameBox parent = boxes[next];
        const CallNode &node = tree.nodes[parent.node];
        const std::uint32_t end = parent.merged > 0 ? 0 : node.firstChild + node.childCount;
        double left = parent.left;
        for (std::uint32_t child = node.firstChild; child < end; ++child) {
            const double size = scale * tree.nodes[child].total.weight();
            if (size >= narrowestBox) {
                boxes.push_back({child, parent.row + 1, left, left + size});
                left += size;
                continue;
            }
            if (const double right = parent.right - scale * node.self.weight(); right - left >= 1)
                boxes.push_back({child, parent.row + 1, left, right, end - child});
            break;
        }
    }
    return boxes;
}

int flameRowHeight(const QFontMetrics &metrics)
{
    return metrics.height() + 4;
}

QColor FlamePainter::fillOf(const FlameBox &box) const
{
    const CallNode &node = tree.nodes[box.node];
    const bool isSearching = !search.matches.empty();
    if (box.merged > 0 || (isSearching && !search.matches[node.function]))
        return theme.faded(theme.mark, isSearching ? 0.14 : 0.3);
    // A node's ancestors are numbered before it, and its descendants after.
    const double strength = box.node < zoom ? 0.45 : 1;
    if (tree.isComparison) {
        const double change = double(node.total.b - node.total.a) / double(std::max(node.total.a, node.total.b));
        Theme unchanged = theme;
        unchanged.background = theme.faded(theme.mark, 0.25);
        return unchanged.faded(identityColour(change > 0 ? 1 : 0), strength * std::sqrt(std::abs(change)));
    }
    if (box.node == 0)
        return theme.faded(theme.mark, 0.3);
    return theme.faded(colourOfName(tree.functionOf(box.node).name), strength * (isSearching ? 1 : 0.62));
}

void FlamePainter::paint(QPainter &painter, const QRect &area, std::span<const FlameBox> boxes, int firstRow) const
{
    const QFontMetrics metrics = painter.fontMetrics();
    const int height = flameRowHeight(metrics);
    const double ratio = painter.device()->devicePixelRatioF();
    const auto snapped = [ratio](double position) { return std::round(position * ratio) / ratio; };
    for (auto box = std::ranges::lower_bound(boxes, firstRow, {}, &FlameBox::row); box != boxes.end(); ++box) {
        const int top = area.top() + (box->row - firstRow) * height;
        if (top > area.bottom())
            break;
        QRectF place(QPointF(snapped(area.left() + box->left), snapped(top)),
                     QPointF(snapped(area.left() + box->right), snapped(top + height) - 1 / ratio));
        place.setWidth(std::max(1 / ratio, place.width() - 1 / ratio));
        const QColor fill = fillOf(*box);
        painter.fillRect(place, fill);
        const bool isMatch =
            box->merged == 0 && !search.matches.empty() && search.matches[tree.nodes[box->node].function];
        if (isMatch)
            painter.fillRect(place.adjusted(0, place.height() - 2, 0, 0), theme.text);
        if (place.width() < narrowestLabel)
            continue;
        const int room = int(place.width()) - labelIndent - 1;
        const QString label = box->merged > 0
            ? metrics.elidedText(toQString(formatCount(box->merged, "narrow frame")), Qt::ElideRight, room)
            : flameLabel(tree, box->node, room, metrics);
        painter.setPen(labelColourOn(fill));
        painter.drawText(QPointF(place.left() + labelIndent, top + 1 + metrics.ascent()), label);
    }
}

std::string flameLegend(const CallTree &tree)
{
    const std::string order =
        tree.direction == CallDirection::TopDown ? "callees below their callers" : "leaves on top, their callers below";
    if (tree.isComparison)
        return "Width: " + tree.unit + " of A and B together; " + order + ". Orange (+) grew in B, blue (−) shrank.";
    return "Width: " + (tree.unit == "nanoseconds" ? "time" : tree.unit) + "; " + order + ", the largest first.";
}

} // namespace corelane
