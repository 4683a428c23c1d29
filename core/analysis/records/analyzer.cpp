#include "core/analysis/records/recordtool.h"
#include "core/analysis/records/shardqueue.h"
#include "core/analysis/records/threadcursor.h"

#include <atomic>
#include <utility>

namespace corelane {
namespace {

class Analysis {
public:
    Analysis(const Trace &trace, const std::vector<RecordShard> &shards, RecordTool &tool);
    void work(unsigned worker, const Job &job);

private:
    struct ShardState {
        bool isStarted = false;
        RecordTool::Flow flow = RecordTool::Flow::Continue;
        std::int64_t instructions = 0;
        std::int64_t records = 0;
    };
    struct Worker {
        unsigned index = 0;
        const Job &job;
        std::vector<DecodedRecord> decoded;
    };

    void advanceShard(std::size_t shard, Worker &worker);
    RecordTool::Flow readPiece(std::size_t shard, const ShardPiece &piece, Worker &worker);

    const Trace &m_trace;
    const std::vector<RecordShard> &m_shards;
    RecordTool &m_tool;
    ShardQueue m_queue;
    ReaderPool m_readers;
    std::vector<ThreadCursor> m_cursors;
    std::vector<ShardState> m_states;
    std::uint64_t m_instructions = 0;
    std::atomic<std::uint64_t> m_instructionsRead = 0;
};

Analysis::Analysis(const Trace &trace, const std::vector<RecordShard> &shards, RecordTool &tool)
    : m_trace(trace), m_shards(shards), m_tool(tool), m_queue(shards, trace.threads.size()),
      m_readers(*trace.records, trace.threads.size()), m_states(shards.size())
{
    for (ThreadIndex thread = 0; thread < trace.threads.size(); ++thread)
        m_cursors.emplace_back(*trace.records, thread);
    for (const RecordShard &shard : shards) {
        for (const ShardPiece &piece : shard.pieces)
            m_instructions += piece.thread == noThread ? 0 : std::uint64_t(piece.instructions.count);
    }
}

void Analysis::work(unsigned worker, const Job &job)
{
    Worker self{worker, job};
    m_tool.startWorker(worker);
    while (const std::optional<std::size_t> shard = m_queue.take(job))
        advanceShard(*shard, self);
    m_tool.finishWorker(worker);
}

void Analysis::advanceShard(std::size_t shard, Worker &worker)
{
    ShardState &state = m_states[shard];
    if (!std::exchange(state.isStarted, true))
        m_tool.startShard(shard);
    bool isExhausted = false;
    while (const ShardPiece *piece = m_queue.nextPiece(shard, isExhausted)) {
        worker.job.checkStop();
        if (state.flow == RecordTool::Flow::Continue)
            state.flow = readPiece(shard, *piece, worker);
        m_queue.finishPiece(shard);
    }
    if (isExhausted) {
        m_tool.finishShard(shard);
        m_queue.finishShard();
    }
}

RecordTool::Flow Analysis::readPiece(std::size_t shard, const ShardPiece &piece, Worker &worker)
{
    ShardState &state = m_states[shard];
    const auto deliver = [&](RecordBatch &batch, std::int64_t instructions, const RecordDecoder &decoder) {
        StreamPosition &at = batch.position;
        at.shard = shard;
        at.worker = worker.index;
        at.core = m_shards[shard].core;
        at.thread = piece.thread;
        if (piece.thread != noThread) {
            at.pid = m_trace.threads[piece.thread].pid.value_or(-1);
            at.tid = m_trace.threads[piece.thread].tid;
        }
        at.shardInstructions = std::exchange(state.instructions, state.instructions + instructions);
        at.shardRecords = std::exchange(state.records, state.records + std::ssize(batch.raw));
        if (m_tool.decodes()) {
            decoder.decode(batch, worker.decoded);
            batch.decoded = worker.decoded;
        }
        worker.job.report("Reading records", m_instructionsRead += std::uint64_t(instructions), m_instructions);
        return m_tool.read(batch);
    };
    if (piece.kind == ShardPiece::Kind::Thread) {
        const ThreadCursor::Reading reading{*m_trace.records, m_readers, worker.job,
                                            m_shards[shard].changesAtTimestamps};
        return m_cursors[piece.thread].read(piece.instructions, reading, deliver);
    }
    const Record gap{RecordType::Marker,
                     std::uint16_t(piece.kind == ShardPiece::Kind::Wait ? Marker::CoreWait : Marker::CoreIdle),
                     std::uint64_t(piece.instructions.count)};
    RecordBatch batch{.raw = {&gap, 1}, .nextPcAt = [](std::size_t) { return std::uint64_t(0); }};
    return deliver(batch, 0, {});
}

} // namespace

Table analyze(const Trace &trace, const std::vector<RecordShard> &shards, RecordTool &tool, const Job &job)
{
    const auto workers = unsigned(std::min<std::size_t>(job.workerCount(), shards.size()));
    Analysis analysis(trace, shards, tool);
    tool.prepare(shards, workers);
    parallelFor(job, workers, [&](const Task &task) { analysis.work(unsigned(task.index), task.job); });
    return tool.merge();
}

} // namespace corelane
