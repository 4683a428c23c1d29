#pragma once

#include "models/timeline/sketch.h"

namespace corelane {

enum class Precision : std::uint8_t {
    /// Costs by the piece, wherever a column holds several keys.
    Exact,
    /// Costs by the column. Its key is the one that covers most of some part of it, which need not be the one that
    /// covers most of the whole. With sketches a share may also be off by up to 1/32, and a key or a faint mark may
    /// come from the next column.
    Quick,
};

/// The coarsest thing that binning takes whole, without a look at its parts.
enum class Grain : std::uint8_t { GroupOfOneKey, Group, Sketch };

/// Sorted, disjoint pieces under a tree of running totals, so that drawing them costs by the column.
class Lane {
public:
    Lane() = default;
    explicit Lane(std::vector<Piece> pieces);

    /// Speeds up `Precision::Quick` for about 20 bytes a piece. All keys must be below `Sketch::keyLimit`.
    void addSketches();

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
        bool hasOneKey = true;
    };

    struct Level {
        std::vector<Group> groups;
        /// One for each group, or none.
        std::vector<Sketch> sketches;
    };

    template<Grain grain>
    class Binner;

    static constexpr std::size_t fanOut = 4;

    static Group groupOf(const Piece &piece) { return {piece.span, 1, 1, piece.key}; }
    static Group groupOf(const Group &group) { return group; }
    template<class Child>
    static std::vector<Group> groupsOf(const std::vector<Child> &children);
    [[nodiscard]] std::span<const Piece> piecesOf(std::size_t level, std::size_t group) const;

    std::vector<Piece> m_pieces;
    /// Level 0 groups the pieces, each further one the level before.
    std::vector<Level> m_levels;
};

} // namespace corelane
