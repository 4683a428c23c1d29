#include "views/timeline/gutter.h"

#include "models/base/qtext.h"

#include <QPainter>

namespace corelane {
namespace {

void paintFoldHandle(QPainter &painter, const TimelineFrame &frame, const QPointF &centre, bool isFolded)
{
    const double size = frame.layout.scaled(4);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.rotate(isFolded ? -90 : 0);
    painter.setPen(Qt::NoPen);
    painter.setBrush(frame.theme.mark);
    painter.drawPolygon(QPolygonF({{-size, -size / 2}, {size, -size / 2}, {0, size * 0.7}}));
    painter.restore();
}

/// The name says more than the tid or pid after it, so that goes first.
QString fittedName(const QFontMetrics &font, const TrackNode &node, int width)
{
    QString text = toQString(node.label);
    const bool endsInId = node.id.kind == TrackKind::Thread || node.role == LaneGroup::Role::Process;
    if (endsInId && font.horizontalAdvance(text) > width && text.contains(' '))
        text.truncate(text.lastIndexOf(' '));
    // In a name such as com.example.app it is the end that differs.
    return font.elidedText(text, endsInId && text.count('.') > 1 ? Qt::ElideLeft : Qt::ElideMiddle, width);
}

} // namespace

void paintRowLabel(QPainter &painter, const TimelineFrame &frame, const TimelineRow &row, const std::string &figure)
{
    const TimelineLayout &layout = frame.layout;
    const TrackNode &node = *row.node;
    const QFontMetrics font = painter.fontMetrics();
    const QRect lane = layout.rectOf(row);
    // Lanes too low for text have a name at every second, fourth or eighth.
    const std::size_t every = std::bit_ceil(std::size_t((font.ascent() + row.height) / (row.height + 1)));
    if ((figure.empty() && (row.line > 0 || node.label.empty())) || node.id.index % every != 0)
        return;
    QRect box(layout.gutter.left(), lane.top(), layout.gutter.width() - 8, lane.height());
    const bool isThread = node.id.kind == TrackKind::Thread;
    if (isThread && row.scene->isSelected(node.id.index))
        painter.fillRect(box.adjusted(0, 0, 8, 0), frame.theme.faded(frame.theme.accent, 0.16));
    else if (node.id.kind == TrackKind::Group || node.id.kind == TrackKind::Heading)
        painter.fillRect(box.adjusted(0, 0, 8, 0),
                         node.id.kind == TrackKind::Group ? frame.theme.panel : frame.theme.grid);
    box.setLeft(layout.labelLeft(row));
    if (node.canFold() && every == 1 && row.line == 0)
        paintFoldHandle(painter, frame, {box.left() - layout.scaled(8) * 1.0, QRectF(box).center().y()}, row.isFolded);
    if (isThread && row.scene->hasStates(node.id.index)) {
        const int side = layout.scaled(9);
        painter.fillRect(QRect(box.left(), box.top() + (box.height() - side + 1) / 2, side, side),
                         QColor(row.scene->threadColours[node.id.index]));
        box.setLeft(box.left() + side + layout.scaled(5));
    }
    const int baseline = box.top() + (box.height() + font.capHeight() + 1) / 2;
    const QString number = font.elidedText(toQString(figure), Qt::ElideRight, box.width() / 2);
    const int numberWidth = font.horizontalAdvance(number);
    painter.setPen(frame.theme.text);
    if (row.line == 0)
        painter.drawText(box.left(), baseline, fittedName(font, node, box.width() - numberWidth - 5));
    painter.setPen(frame.theme.mark);
    painter.drawText(box.right() + 1 - numberWidth, baseline, number);
}

} // namespace corelane
