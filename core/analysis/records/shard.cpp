#include "core/analysis/records/shard.h"

#include "core/analysis/records/threadcursor.h"
#include "core/analysis/schedule/totals.h"
#include "core/base/error.h"
#include "core/query/tablekind.h"
#include "core/trace/schedulingevents.h"

namespace corelane {
namespace {

void requireAvailable(const std::string &reason)
{
    if (!reason.empty())
        throw Error(reason);
}

void appendGaps(const CoreLane &lane, Span between, bool idles, std::vector<ShardPiece> &pieces)
{
    const auto append = [&](ShardPiece::Kind kind, Span span) {
        if (!span.empty() && (idles || kind == ShardPiece::Kind::Wait))
            pieces.push_back({.kind = kind, .instructions = {.count = span.length()}, .start = span.begin});
    };
    for (const Span whole : overlapping(lane.waits, between)) {
        const Span wait = whole.clippedTo(between);
        append(ShardPiece::Kind::Idle, {between.begin, wait.begin});
        append(ShardPiece::Kind::Wait, wait);
        between.begin = wait.end;
    }
    append(ShardPiece::Kind::Idle, between);
}

RecordShard shardOfLane(const Query &query, const CoreLane &lane)
{
    const Schedule &schedule = *query.schedule;
    const Span window = query.window();
    const Span active = lane.active.clippedTo(window);
    const bool idles = schedule.axis == Axis::Steps && schedule.gapsAreIdle;
    RecordShard shard{.core = lane.id, .changesAtTimestamps = schedule.axis == Axis::Nanoseconds};
    Time reached = active.begin;
    for (const Run &run : overlapping(lane.runs, window)) {
        appendGaps(lane, {reached, run.span.begin}, idles, shard.pieces);
        reached = run.span.end;
        const InstructionRange instructions = instructionsWithin(lane, std::size_t(&run - lane.runs.data()), window);
        // A thread with no instructions at all may still have accesses and markers.
        const bool holdsRecords = instructions.count > 0 || instructionCountOf(*query.trace->records, run.thread) == 0;
        if (query.includes(run.thread) && holdsRecords)
            shard.pieces.push_back({.thread = run.thread, .instructions = instructions, .start = run.span.begin});
    }
    appendGaps(lane, {reached, active.end}, idles, shard.pieces);
    return shard;
}

/// For each thread, the instructions that the query asks about, if any.
std::vector<std::optional<InstructionRange>> askedInstructions(const Query &query)
{
    requireAvailable(whyNoRecords(query));
    std::vector<std::optional<InstructionRange>> asked(query.trace->threads.size());
    if (!query.range) {
        for (ThreadIndex thread = 0; thread < asked.size(); ++thread) {
            if (query.includes(thread))
                asked[thread] = {0, instructionCountOf(*query.trace->records, thread)};
        }
        return asked;
    }
    for (const RecordShard &core : coreShards(query)) {
        for (const auto &[kind, thread, part, start] : core.pieces) {
            if (kind != ShardPiece::Kind::Thread)
                continue;
            const InstructionRange known = asked[thread].value_or(part);
            const std::int64_t first = std::min(known.first, part.first);
            asked[thread] = {first, std::max(known.first + known.count, part.first + part.count) - first};
        }
    }
    return asked;
}

void appendStampedPieces(const ThreadEvents &source, InstructionRange asked, std::vector<ShardPiece> &pieces)
{
    const std::int64_t end = asked.first + asked.count;
    ShardPiece open{.thread = source.thread, .instructions = {.first = asked.first}};
    for (const SchedulingEvent &event : source.events) {
        if (event.kind != SchedulingEventKind::Timestamp || (event.ordinal >= end && event.ordinal > 0))
            continue;
        if (event.ordinal > open.instructions.first) {
            open.instructions.count = event.ordinal - open.instructions.first;
            pieces.push_back(open);
            open.instructions.first = event.ordinal;
        }
        open.start = std::max(open.start, Time(event.value));
    }
    open.instructions.count = end - open.instructions.first;
    pieces.push_back(open);
}

} // namespace

std::string whyNoRecords(const Query &query)
{
    if (query.trace->records)
        return {};
    return "Only a drmemtrace holds every instruction and access. "
           "Record one with DynamoRIO: drrun -t drmemtrace -offline -- COMMAND";
}

std::string whyNoCoreRecords(const Query &query)
{
    return query.trace->records ? whyNoSchedule(query) : whyNoRecords(query);
}

std::vector<RecordShard> threadShards(const Query &query)
{
    const auto asked = askedInstructions(query);
    const bool isTimed = query.axis() == Axis::Nanoseconds;
    std::vector<RecordShard> shards;
    for (ThreadIndex thread = 0; thread < asked.size(); ++thread) {
        if (asked[thread])
            shards.push_back({.thread = thread,
                              .pieces = {{.thread = thread, .instructions = *asked[thread]}},
                              .changesAtTimestamps = isTimed});
    }
    return shards;
}

std::vector<RecordShard> coreShards(const Query &query)
{
    requireAvailable(whyNoCoreRecords(query));
    std::vector<RecordShard> shards;
    for (const CoreLane &lane : query.schedule->cores)
        shards.push_back(shardOfLane(query, lane));
    return shards;
}

RecordShard serialShard(const Query &query)
{
    const auto asked = askedInstructions(query);
    RecordShard shard;
    if (const SchedulingEvents *events = query.trace->schedulingEvents.get()) {
        shard.changesAtTimestamps = true;
        for (const ThreadEvents &source : events->threads) {
            if (asked[source.thread])
                appendStampedPieces(source, *asked[source.thread], shard.pieces);
        }
    } else {
        // The trace came scheduled, with synthetic timestamps, so its runs give the order.
        for (const RecordShard &core : coreShards(query))
            std::ranges::copy_if(core.pieces, std::back_inserter(shard.pieces),
                                 [](const ShardPiece &piece) { return piece.kind == ShardPiece::Kind::Thread; });
    }
    std::ranges::stable_sort(shard.pieces, {}, &ShardPiece::start);
    return shard;
}

RecordShard runShard(const Schedule &schedule, std::size_t lane, std::size_t run)
{
    const CoreLane &core = schedule.cores[lane];
    RecordShard shard{.core = core.id, .changesAtTimestamps = schedule.axis == Axis::Nanoseconds};
    if (core.instructions[run].count > 0)
        shard.pieces.push_back({.thread = core.runs[run].thread, .instructions = core.instructions[run]});
    return shard;
}

} // namespace corelane
