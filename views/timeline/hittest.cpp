#include "views/timeline/hittest.h"

#include "models/base/qtext.h"

namespace corelane {
namespace {

TrackPoint pointIn(const TimelineFrame &frame, const TimelineRow &row, const QPoint &point)
{
    constexpr double reachPixels = 2.5;
    const TimeScale scale = frame.scaleOf(*row.scene);
    return {*row.scene,
            row.line,
            scale.timeAt(point.x() + 0.5),
            std::max<Time>(nearestTime(scale.lengthOf(1)), 1),
            nearestTime(scale.lengthOf(reachPixels)),
            double(point.y() - frame.layout.rectOf(row).top()) / row.height};
}

ItemDetails detailsAt(const TimelineFrame &frame, const TimelineRow &row, const QPoint &point)
{
    if (frame.layout.filterButtonOf(row).contains(point))
        return {"Only " + row.node->label, {{"Limits the findings, tables and lanes to its threads"}}};
    if (point.x() < frame.layout.lanes.left() || !row.track().isPrepared())
        return {row.node->label};
    const Selection item = itemAt(frame, point);
    return item.isItem() ? makeTrack(item.track)->describe(row.scene->query, item)
                         : row.track().describePoint(pointIn(frame, row, point));
}

} // namespace

Selection itemAt(const TimelineFrame &frame, const QPoint &point)
{
    const TimelineRow *row = frame.layout.rowAt(point.y());
    if (!row)
        return {};
    if (point.x() < frame.layout.lanes.left())
        return {.threads = row->node->threads};
    return row->track().isPrepared() ? row->track().itemAt(pointIn(frame, *row, point)) : Selection();
}

QString tooltipAt(const TimelineFrame &frame, const QPoint &point)
{
    const TimelineRow *row = frame.layout.rowAt(point.y());
    const ItemDetails item = row ? detailsAt(frame, *row, point) : ItemDetails();
    if (item.title.empty() && item.details.empty())
        return {};
    QString html = "<qt><b>" + toHtml(item.title) + "</b><table>";
    for (const Detail &detail : item.details)
        html += "<tr><td style='white-space:pre'>" + toHtml(detail.label) + "  </td><td style='white-space:pre'>"
            + toHtml(detail.text) + "</td></tr>";
    return html + "</table></qt>";
}

} // namespace corelane
