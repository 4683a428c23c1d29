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

/// Folds the lanes of a picture, which cannot scroll, until they fit its height.
class LaneFitter {
public:
    LaneFitter(const PictureRequest &request, const Job &job)
        : m_request(request), m_job(job), m_wanted{request.query, request.against, request.timeline},
          m_room(request.height > 0 ? request.height - frameHeight : request.tallest),
          m_scenes(buildScenes(m_wanted, {}, job))
    {
    }

    /// Threads fold before processes do, and those further down before those above.
    std::vector<Scene> fit(std::vector<std::string> &notes) &&
    {
        if (fits())
            return std::move(m_scenes);
        const std::size_t allRows = m_scenes.front().rows.size();
        std::vector<TrackId> threads;
        std::vector<TrackId> groups;
        for (const SceneRow &row : m_scenes.front().rows) {
            const TrackId &id = row.node->id;
            if (row.line == 0 && !row.isFolded && row.node->canFold() && id.kind != TrackKind::Core)
                (id.kind == TrackKind::Group ? groups : threads).push_back(id);
        }
        m_wanted.options.foldsThreads = true;
        keepOpen(threads, 0);
        // Without cores, a picture of folded processes alone would show nothing.
        keepOpenWhatFits(groups, hasCores(m_request.query) ? 0 : 1);
        keepOpenWhatFits(threads, 0);
        if (m_scenes.front().rows.size() < allRows)
            notes.emplace_back(
                "Lanes are folded to fit. `corelane export timeline` with --height, --pid or --tid shows more.");
        return std::move(m_scenes);
    }

private:
    static constexpr int frameHeight = 100;

    [[nodiscard]] bool fits() const { return heightFor(m_scenes, m_request) <= m_room; }

    void keepOpen(const std::vector<TrackId> &tracks, std::size_t count)
    {
        for (std::size_t index = 0; index < tracks.size(); ++index)
            m_wanted.options.folds[tracks[index]] = index >= count;
        m_scenes = buildScenes(m_wanted, m_scenes, m_job);
    }

    void keepOpenWhatFits(const std::vector<TrackId> &tracks, std::size_t least)
    {
        for (std::size_t most = tracks.size(); least < most;) {
            const std::size_t middle = most - (most - least) / 2;
            keepOpen(tracks, middle);
            if (fits())
                least = middle;
            else
                most = middle - 1;
        }
        keepOpen(tracks, least);
    }

    const PictureRequest &m_request;
    const Job &m_job;
    SceneRequest m_wanted;
    int m_room;
    std::vector<Scene> m_scenes;
};

Drawing prepareTimeline(const PictureRequest &request, const Job &job)
{
    Drawing drawing;
    const auto scenes = std::make_shared<const std::vector<Scene>>(LaneFitter(request, job).fit(drawing.notes));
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
