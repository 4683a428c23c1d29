#include "core/analysis/profile/queryprofile.h"
#include "models/base/qtext.h"
#include "views/export/picture.h"
#include "views/profile/flamepainter.h"

#include <QPainter>

namespace corelane {
namespace {

Drawing flameDrawing(const PictureRequest &request, const Job &job)
{
    constexpr int mostRows = 200;
    /// With the frame's font.
    constexpr int usualRowHeight = 19;
    const AnalysisOptions &options = request.query.options;
    const auto tree = std::make_shared<const CallTree>(callTreeOf(
        request.query, request.against, options.inverted ? CallDirection::BottomUp : CallDirection::TopDown, job));
    const CallSearch search = searchCalls(*tree, options.name, job);
    const std::vector<FlameBox> boxes = layOutFlames(*tree, 0, request.width, mostRows);

    Drawing drawing{.preferredHeight = usualRowHeight * (boxes.empty() ? 3 : boxes.back().row + 2),
                    .notes = {"Counting " + describeCounted(request.query, *profileOf(request.query, job)) + ". "
                              + flameLegend(*tree)}};
    if (!options.name.empty())
        drawing.notes.push_back("Highlighted: \"" + options.name + "\", " + describeSearch(*tree, search) + '.');
    drawing.notes.insert(drawing.notes.end(), tree->notes.begin(), tree->notes.end());
    drawing.paint = [tree, search, theme = request.theme](QPainter &painter, const QRect &area) {
        const int height = flameRowHeight(painter.fontMetrics());
        int rows = std::max(1, area.height() / height);
        const std::vector<FlameBox> shown = layOutFlames(*tree, 0, area.width(), rows + 1);
        painter.setPen(theme.mark);
        if (shown.empty())
            painter.drawText(area, Qt::AlignCenter, QObject::tr("There are no stacks in this range."));
        else if (shown.back().row == rows)
            painter.drawText(QRect(area.left(), area.top() + --rows * height, area.width(), height), Qt::AlignVCenter,
                             QObject::tr("Deeper frames do not fit. A taller picture shows them."));
        FlamePainter{*tree, search, theme}.paint(painter, {area.topLeft(), QSize(area.width(), rows * height)}, shown,
                                                 0);
    };
    return drawing;
}

const Registered<PictureKind> flamePicture({.name = "flamegraph",
                                            .title = "Flame graph",
                                            .order = 14,
                                            .whyUnavailable = whyNoProfile,
                                            .prepare = flameDrawing,
                                            .follows = PictureKind::Follows::Selection});

} // namespace
} // namespace corelane
