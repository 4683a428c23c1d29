#include "models/timeline/sketch.h"

#include <cmath>
#include <tuple>

namespace corelane {
namespace {

/// For each of `positions`, the set bits before it; `before` has that count for the start of each word.
#ifdef __x86_64__
__attribute__((target_clones("popcnt", "default")))
#endif
void countBitsBefore(const std::uint64_t *words, const std::uint16_t *before, const int *positions, int count, int *counts)
{
    for (int index = 0; index < count; ++index) {
        const unsigned position = positions[index];
        counts[index] =
            before[position / 64] + std::popcount(words[position / 64] & ((std::uint64_t(1) << position % 64) - 1));
    }
}

} // namespace

Sketch::Sketch(std::span<const Piece> pieces, const Columns &binned)
{
    coverCells(pieces);
    for (int column = 0; column < width; ++column) {
        m_coveredBefore[column + 1] = std::uint16_t(m_coveredBefore[column] + std::popcount(m_cells[column]));
        const auto weight = faintWeight + 1 + std::uint32_t(binned.keyShares[column] * (fullWeight - faintWeight - 1));
        if (binned.keys[column] != Columns::noKey)
            m_weightedKeys[column] = (m_cells[column] == 0 ? faintWeight : weight) * keyLimit + binned.keys[column];
    }
}

void Sketch::coverCells(std::span<const Piece> pieces)
{
    const Time start = pieces.front().span.begin;
    const double scale = cellCount / double(std::max<Time>(pieces.back().span.end - start, 1));
    Time coveredTime = 0;
    int coveredCells = 0;
    for (const Piece &piece : pieces) {
        m_longestPiece = std::max(m_longestPiece, piece.span.length());
        coveredTime += piece.span.length();
        // A cell is owed once it is half covered.
        const int owed = int(2 * double(coveredTime) * scale + 1) / 2 - coveredCells;
        if (owed == 0)
            continue;
        // The gaps before a piece place it, so that pieces which touch get cells that touch.
        const int skipped = int(2 * double(piece.span.end - start - coveredTime) * scale + 1) / 2;
        int next = std::min(coveredCells + skipped, cellCount - owed);
        coveredCells += owed;
        for (const int end = next + owed; next < end;) {
            const int count = std::min(end - next, cellsInColumn - next % cellsInColumn);
            m_cells[next / cellsInColumn] |= UINT64_MAX >> (cellsInColumn - count) << next % cellsInColumn;
            next += count;
        }
    }
}

/// The columns whose middles lie in the cells [from, to) compete: at most `mostOwned` of them, which as a fixed count
/// keeps the loop predictable. One that only reaches into the cells is a last resort, with no weight.
inline std::uint32_t Sketch::weightedKeyOf(unsigned from, unsigned to, unsigned mostOwned) const
{
    const unsigned firstOwned = (from + cellsInColumn / 2) / cellsInColumn;
    const unsigned lastOwned = std::max((to + cellsInColumn / 2) / cellsInColumn, firstOwned + 1) - 1;
    std::uint32_t best = std::max(m_weightedKeys[from / cellsInColumn] % keyLimit,
                                  m_weightedKeys[(std::max(to, 1U) - 1) / cellsInColumn] % keyLimit);
    best = std::max(best, m_weightedKeys[lastOwned]);
    for (unsigned owned = 0; owned + 1 < mostOwned; ++owned)
        best = std::max(best, m_weightedKeys[std::min(firstOwned + owned, lastOwned)]);
    return best;
}

void Sketch::prefetch() const
{
    constexpr std::size_t cacheLine = 64;
    for (std::size_t offset = 0; offset < sizeof(Sketch); offset += cacheLine)
        __builtin_prefetch(reinterpret_cast<const char *>(this) + offset, 0, 2);
}

double Sketch::addTo(Columns &columns, double left, double right) const
{
    const double scale = cellCount / (right - left);
    const int first = int(std::max(left, 0.0));
    const int count = int(std::min(std::ceil(right), double(columns.width))) - first;
    if (count <= 0)
        return 0;

    // Separate passes, as the simple ones become vector instructions.
    std::array<int, width + 2> edges;
    std::array<int, width + 2> covered;
    std::array<std::uint32_t, width + 1> weightedKeys;
    const auto firstEdge = float((first - left) * scale + 0.5);
    for (int x = 0; x <= count; ++x)
        edges[x] = int(firstEdge + float(x) * float(scale));
    edges[0] = std::max(edges[0], 0);
    edges[count] = std::min(edges[count], cellCount);
    countBitsBefore(m_cells.data(), m_coveredBefore.data(), edges.data(), count + 1, covered.data());
    const auto mostOwned = unsigned(std::ceil(scale / cellsInColumn));
    for (int x = 0; x < count; ++x)
        weightedKeys[x] = weightedKeyOf(edges[x], edges[x + 1], mostOwned);

    // Pieces come in time order, so only the first column can hold anything yet.
    const Columns::Writer narrow = columns.writer();
    float *const shares = narrow.shares + first;
    std::uint32_t *const keys = narrow.keys + first;
    float *const keyShares = narrow.keyShares + first;
    const std::tuple earlier(*shares, *keys, *keyShares);
    const auto weightScale = float(cellsInColumn / scale / fullWeight);
    for (int x = 0; x < count; ++x) {
        const int cells = covered[x + 1] - covered[x];
        const auto weight = int(weightedKeys[x] / keyLimit);
        const int filled = -(int(cells > 0) | int(weight == faintWeight));
        shares[x] = float(cells) / float(std::max(edges[x + 1] - edges[x], 1));
        keys[x] = weightedKeys[x] % keyLimit | ~filled;
        keyShares[x] = float(weight & filled) * weightScale;
    }
    shares[0] *= float(std::min(first + 1 - left, 1.0));
    shares[count - 1] *= float(std::min(right - (first + count - 1), 1.0));
    std::apply([&](auto... values) { narrow.add(first, values...); }, earlier);
    columns.hasNarrow = true;
    return (covered[count] - covered[0]) / scale;
}

} // namespace corelane
