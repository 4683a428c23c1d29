#include "core/analysis/records/recordtool.h"
#include "core/base/error.h"
#include "core/base/idmap.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"

#include <fmt/format.h>
#include <tsl/robin_map.h>

namespace corelane {
namespace {

/// Addresses are virtual, so those of two processes are never the same line.
struct CacheLine {
    std::uint64_t number = 0;
    /// From 1, so that an empty way matches nothing.
    std::uint64_t process = 0;

    bool operator==(const CacheLine &) const = default;
};

struct CacheLineHash {
    std::size_t operator()(const CacheLine &line) const { return IdMixer()(line.number + (line.process << 40)); }
};

struct CacheTotals {
    std::int64_t core = 0;
    std::int64_t instructions = 0;
    std::int64_t accesses = 0;
    std::int64_t misses = 0;
    std::int64_t lines = 0;
};

class LruCache {
public:
    explicit LruCache(const AnalysisOptions &options)
        : m_lineBits(std::countr_zero(std::uint64_t(options.cacheLineBytes))), m_ways(options.cacheWays),
          m_sets(options.cacheBytes / options.cacheLineBytes / options.cacheWays), m_lines(m_sets * m_ways)
    {
    }

    void read(std::span<const Record> records, std::uint64_t process, CacheTotals &totals)
    {
        const std::uint64_t offsetMask = (std::uint64_t(1) << m_lineBits) - 1;
        std::int64_t accesses = 0;
        for (const Record &record : records) {
            if (record.type > RecordType::Store)
                continue;
            ++accesses;
            const std::uint64_t first = record.value >> m_lineBits;
            const std::uint64_t more =
                ((record.value & offsetMask) + record.size - unsigned(record.size > 0)) >> m_lineBits;
            for (std::uint64_t extra = 0; extra <= more; ++extra)
                touch({first + extra, process}, totals);
        }
        totals.accesses += accesses;
    }

private:
    /// A set lists its lines from the most recently used on.
    void touch(CacheLine line, CacheTotals &totals)
    {
        const std::uint64_t number = (m_sets & (m_sets - 1)) == 0 ? line.number & (m_sets - 1) : line.number % m_sets;
        CacheLine *const set = &m_lines[number * m_ways];
        CacheLine moved = line;
        for (std::size_t way = 0; way < m_ways; ++way) {
            std::swap(moved, set[way]);
            if (moved == line)
                return;
        }
        ++totals.misses;
        std::uint64_t &seen = m_seen[{line.number / 64, line.process}];
        const std::uint64_t bit = std::uint64_t(1) << (line.number % 64);
        totals.lines += std::int64_t((seen & bit) == 0);
        seen |= bit;
    }

    int m_lineBits;
    std::size_t m_ways;
    std::size_t m_sets;
    std::vector<CacheLine> m_lines;
    /// A bit for each line that was ever loaded, 64 neighbours to an entry.
    tsl::robin_map<CacheLine, std::uint64_t, CacheLineHash> m_seen;
};

class CacheTool final : public RecordTool {
public:
    explicit CacheTool(const Query &query) : m_options(query.options)
    {
        std::map<std::pair<std::vector<TargetId>, std::optional<TargetId>>, std::uint64_t> numbers;
        for (const Thread &thread : query.trace->threads)
            m_processes.push_back(numbers.try_emplace({thread.job, thread.pid}, numbers.size() + 1).first->second);
    }

    void prepare(std::span<const RecordShard> shards, unsigned /*workers*/) override
    {
        m_caches.resize(shards.size());
        for (const RecordShard &shard : shards) {
            CacheTotals &totals = m_totals.emplace_back(CacheTotals{.core = *shard.core});
            for (const ShardPiece &piece : shard.pieces)
                totals.instructions += piece.kind == ShardPiece::Kind::Thread ? piece.instructions.count : 0;
        }
    }

    void startShard(std::size_t shard) override { m_caches[shard].emplace(m_options); }
    void finishShard(std::size_t shard) override { m_caches[shard].reset(); }

    Flow read(const RecordBatch &batch) override
    {
        const StreamPosition &at = batch.position;
        if (at.thread == noThread)
            return Flow::Continue;
        // A copy, since the totals of cores that other workers hold lie in the same cache line.
        CacheTotals totals = m_totals[at.shard];
        m_caches[at.shard]->read(batch.raw, m_processes[at.thread], totals);
        m_totals[at.shard] = totals;
        return Flow::Continue;
    }

    [[nodiscard]] Table merge() override
    {
        const auto per = [](std::int64_t count, std::int64_t whole) {
            return double(count) / double(std::max<std::int64_t>(whole, 1));
        };
        return TableBuilder<CacheTotals>()
            .column({.name = "core", .title = "Core", .unit = Unit::Id, .isKey = true},
                    [](const CacheTotals &row) { return row.core; })
            .column({"instructions", "Instructions"}, [](const CacheTotals &row) { return row.instructions; })
            .column({"accesses", "Accesses"}, [](const CacheTotals &row) { return row.accesses; })
            .column({.name = "misses", .title = "Misses", .hasBar = true},
                    [](const CacheTotals &row) { return row.misses; })
            .column({"miss_share", "Miss share", Unit::Share},
                    [per](const CacheTotals &row) { return std::min(1.0, per(row.misses, row.accesses)); })
            .column({"mpki", "Misses per 1000 instructions", Unit::Ratio},
                    [per](const CacheTotals &row) { return 1000 * per(row.misses, row.instructions); })
            .column({"lines", "Lines touched"}, [](const CacheTotals &row) { return row.lines; })
            .build(std::move(m_totals));
    }

private:
    const AnalysisOptions &m_options;
    std::vector<std::uint64_t> m_processes;
    std::vector<std::optional<LruCache>> m_caches;
    std::vector<CacheTotals> m_totals;
};

void validateCaches(const AnalysisOptions &options, std::size_t cores)
{
    if (options.cacheLineBytes < 1 || !std::has_single_bit(std::uint64_t(options.cacheLineBytes)))
        throw UsageError(fmt::format("--cache-line must be a power of two, not {}.", options.cacheLineBytes));
    const std::int64_t lines = options.cacheBytes / options.cacheLineBytes;
    if (options.cacheWays < 1 || lines < 1 || options.cacheBytes % options.cacheLineBytes != 0
        || lines % options.cacheWays != 0)
        throw UsageError(fmt::format("A cache of {} bytes cannot be divided into sets of {} lines of {} bytes. Make "
                                     "--cache-size a multiple of --cache-ways times --cache-line.",
                                     options.cacheBytes, options.cacheWays, options.cacheLineBytes));
    const std::size_t lineLimit = limits::heldBytes / sizeof(CacheLine);
    if (std::size_t(lines) > lineLimit / cores)
        throw UsageError(fmt::format("The caches of all cores may hold {} together. Choose a smaller --cache-size.",
                                     formatCount(lineLimit, "line")));
}

Table cachesTable(const Query &query, const Job &job)
{
    const AnalysisOptions &options = query.options;
    validateCaches(options, query.schedule->cores.size());
    CacheTool tool(query);
    Table table = analyze(*query.trace, coreShards(query), tool, job);
    table.notes.push_back(
        fmt::format("Each core has a private LRU data cache of {}, with {} and {}-byte lines. It starts "
                    "empty, and one core's stores do not evict another's lines.",
                    formatBytes(options.cacheBytes), formatCount(options.cacheWays, "way"), options.cacheLineBytes));
    const auto isWithoutAccesses = [](const RecordInput &input) {
        return (input.fileType & (filetype::filtered | filetype::dataFiltered | filetype::noData)) != 0;
    };
    if (std::ranges::any_of(query.trace->records->inputs(), isWithoutAccesses))
        table.notes.emplace_back(
            "The tracer left out some or all data accesses, so these are not the program's own rates.");
    return table;
}

const Registered<TableKind> cachesKind({
    .name = "caches",
    .title = "Caches",
    .rowIs = "a core's simulated private data cache",
    .order = 72,
    .whyUnavailable = whyNoCoreRecords,
    .make = cachesTable,
    .hasTab = false,
    .isCostly = true,
});

} // namespace
} // namespace corelane
