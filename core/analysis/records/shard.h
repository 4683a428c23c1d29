#pragma once

#include "core/query/query.h"

namespace corelane {

/// A stretch of one thread, with the accesses and markers that follow its last instruction; or a gap on a core.
struct ShardPiece {
    enum class Kind : std::uint8_t { Thread, Wait, Idle };

    Kind kind = Kind::Thread;
    ThreadIndex thread = noThread;
    /// For a gap, `count` is its steps.
    InstructionRange instructions;
    /// Never falls within a shard. A thread's pieces are read in this order, whichever shards they are in.
    Time start = 0;
};

/// Records that a tool receives in order, from one worker at a time.
struct RecordShard {
    /// Set if it is a core of a schedule: the number that tables show.
    std::optional<std::int64_t> core;
    /// Set if it is one thread.
    ThreadIndex thread = noThread;
    std::vector<ShardPiece> pieces;
    /// Where threads change at recorded times, the last timestamp between two instructions opens the next piece.
    bool changesAtTimestamps = false;
};

/// `TableKind::whyUnavailable` for whatever reads records, and for whatever reads them core by core.
[[nodiscard]] std::string whyNoRecords(const Query &query);
[[nodiscard]] std::string whyNoCoreRecords(const Query &query);

// Each of these keeps to the query's threads and range, and throws `Error` with what the query lacks.

/// One for each thread.
[[nodiscard]] std::vector<RecordShard> threadShards(const Query &query);
/// One for each core of the query's schedule, used or not.
[[nodiscard]] std::vector<RecordShard> coreShards(const Query &query);
/// All threads in one, merged by their recorded timestamps.
[[nodiscard]] RecordShard serialShard(const Query &query);

/// Only the run with that number on that lane of the schedule.
[[nodiscard]] RecordShard runShard(const Schedule &schedule, std::size_t lane, std::size_t run);

} // namespace corelane
