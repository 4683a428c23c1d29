#pragma once

#include "models/timeline/occupancy.h"
#include "views/timeline/track.h"

namespace corelane {

/// A process, a pool or any other heading in the outline. It shows how many of its threads run or, in a trace without
/// cores, are in a slice. Only the outline knows its members, so it is not made through the registry.
class GroupTrack final : public Track {
public:
    GroupTrack(TrackId id, std::string label, std::vector<ThreadIndex> threads)
        : Track(std::move(id)), m_label(std::move(label)), m_threads(std::move(threads))
    {
    }

    [[nodiscard]] std::string label(const Query & /*query*/) const override { return m_label; }
    [[nodiscard]] std::vector<ThreadIndex> threads(const Query & /*query*/) const override { return m_threads; }
    [[nodiscard]] int lineHeight() const override { return 18; }
    std::string paint(LanePainter &painter, const TimelineRow &row) const override;
    [[nodiscard]] Selection itemAt(const TrackPoint & /*point*/) const override { return {.threads = m_threads}; }
    [[nodiscard]] ItemDetails describePoint(const TrackPoint &point) const override;

private:
    [[nodiscard]] std::vector<float> countsByColumn(const LanePainter &painter, Span view) const;
    void buildIndex(const Scene &scene, const Job &job) override;

    std::string m_label;
    /// Sorted.
    std::vector<ThreadIndex> m_threads;
    Occupancy m_active;
    bool m_isLarge = false;
    /// The count that fills the lane.
    float m_full = 1;
};

} // namespace corelane
