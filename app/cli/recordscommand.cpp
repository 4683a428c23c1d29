#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/analysis/records/recordlist.h"
#include "core/base/error.h"

#include <fmt/format.h>

namespace corelane::cli {
namespace {

struct RecordsArguments {
    std::vector<std::string> paths;
    std::optional<std::int64_t> core;
    bool isSerial = false;
    bool isRaw = false;
    std::int64_t limit = INT64_MAX;
    QueryArguments query;
};

class RecordPrinter final : public RecordTool {
public:
    RecordPrinter(const Trace &trace, const RecordsArguments &given)
        : m_syscalls(trace.threads.size()), m_isRaw(given.isRaw), m_left(given.limit)
    {
        for (const SyscallTally &tally : trace.syscalls)
            m_syscalls[tally.thread].push_back(tally);
    }

    [[nodiscard]] bool decodes() const override { return !m_isRaw; }

    void prepare(std::span<const RecordShard> /*shards*/, unsigned /*workers*/) override
    {
        printResult(fmt::format(lineFormat, "record", "instruction", "pid", "tid", "kind", "detail"));
    }

    Flow read(const RecordBatch &batch) override
    {
        const StreamPosition &at = batch.position;
        m_text.clear();
        for (const DecodedRecord &decoded : batch.decoded)
            addLine(at, decoded.recordOrdinal, decoded.instructionOrdinal, decoded.record);
        std::int64_t records = at.records;
        std::int64_t instructions = at.instructions;
        for (const Record &record : batch.raw.first(m_isRaw ? batch.raw.size() : 0))
            addLine(at, ++records, instructions += instructionsIn(record), record);
        printResult(m_text);
        return m_left > 0 ? Flow::Continue : Flow::EndShard;
    }

private:
    static constexpr std::string_view lineFormat = "{:>12} {:>12} {:>8} {:>8}  {:<18}{}\n";

    void addLine(const StreamPosition &at, std::int64_t records, std::int64_t instructions, const Record &record)
    {
        if (m_left == 0)
            return;
        --m_left;
        const auto out = std::back_inserter(m_text);
        if (at.thread == noThread)
            fmt::format_to(out, lineFormat, "-", "-", "-", "-", kindOf(record), detailOf(record, {}, noThread));
        else
            fmt::format_to(out, lineFormat, records, instructions, at.pid, at.tid, kindOf(record),
                           detailOf(record, m_syscalls[at.thread], at.thread));
    }

    std::vector<std::vector<SyscallTally>> m_syscalls;
    bool m_isRaw;
    std::int64_t m_left;
    std::string m_text;
};

RecordShard shardOfCore(const Query &query, std::int64_t core)
{
    std::vector<std::int64_t> ids;
    for (RecordShard &shard : coreShards(query)) {
        if (shard.core == core)
            return std::move(shard);
        ids.push_back(*shard.core);
    }
    throw UsageError(
        fmt::format("The {} has no core {}. Its cores are {}.", describeSchedule(query), core, fmt::join(ids, ", ")));
}

/// Everything asked for as one shard, since the lines must come in order and `--limit` counts them all.
RecordShard shardToPrint(const Query &query, const RecordsArguments &given)
{
    if (given.core)
        return shardOfCore(query, *given.core);
    if (given.isSerial)
        return serialShard(query);
    RecordShard all;
    for (const RecordShard &shard : threadShards(query)) {
        all.pieces.push_back(shard.pieces.front());
        all.changesAtTimestamps = shard.changesAtTimestamps;
    }
    return all;
}

Action defineRecords(CLI::App &parser)
{
    const auto given = std::make_shared<RecordsArguments>();
    addPaths(parser, given->paths);
    CLI::Option *core =
        parser.add_option("--core", given->core, "What this core of the chosen schedule ran, with its waits and idles")
            ->option_text("N");
    parser.add_flag("--serial", given->isSerial, "All threads, merged by their timestamps")->excludes(core);
    parser.add_flag("--raw", given->isRaw, "Every record of the file, with headers, encodings and bundles");
    parser.add_option("--limit", given->limit, "Stop after this many records")
        ->check(CLI::PositiveNumber)
        ->option_text("N");
    given->query.addTo(parser);
    return [given] {
        const Query query = given->query.open(given->paths);
        const std::vector<RecordShard> shards{shardToPrint(query, *given)};
        RecordPrinter printer(*query.trace, *given);
        analyze(*query.trace, shards, printer, {});
        return Done;
    };
}

const Registered<Command> recordsCommand({"records", "Print a drmemtrace's records, by thread or in one core's order",
                                          60, defineRecords});

} // namespace
} // namespace corelane::cli
