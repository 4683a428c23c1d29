#include "views/timeline/lanepainter.h"

#include <fmt/format.h>

namespace corelane {
namespace {

/// More than this would bury the other details, and the lanes under arrows.
constexpr std::size_t mostFlowsShown = 40;

std::vector<Flow> flowsOf(const Slices &slices, SliceRef slice)
{
    std::vector<Flow> found;
    for (const Flow &flow : slices.flows) {
        if ((flow.source == slice || flow.target == slice) && found.size() < mostFlowsShown)
            found.push_back(flow);
    }
    return found;
}

/// clang calls every header's slice "Source", and says in `detail` which it is.
std::string captionOf(const Slices &slices, const Slice &slice)
{
    constexpr std::size_t longestSearched = 1024;
    std::string caption = slices.names[slice.name];
    const std::string_view members = slices.arguments[slice.arguments];
    if (members.starts_with(R"("detail":")") && members.size() <= longestSearched) {
        const std::vector<SliceArgument> arguments = flattenArguments(members);
        const std::string detail = arguments.empty() ? "" : textOf(arguments.front().value);
        caption += " " + (detail.starts_with('/') ? detail.substr(detail.rfind('/') + 1) : detail);
    }
    return slice.isUnended ? caption + " (did not end)" : caption;
}

/// How the thread's time within the slice splits into its states, with a link to the longest stretch of each.
void addStateSplit(const Schedule &schedule, ThreadIndex thread, Span span, ItemDetails &result)
{
    struct Part {
        Time total = 0;
        Time longest = 0;
        std::size_t index = 0;
    };
    constexpr std::array names{"Not there", "Running", "Runnable", "Blocked", "Uninterruptible", "Unknown"};
    std::array<Part, names.size()> parts;
    const std::vector<StateChange> &changes = schedule.threads[thread];
    for (std::size_t index = schedule.stateIndexAt(thread, span.begin);
         index < changes.size() && changes[index].time < span.end; ++index) {
        Part &part = parts.at(std::size_t(changes[index].state));
        const Time length = schedule.stateSpan(thread, index).clippedTo(span).length();
        part = {part.total + length, std::max(part.longest, length), length > part.longest ? index : part.index};
    }
    for (auto state = std::size_t(ThreadState::Running); state < parts.size(); ++state) {
        if (const Part &part = parts.at(state); part.total > 0)
            result.details.push_back({names.at(state),
                                      fmt::format("{} ({})", formatNanoseconds(part.total),
                                                  formatShare(double(part.total) / double(span.length()))),
                                      stateSelection(schedule, thread, part.index)});
    }
}

/// One track of slices and instants, with a line for each depth. A piece's key is the slice's name.
class SlicesTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query &query) const override
    {
        return trackOf(query).thread == noThread ? trackOf(query).name : "";
    }
    [[nodiscard]] std::vector<ThreadIndex> threads(const Query &query) const override
    {
        return threadOrNone(trackOf(query).thread);
    }
    [[nodiscard]] int lineHeight() const override { return 17; }

    [[nodiscard]] std::size_t lineCount(const Query &query) const override
    {
        return std::ranges::max(trackOf(query).slices, {}, &Slice::depth).depth + std::size_t(1);
    }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const Query &query = row.scene->query;
        const Palette &palette = painter.palettes().ofSlices(*row.scene);
        painter.paintInstants(m_instants[row.line], row, palette);
        painter.paintBlocks(m_slices[row.line], row, palette, [&](const Piece &piece) {
            return captionOf(*query.events().slices, trackOf(query).slices[piece.item]);
        });
        return {};
    }

    [[nodiscard]] Selection itemAt(const TrackPoint &point) const override
    {
        const Piece *piece = m_instants[point.line].pieceNear(point.time, 2 * point.reach + 1);
        if (!piece)
            piece = m_slices[point.line].pieceNear(point.time, point.reach);
        return piece ? sliceSelection(*point.scene.query.events().slices, id().index, piece->item) : Selection();
    }

    [[nodiscard]] std::optional<std::size_t> lineOf(const Query &query, const Selection &item) const override
    {
        return item.track == id() ? std::optional<std::size_t>(trackOf(query).slices[item.index].depth) : std::nullopt;
    }

    [[nodiscard]] ItemDetails describe(const Query &query, const Selection &item) const override
    {
        const Slices &slices = *query.events().slices;
        const Slice &slice = trackOf(query).slices[item.index];
        ItemDetails result{item.name};
        if (slice.isInstant)
            result.details = {{"Instant at", formatInstant(item.span.begin - query.extent().begin)}};
        else
            result.details = {
                {slice.isUnended ? "Had not ended after" : "Lasted", formatNanoseconds(item.span.length())},
                whenDetail(query, item.span)};
        result.details.push_back({"On", ownerOf(query, id().index)});
        if (slice.category != 0)
            result.details.push_back({"Category", slices.categories[slice.category]});
        if (slice.parent != Slice::noParent) {
            const Selection parent = sliceSelection(slices, id().index, slice.parent);
            result.details.push_back({"Parent", parent.name, parent});
        }
        return result;
    }

    void describeFurther(const Query &query, const Selection &item, ItemDetails &result,
                         const Job & /*job*/) const override
    {
        const Slices &slices = *query.events().slices;
        if (!item.threads.empty() && query.schedule && !item.span.empty())
            addStateSplit(*query.schedule, item.threads.front(), item.span, result);
        DetailSection arguments{"Arguments"};
        for (const SliceArgument &argument : slices.argumentsOf(slices[refOf(item)]))
            arguments.details.push_back({argument.key, textOf(argument.value)});
        DetailSection flows{"Flows"};
        for (const Flow &flow : flowsOf(slices, refOf(item))) {
            const bool isIncoming = flow.target == refOf(item);
            const SliceRef end = isIncoming ? flow.source : flow.target;
            const Selection other = sliceSelection(slices, end.track, end.index);
            flows.details.push_back(
                {isIncoming ? "From" : "To", other.name + " on " + ownerOf(query, end.track), other});
        }
        result.sections = {std::move(flows), std::move(arguments)};
    }

    [[nodiscard]] std::vector<Arrow> arrowsOf(const Query &query, const Selection &item,
                                              const Job & /*job*/) const override
    {
        const Slices &slices = *query.events().slices;
        std::vector<Arrow> arrows;
        for (const Flow &flow : flowsOf(slices, refOf(item)))
            arrows.push_back(arrowOf(slices, flow));
        return arrows;
    }

    [[nodiscard]] std::optional<Selection> adjacentItem(const Query &query, const Selection &item,
                                                        Direction direction) const override
    {
        const std::vector<Slice> &slices = trackOf(query).slices;
        const auto found = seekFrom(slices, item.index + std::size_t(direction), direction,
                                    [&](const Slice &slice) { return slice.depth == slices[item.index].depth; });
        return found ? std::optional(sliceSelection(*query.events().slices, id().index, *found)) : std::nullopt;
    }

private:
    [[nodiscard]] const SliceTrack &trackOf(const Query &query) const
    {
        return query.events().slices->tracks[id().index];
    }
    [[nodiscard]] static SliceRef refOf(const Selection &item) { return {item.track.index, std::uint32_t(item.index)}; }

    [[nodiscard]] static std::string ownerOf(const Query &query, std::uint32_t track)
    {
        const SliceTrack &owner = query.events().slices->tracks[track];
        return owner.thread == noThread ? owner.name : labelOf(query.trace->threads[owner.thread]);
    }

    void buildIndex(const Scene &scene, const Job & /*job*/) override
    {
        m_slices = sliceLanes(trackOf(scene.query), false);
        m_instants = sliceLanes(trackOf(scene.query), true);
    }

    std::vector<Lane> m_slices;
    std::vector<Lane> m_instants;
};

const Registered<TrackRenderer> slicesRenderer(TrackRenderer::of<SlicesTrack>(TrackKind::Slices));

} // namespace
} // namespace corelane
