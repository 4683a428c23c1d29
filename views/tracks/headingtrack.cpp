#include "views/timeline/lanepainter.h"

namespace corelane {
namespace {

/// The line that names A or B in a comparison.
class HeadingTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query & /*query*/) const override { return id().index == 0 ? "A" : "B"; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Query &query = row.scene->query;
        const bool hasOwnRuler = query.axis() == painter.frame().query().axis();
        painter.canvas().fill(painter.bandOf(row), painter.theme().grid.rgb());
        painter.addLabel(painter.bandOf(row),
                         titleOf(*query.trace) + "   " + describeSchedule(query)
                             + (hasOwnRuler ? "" : ", drawn as long as A: the ruler is not its own"),
                         painter.theme().text);
        return formatDuration(query.extent().length(), query.axis());
    }
};

const Registered<TrackRenderer> headingRenderer(TrackRenderer::of<HeadingTrack>(TrackKind::Heading));

} // namespace
} // namespace corelane
