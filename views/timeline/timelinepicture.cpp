#include "views/timeline/timelinepicture.h"

#include "core/base/text.h"
#include "core/query/tablekind.h"
#include "models/timeline/viewport.h"
#include "views/export/picture.h"
#include "views/timeline/timelinepainter.h"

#include <QPainter>

namespace corelane {
namespace {

/// Beyond this a picture is of no use on a page; `--height` or `--tid` gets the rest.
constexpr int tallestByDefault = 2400;

Drawing prepareTimeline(const PictureRequest &request, const Job &job)
{
    const auto scenes = std::make_shared<const std::vector<Scene>>(
        buildScenes({request.query, request.against, request.timeline}, {}, job));
    const Span extent = drawnExtent(request.query, request.against, request.timeline);
    const Span asked = request.zoom.value_or(request.query.range.value_or(extent)).clippedTo(extent);
    Drawing drawing;
    drawing.paint = [scenes, options = request.timeline, theme = request.theme,
                     range = request.zoom ? request.query.range : std::nullopt,
                     view = asked.empty() ? extent : asked](QPainter &painter, const QRect &area) {
        const TimelineLayout layout(*scenes, options, area, painter.fontMetrics(), false);
        paintTimeline(painter, {*scenes, layout, options, theme, view, range});
        if (const std::size_t left = layout.rows.size() - layout.visibleRows().size(); left > 0) {
            painter.setPen(theme.text);
            painter.drawText(
                QRect(area.left(), layout.ruler.top() - 18, area.width(), 18), Qt::AlignRight,
                QString::fromStdString(formatCount(std::int64_t(left), "more row") + " below the picture's edge"));
        }
    };
    drawing.preferredHeight = std::min(
        TimelineLayout::preferredHeight(*scenes, request.timeline, request.drawingWidth(), QFontMetrics(drawingFont())),
        tallestByDefault);
    for (const Scene &scene : *scenes) {
        const std::string caveat = scheduleCaveat(scene.query);
        if (!caveat.empty() && std::ranges::find(drawing.notes, caveat) == drawing.notes.end())
            drawing.notes.push_back(caveat);
    }
    return drawing;
}

const Registered<PictureKind> timelineKind({"timeline", "Timeline", 10, whyNoTimeline, prepareTimeline,
                                            PictureKind::Follows::Timeline});

} // namespace

std::string whyNoTimeline(const Query &query)
{
    const Slices *slices = slicesOnAxis(query);
    return slices && !(slices->names.empty() && slices->counters.empty()) ? "" : whyNoSchedule(query);
}

std::string scheduleCaveat(const Query &query)
{
    if (!whyNoSchedule(query).empty())
        return whyNoSchedule(query);
    if (query.schedule->kind == ScheduleKind::Simulated)
        return "Simulated: it replays the recorded blocking times, and does not model locks.";
    if (query.schedule->switchesInferred)
        return "Recorded under the tracer, which slows threads and adds switches; the switches are inferred.";
    return {};
}

} // namespace corelane
