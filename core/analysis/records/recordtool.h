#pragma once

#include "core/analysis/records/shard.h"
#include "core/query/table.h"
#include "core/trace/records.h"

namespace corelane {

/// A record that stands by itself. Bundles are spread out into instructions. Headers, footers, thread and process
/// records, encodings, and what only joins one chunk to the next are left out.
struct DecodedRecord {
    Record record;
    /// Its own pc if it is an instruction; else that of the thread's latest.
    std::uint64_t pc = 0;
    /// The next trace pc: of the input's next instruction, signal or hardware event, or 0 if there is none.
    std::uint64_t nextPc = 0;
    /// How many instructions and raw records its thread has had, up to and including it.
    std::int64_t instructionOrdinal = 0;
    std::int64_t recordOrdinal = 0;
    /// Both -1 for a wait or an idle.
    TargetId pid = -1;
    TargetId tid = -1;
};

/// Where a batch begins.
struct StreamPosition {
    /// The index of its shard, and the worker that delivers it.
    std::size_t shard = 0;
    unsigned worker = 0;
    /// Only in a core's shard.
    std::optional<std::int64_t> core;
    /// `noThread` for a wait or an idle, which has none of the facts below but the last two.
    ThreadIndex thread = noThread;
    TargetId pid = -1;
    TargetId tid = -1;
    std::uint32_t workload = 0;
    /// An index in `RecordSource::inputs`.
    std::uint32_t input = 0;
    /// How many instructions and raw records precede it in its thread, and in its shard.
    std::int64_t instructions = 0;
    std::int64_t records = 0;
    std::int64_t shardInstructions = 0;
    std::int64_t shardRecords = 0;
};

/// Consecutive records of one thread and input. Or one `Marker::CoreWait` or `Marker::CoreIdle`, whose value is the
/// number of steps that it lasts. It is valid only during the call that delivers it.
struct RecordBatch {
    StreamPosition position;
    /// As in the file, except that a bundle comes in two parts if a switch falls inside it. Never empty.
    std::span<const Record> raw;
    /// The same records, for a tool that `decodes`.
    std::span<const DecodedRecord> decoded;
    /// The next trace pc at `raw[index]`.
    std::function<std::uint64_t(std::size_t index)> nextPcAt;
};

/// An analysis that needs every record. The hooks of different shards and workers run at once, but those of one shard
/// never do, so state that is kept for each shard needs no lock. A shard may pass from one worker to another between
/// batches. Any hook may throw, which stops the analysis.
class RecordTool {
public:
    enum class Flow : std::uint8_t { Continue, EndShard };

    RecordTool() = default;
    virtual ~RecordTool() = default;
    RecordTool(const RecordTool &) = delete;
    RecordTool &operator=(const RecordTool &) = delete;

    /// Raw records come straight from the inflater. Decoded ones are easier, and several times slower.
    [[nodiscard]] virtual bool decodes() const { return false; }

    /// Before any other hook. The shards outlive `merge`.
    virtual void prepare(std::span<const RecordShard> /*shards*/, unsigned /*workers*/) {}
    virtual void startWorker(unsigned /*worker*/) {}
    virtual void startShard(std::size_t /*shard*/) {}
    virtual Flow read(const RecordBatch &batch) = 0;
    virtual void finishShard(std::size_t /*shard*/) {}
    virtual void finishWorker(unsigned /*worker*/) {}
    /// After all the others, on the caller's thread.
    [[nodiscard]] virtual Table merge() { return {}; }
};

/// Runs the tool over the shards on the pool, and returns its merged result. A single worker takes shards that share
/// no thread in order. The first exception stops all workers and is rethrown here.
Table analyze(const Trace &trace, const std::vector<RecordShard> &shards, RecordTool &tool, const Job &job);

} // namespace corelane
