#pragma once

#include "core/base/job.h"
#include "core/formats/drmemtrace/inputindex.h"
#include "core/trace/trace.h"

namespace corelane::drmemtrace {

/// What carries over from one event of an input to the next.
struct InputState {
    std::optional<std::uint64_t> timestamp;
    std::uint64_t window = 0;
    bool repeatsTimestamp = false;
    bool repeatsCpu = false;

    /// False for a marker that only repeats an earlier one after a chunk footer.
    bool pass(const Event &event);
};

/// A piece, with what it inherits from those before it in its input.
struct PlacedPiece {
    const Piece *piece = nullptr;
    std::span<const Event> events;
    InputState state;
    std::uint32_t input = 0;
    /// How many of its chunk's records, and of its input's instructions, idles and waits, precede it.
    std::int64_t offset = 0;
    Time step = 0;
    /// The `step` at which its thread took over the input.
    Time turnStep = 0;
};

/// Which pieces are whose, and the totals that need no more than that.
struct Placement {
    std::vector<Thread> threads;
    /// For each thread, in the order in which it ran them.
    std::vector<std::vector<PlacedPiece>> pieces;
    /// Those of no thread, such as an idle core's.
    std::vector<PlacedPiece> unowned;
    std::vector<Count> counts;
    std::uint64_t earliestTimestamp = UINT64_MAX;
};

/// The result points into `inputs`.
[[nodiscard]] Placement placePieces(const std::vector<Input> &inputs, std::int64_t uniqueInstructions, const Job &job);

} // namespace corelane::drmemtrace
