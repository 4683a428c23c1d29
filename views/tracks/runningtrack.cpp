#include "views/timeline/lanepainter.h"

#include <fmt/format.h>

namespace corelane {
namespace {

/// How many threads run, with the runnable ones stacked on them.
class RunningTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query & /*query*/) const override { return "Running"; }
    [[nodiscard]] int lineHeight() const override { return 34; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Scene &scene = *row.scene;
        const std::vector<Lane> &cores = scene.counted().cores;
        CoreSums &sums = painter.coreSums(scene);
        for (std::size_t core = 0; core < cores.size(); ++core) {
            if (!sums.has(core))
                sums.add(core, painter.bin(cores[core], row));
        }
        const std::vector<float> running = sums.byColumn();
        std::vector<float> both = scene.runnable->averages(painter.scaleOf(row).view, painter.canvas().width());
        std::ranges::transform(both, running, both.begin(), std::plus());

        const Theme &theme = painter.theme();
        const QRect band = painter.bandOf(row);
        // A queue may be far longer than there are cores; twice their number keeps the running ones readable.
        const int lineHeight = scene.runnable->empty() ? band.height() : (band.height() + 1) / 2;
        const auto full = float(scene.query.coreCount() * (scene.runnable->empty() ? 1 : 2));
        painter.canvas().fill(band, theme.panel.rgb());
        painter.paintCounts(band, both, full, runnableCountColour(theme));
        painter.paintCounts(band, running, full, theme.faded(theme.mark, 0.9));
        painter.canvas().fill({0, band.bottom() + 1 - lineHeight, band.width(), painter.canvas().pixels(1)},
                              theme.faded(theme.mark, 0.55).rgb());
        return describeBusyCores(painter.averageOverTrace(row, sums.average()), scene.query);
    }

    [[nodiscard]] ItemDetails describePoint(const TrackPoint &point) const override
    {
        const Span pixel{point.time, point.time + point.pixel};
        double running = 0;
        Columns column;
        for (const Lane &core : point.scene.counted().cores) {
            core.bin(pixel, 1, HUGE_VAL, Precision::Quick, column);
            running += column.covered;
        }
        return {"Threads",
                {{"Running", fmt::format("{:.1f}", running)},
                 {"Runnable", fmt::format("{:.1f}", point.scene.runnable->averages(pixel, 1).front())}}};
    }
};

const Registered<TrackRenderer> runningRenderer(TrackRenderer::of<RunningTrack>(TrackKind::Running));

} // namespace
} // namespace corelane
