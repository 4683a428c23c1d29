#pragma once

#include "core/trace/span.h"

#include <bit>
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

/// A lane reduced to pixel columns. It is reused from lane to lane, so that a frame allocates it once.
struct Columns {
    static constexpr std::uint32_t noKey = UINT32_MAX;
    /// Columns past the end, so that the ones after a short piece can be written without a check.
    static constexpr int spare = 4;

    /// A piece that is wide enough to draw by itself, cut to the columns [left, right).
    struct Wide {
        int left = 0;
        int right = 0;
        const Piece *piece = nullptr;
    };

    /// The narrow columns through plain pointers, which a loop can keep in registers.
    struct Writer {
        /// Adds to a column's share, and makes `key` the column's if `keyShare` is the largest so far.
        void add(int column, float share, std::uint32_t key, float keyShare) const
        {
            // Floats that are not negative order as their bits do, so one integer maximum picks the share with its key,
            // and needs no branch.
            const auto ranked = [](float part, std::uint32_t owner) {
                return std::uint64_t(std::bit_cast<std::uint32_t>(part)) << 32 | (owner + 1);
            };
            const std::uint64_t most = std::max(ranked(keyShare, key), ranked(keyShares[column], keys[column]));
            shares[column] += share;
            keys[column] = std::uint32_t(most) - 1;
            keyShares[column] = std::bit_cast<float>(std::uint32_t(most >> 32));
        }

        float *shares = nullptr;
        std::uint32_t *keys = nullptr;
        float *keyShares = nullptr;
    };

    void reset(int newWidth)
    {
        if (hasNarrow || width != newWidth) {
            const std::size_t size = std::size_t(std::max(newWidth, 0)) + spare;
            shares.assign(size, 0);
            keys.assign(size, noKey);
            keyShares.assign(size, 0);
        }
        width = newWidth;
        hasNarrow = false;
        wide.clear();
        covered = 0;
    }

    [[nodiscard]] Writer writer() { return {shares.data(), keys.data(), keyShares.data()}; }

    int width = 0;
    /// By column: the part of its time that the narrow pieces cover, the leading key, and that key's part.
    std::vector<float> shares;
    std::vector<std::uint32_t> keys;
    std::vector<float> keyShares;
    /// False only if no column has a narrow piece.
    bool hasNarrow = false;
    std::vector<Wide> wide;
    /// The part of the view that all pieces cover.
    double covered = 0;
};

} // namespace corelane
