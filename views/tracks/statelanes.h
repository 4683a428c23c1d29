#pragma once

#include "views/timeline/lanepainter.h"

namespace corelane {

/// Stretches in the states of a thread, and their marks: for a thread's own lane and for the critical path.
class StateLanes {
public:
    void add(ThreadState state, const Piece &piece) { m_added[std::size_t(state)].push_back(piece); }
    void finish() { m_lanes = lanesOf(std::move(m_added)); }

    /// Draws all states but running. `blockedLabel` may return nothing.
    void paintWaiting(LanePainter &painter, const TimelineRow &row, QRgb runnableColour,
                      const LanePainter::Labeller &blockedLabel) const;
    [[nodiscard]] const Lane &of(ThreadState state) const { return m_lanes[std::size_t(state)]; }
    [[nodiscard]] const Piece *pieceAt(const TrackPoint &point) const;

private:
    std::vector<std::vector<Piece>> m_added{std::size_t(ThreadState::Unknown) + 1};
    std::vector<Lane> m_lanes;
};

} // namespace corelane
