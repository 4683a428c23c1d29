#pragma once

#include "core/trace/span.h"

#include <vector>

namespace corelane {

/// A run, state or slice as the timeline needs it.
struct Piece {
    Span span;
    /// What decides its colour.
    std::uint32_t key = 0;
    /// Where it stands in the list that it came from.
    std::uint32_t item = 0;
};

/// A lane reduced to pixel columns. It is reused from lane to lane, so that a frame allocates nothing.
struct Columns {
    static constexpr std::uint32_t noKey = UINT32_MAX;
    /// Columns past the end, so that the ones after a short piece can be written without a check.
    static constexpr int spare = 3;

    /// A piece that is wide enough to draw by itself, cut to the columns [left, right).
    struct Wide {
        int left = 0;
        int right = 0;
        const Piece *piece = nullptr;
    };

    /// The part of a column's time that the narrow pieces cover, and the key that covers most.
    struct Narrow {
        float share = 0;
        float keyShare = 0;
        std::uint32_t key = noKey;
    };

    int width = 0;
    std::vector<Narrow> narrow;
    /// False if no column has a narrow piece.
    bool hasNarrow = false;
    std::vector<Wide> wide;
    /// The part of the view that all pieces cover.
    double covered = 0;
};

enum class Precision : std::uint8_t {
    Exact,
    /// A group of pieces that is at most two columns long may be spread evenly over its length. The total stays exact,
    /// and the work no longer depends on the number of pieces.
    WithinTwoColumns,
};

/// Sorted, disjoint pieces under a tree of running totals, so that drawing them costs by the column.
class Lane {
public:
    Lane() = default;
    explicit Lane(std::vector<Piece> pieces);

    [[nodiscard]] const std::vector<Piece> &pieces() const { return m_pieces; }
    /// The piece at `time`, or else the nearest within `reach`; null if there is none.
    [[nodiscard]] const Piece *pieceNear(Time time, Time reach) const;

    /// Pieces at least `wideFrom` columns long are listed; the others are summed.
    void bin(Span view, int width, double wideFrom, Precision precision, Columns &columns) const;

private:
    struct Group {
        Span span;
        /// As parts of `span`: what the pieces cover, and what those with `key` do.
        float density = 0;
        float keyDensity = 0;
        std::uint32_t key = 0;
    };

    template<Precision precision>
    class Binner;

    static constexpr std::size_t fanOut = 4;

    static Group groupOf(const Piece &piece) { return {piece.span, 1, 1, piece.key}; }
    static Group groupOf(const Group &group) { return group; }
    template<class Child>
    static std::vector<Group> levelAbove(const std::vector<Child> &children);

    std::vector<Piece> m_pieces;
    /// Level 0 groups the pieces, each further one the level before.
    std::vector<std::vector<Group>> m_levels;
};

} // namespace corelane
