#pragma once

#include "core/base/registry.h"
#include "core/base/text.h"
#include "models/selection/itemdetails.h"

#include <atomic>
#include <mutex>

namespace corelane {

class LanePainter;
struct Scene;
struct TimelineRow;

/// Where the pointer is in a track, in the times of the track's scene.
struct TrackPoint {
    const Scene &scene;
    std::size_t line = 0;
    Time time = 0;
    /// The length of one pixel, and of the few within which a brief item still counts as hit.
    Time pixel = 1;
    Time reach = 0;
    /// From 0 at the line's top to 1 at its bottom.
    double depth = 0.5;
};

/// From what caused an item, or to what it caused.
struct Arrow {
    struct End {
        TrackId track;
        std::size_t line = 0;
        Time time = 0;
    };

    End from;
    End to;
};

[[nodiscard]] Arrow arrowOf(const Slices &slices, const Flow &flow);

/// The renderer of one track: its height, its painting, its hit test and the details of its items. Making one costs
/// nothing; what it needs to draw quickly is built by `prepare`, once the track is about to be seen.
class Track {
public:
    static constexpr int usualHeight = 20;

    explicit Track(TrackId id) : m_id(std::move(id)) {}
    virtual ~Track() = default;

    [[nodiscard]] const TrackId &id() const { return m_id; }
    [[nodiscard]] virtual std::string label(const Query &query) const = 0;
    /// The threads that it belongs to, sorted.
    [[nodiscard]] virtual std::vector<ThreadIndex> threads(const Query & /*query*/) const { return {}; }
    /// May take a pass over the track.
    [[nodiscard]] virtual std::size_t lineCount(const Query & /*query*/) const { return 1; }
    /// In pixels at the smallest font. 0 means that of a core, which shrinks until all cores fit.
    [[nodiscard]] virtual int lineHeight() const { return usualHeight; }

    /// Safe to call from several threads. Only a prepared track is painted or asked about a point.
    void prepare(const Scene &scene, const Job &job);
    [[nodiscard]] bool isPrepared() const { return m_isPrepared; }

    /// Draws one line, and returns the figure that stands beside the label; it may be empty.
    virtual std::string paint(LanePainter &painter, const TimelineRow &row) const = 0;
    [[nodiscard]] virtual Selection itemAt(const TrackPoint & /*point*/) const { return {}; }
    /// For the tooltip of a point that has no item.
    [[nodiscard]] virtual ItemDetails describePoint(const TrackPoint & /*point*/) const { return {}; }
    /// The line in which this track shows the item, which may belong to another track.
    [[nodiscard]] virtual std::optional<std::size_t> lineOf(const Query &query, const Selection &item) const;

    // For this track's own items. None needs `prepare`.
    /// It looks only at the item's neighbours, so it suits a tooltip.
    [[nodiscard]] virtual ItemDetails describe(const Query & /*query*/, const Selection & /*item*/) const { return {}; }
    /// What may take a pass over the trace.
    virtual void describeFurther(const Query & /*query*/, const Selection & /*item*/, ItemDetails & /*details*/,
                                 const Job & /*job*/) const
    {
    }
    [[nodiscard]] virtual std::vector<Arrow> arrowsOf(const Query & /*query*/, const Selection & /*item*/,
                                                      const Job & /*job*/) const
    {
        return {};
    }
    [[nodiscard]] virtual std::optional<Selection> adjacentItem(const Query &query, const Selection &item,
                                                                Direction direction) const;

protected:
    [[nodiscard]] static std::vector<ThreadIndex> threadOrNone(ThreadIndex thread)
    {
        return thread == noThread ? std::vector<ThreadIndex>() : std::vector{thread};
    }
    virtual void buildIndex(const Scene & /*scene*/, const Job & /*job*/) {}

private:
    TrackId m_id;
    std::mutex m_preparing;
    std::atomic<bool> m_isPrepared = false;
};

/// Registering one gives a `TrackKind` its renderer.
struct TrackRenderer {
    std::string_view name;
    int order = 0;
    std::unique_ptr<Track> (*create)(const TrackId &id) = nullptr;

    template<class Renderer>
    [[nodiscard]] static TrackRenderer of(TrackKind kind)
    {
        return {trackKindNames.at(std::size_t(kind)), 0,
                [](const TrackId &id) -> std::unique_ptr<Track> { return std::make_unique<Renderer>(id); }};
    }
};

[[nodiscard]] std::unique_ptr<Track> makeTrack(const TrackId &id);

/// All that is known about the selected item or threads, or else about the range.
[[nodiscard]] ItemDetails describeSelection(const Query &query, const Selection &selection, const Job &job);
/// The next or previous item of the same sort. From a whole thread, its first or last run.
[[nodiscard]] std::optional<Selection> neighbourOf(const Query &query, const Selection &selection, Direction direction);

} // namespace corelane
