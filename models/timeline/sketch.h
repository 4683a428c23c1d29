#pragma once

#include "models/timeline/columns.h"

#include <array>
#include <span>

namespace corelane {

/// Many pieces drawn in advance, at a size that can be scaled down to any number of columns up to `width`. That costs
/// by the column and reads memory in order, however many pieces there are.
///
/// Each of its own columns has a key and 64 cells, which are covered or not. Rounding is carried from piece to piece,
/// so the count of covered cells up to any point is within one cell of the truth.
class Sketch {
public:
    static constexpr int width = 256;
    static constexpr std::uint32_t keyLimit = 1U << 24;

    /// `binned` is the pieces' whole span in `width` columns, and gives the keys, which must be below `keyLimit`.
    Sketch(std::span<const Piece> pieces, const Columns &binned);

    [[nodiscard]] Time longestPiece() const { return m_longestPiece; }
    /// A frame reads each sketch once, so none is in the processor's cache unless it was asked for ahead.
    void prefetch() const;
    /// Adds the part of it that is in view when it lies from `left` to `right`, and returns the columns that it covers.
    double addTo(Columns &columns, double left, double right) const;

private:
    static constexpr int cellsInColumn = 64;
    static constexpr int cellCount = width * cellsInColumn;
    /// The weight of a column whose pieces are too short to cover a cell.
    static constexpr std::uint32_t faintWeight = 1;
    static constexpr std::uint32_t fullWeight = 255;

    void coverCells(std::span<const Piece> pieces);
    [[nodiscard]] std::uint32_t weightedKeyOf(unsigned from, unsigned to, unsigned mostOwned) const;

    /// Each has an empty column past the end.
    std::array<std::uint64_t, width + 1> m_cells{};
    std::array<std::uint16_t, width + 1> m_coveredBefore{};
    /// The key's weight times `keyLimit`, plus the key; 0 where there is no piece.
    std::array<std::uint32_t, width + 1> m_weightedKeys{};
    Time m_longestPiece = 0;
};

} // namespace corelane
