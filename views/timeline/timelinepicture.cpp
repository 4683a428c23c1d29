#include "views/timeline/timelinepicture.h"

#include "core/analysis/schedule/account.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"
#include "models/timeline/viewport.h"
#include "views/export/picture.h"
#include "views/timeline/timelinepainter.h"

#include <QPainter>

namespace corelane {
namespace {

int heightFor(const std::vector<Scene> &scenes, const PictureRequest &request)
{
    return TimelineLayout(scenes, request.timeline, {0, 0, request.drawingWidth(), request.tallest},
                          QFontMetrics(drawingFont()), false)
        .preferredHeight();
}

/// A picture cannot scroll, so one that would be too tall folds its threads, and then its processes.
std::vector<Scene> scenesThatFit(const PictureRequest &request, std::vector<std::string> &notes, const Job &job)
{
    constexpr int frameHeight = 100;
    const int room = request.height > 0 ? request.height - frameHeight : request.tallest;
    SceneRequest wanted{request.query, request.against, request.timeline};
    std::vector<Scene> scenes = buildScenes(wanted, {}, job);
    const std::size_t allRows = scenes.front().rows.size();
    for (const TrackKind kind : {TrackKind::Thread, TrackKind::Slices, TrackKind::Group}) {
        if (heightFor(scenes, request) <= room)
            break;
        for (const SceneRow &row : scenes.front().rows) {
            if (row.node->id.kind == kind)
                wanted.options.folds[row.node->id] = true;
        }
        wanted.options.foldsThreads = true;
        scenes = buildScenes(wanted, scenes, job);
    }
    if (scenes.front().rows.size() < allRows)
        notes.emplace_back(
            "Lanes are folded to fit. `corelane export timeline` with --height, --pid or --tid shows more.");
    return scenes;
}

Drawing prepareTimeline(const PictureRequest &request, const Job &job)
{
    Drawing drawing;
    const auto scenes = std::make_shared<const std::vector<Scene>>(scenesThatFit(request, drawing.notes, job));
    const Span extent = drawnExtent(request.query, request.against, request.timeline);
    const Span asked = request.zoom.value_or(request.query.range.value_or(extent)).clippedTo(extent);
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
    drawing.preferredHeight = std::min(heightFor(*scenes, request), request.tallest);
    for (const Scene &scene : *scenes) {
        for (const std::string &caveat : scheduleCaveats(scene.query)) {
            if (std::ranges::find(drawing.notes, caveat) == drawing.notes.end())
                drawing.notes.push_back(caveat);
        }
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

std::vector<std::string> scheduleCaveats(const Query &query)
{
    return hasCores(query) ? caveatsOf(*query.schedule) : std::vector<std::string>();
}

} // namespace corelane
