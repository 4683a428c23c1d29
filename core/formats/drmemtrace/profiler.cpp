#include "core/formats/drmemtrace/profiler.h"

#include "core/formats/drmemtrace/inputindex.h"

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>

namespace corelane::drmemtrace {
namespace {

using RangesByThread = std::map<ThreadIndex, std::vector<InstructionRange>>;

/// An extent, by its place in its thread's list.
struct ExtentRef {
    ThreadIndex thread = noThread;
    std::size_t index = 0;

    auto operator<=>(const ExtentRef &) const = default;
};

/// Extents that one worker goes through in order, since each needs the call stack that an earlier one leaves.
using Pass = std::vector<ExtentRef>;

/// Sorted, disjoint, not empty and within each thread's instructions.
RangesByThread joinedRanges(std::vector<ThreadInstructions> parts, const RecordSource &records)
{
    std::ranges::sort(parts, {}, [](const ThreadInstructions &part) { return part.range.first; });
    RangesByThread joined;
    for (const auto &[thread, range] : parts) {
        const RecordExtent &last = records.extentsOf(thread).back();
        const std::int64_t total = last.firstInstruction + last.instructions;
        const std::int64_t first = std::clamp<std::int64_t>(range.first, 0, total);
        const auto end = std::int64_t(std::clamp<__int128_t>(__int128_t(range.first) + range.count, first, total));
        if (first == end)
            continue;
        std::vector<InstructionRange> &ranges = joined[thread];
        if (ranges.empty() || first > ranges.back().first + ranges.back().count)
            ranges.push_back({first, 0});
        ranges.back().count = std::max(ranges.back().count, end - ranges.back().first);
    }
    return joined;
}

/// Reads extents of one input, going on from the last where it can.
class ExtentReader {
public:
    /// Calls `visit` with the extent's records a batch at a time, until that returns false.
    template<class Visit>
    void read(const RecordSource &records, const RecordExtent &extent, std::span<Record> batch, const Job &job,
              Visit visit)
    {
        if (!m_stream || m_chunk != extent.chunk || m_position > extent.offset) {
            m_stream = records.open(extent.input, extent.chunk);
            m_chunk = extent.chunk;
            m_position = 0;
        }
        for (const std::int64_t end = extent.offset + extent.records; m_position < end;) {
            job.checkStop();
            const bool isBefore = m_position < extent.offset;
            const auto wanted = std::size_t((isBefore ? extent.offset : end) - m_position);
            const std::size_t count = m_stream->read(batch.first(std::min(wanted, batch.size())));
            m_position += std::int64_t(count);
            if (count == 0 || (!isBefore && !visit(batch.first(count))))
                return;
        }
    }

private:
    std::unique_ptr<RecordStream> m_stream;
    std::uint32_t m_chunk = 0;
    std::int64_t m_position = 0;
};

class RecordProfiler final : public InstructionProfiler {
public:
    RecordProfiler(std::shared_ptr<const RecordSource> records, std::vector<WorkloadCode> code, SymbolOptions symbols)
        : m_records(std::move(records)), m_code(std::move(code)), m_symbols(std::move(symbols))
    {
    }

    [[nodiscard]] Profile profile(const std::vector<ThreadInstructions> &parts, const Job &job) const override
    {
        return answer({.ranges = joinedRanges(parts, *m_records), .wantsStacks = true}, job);
    }

    [[nodiscard]] Profile majorityProfile(const std::vector<ThreadInstructions> &parts, const Job &job) const override
    {
        return answer({.ranges = joinedRanges(parts, *m_records), .wantsStacks = false}, job);
    }

private:
    struct Request {
        RangesByThread ranges;
        bool wantsStacks = true;
        std::uint64_t totalRecords = 0;
        std::atomic<std::uint64_t> doneRecords = 0;
    };

    struct Worker {
        std::vector<Record> batch;
        std::map<std::uint32_t, StackCounter> counters;
    };

    [[nodiscard]] Profile answer(Request request, const Job &job) const
    {
        std::vector<Pass> passes;
        for (const auto &[thread, ranges] : request.ranges)
            addPasses(thread, request, passes);
        joinPassesThatShareChunks(passes);
        std::ranges::stable_sort(passes, std::greater(), &Pass::size);
        for (const Pass &pass : passes) {
            for (const ExtentRef &step : pass)
                request.totalRecords += std::uint64_t(extentAt(step).records);
        }

        std::vector<Worker> workers(job.workerCount());
        parallelFor(job, passes.size(),
                    [&](const Task &task) { runPass(passes[task.index], request, workers[task.worker], task.job); });
        CountersByWorkload counters(m_code.size());
        for (const Worker &worker : workers) {
            for (const auto &[workload, counter] : worker.counters)
                counters[workload].push_back(&counter);
        }
        return profileOfCounters(counters, m_code, m_symbols,
                                 request.wantsStacks ? KeptModules::All : KeptModules::Majority, job);
    }

    [[nodiscard]] const RecordExtent &extentAt(ExtentRef place) const
    {
        return m_records->extentsOf(place.thread)[place.index];
    }

    /// The state at an extent's start, if that is known without reading what comes before.
    [[nodiscard]] std::optional<ThreadWalk> checkpointAt(ExtentRef place, const Request &request) const
    {
        const std::uint64_t fileType = m_records->inputs()[extentAt(place).input].fileType;
        if (place.index == 0 || !request.wantsStacks || hasFilteredInstructions(fileType))
            return ThreadWalk{.followsCalls = request.wantsStacks};
        const std::lock_guard lock(m_mutex);
        const auto found = m_checkpoints.find(place);
        return found == m_checkpoints.end() ? std::nullopt : std::optional(found->second);
    }

    /// Each needed extent is reached from the nearest checkpoint, or from the needed one before it.
    void addPasses(ThreadIndex thread, const Request &request, std::vector<Pass> &passes) const
    {
        const std::span<const RecordExtent> extents = m_records->extentsOf(thread);
        std::size_t planned = 0;
        for (const InstructionRange &range : request.ranges.at(thread)) {
            const auto holder = std::ranges::partition_point(extents, [&](const RecordExtent &extent) {
                return extent.firstInstruction + extent.instructions <= range.first;
            });
            std::size_t index = std::max(planned, std::size_t(holder - extents.begin()));
            while (index > planned && !checkpointAt({thread, index}, request))
                --index;
            for (; index < extents.size() && extents[index].firstInstruction < range.first + range.count; ++index) {
                if (checkpointAt({thread, index}, request))
                    passes.emplace_back();
                passes.back().push_back({thread, index});
            }
            planned = index;
        }
    }

    /// Where threads take turns in a chunk, a pass for each would inflate it once for each. One pass does them all
    /// instead, in an order that suits both every input and every thread.
    void joinPassesThatShareChunks(std::vector<Pass> &passes) const
    {
        const auto sharing = std::ranges::partition(passes, [this](const Pass &pass) {
            return std::ranges::all_of(pass, [this](ExtentRef step) { return extentAt(step).offset == 0; });
        });
        std::map<std::uint32_t, std::deque<ExtentRef>> byInput;
        std::set<ExtentRef> left;
        for (const Pass &pass : sharing) {
            left.insert(pass.begin(), pass.end());
            for (const ExtentRef &step : pass)
                byInput[extentAt(step).input].push_back(step);
        }
        passes.erase(sharing.begin(), sharing.end());
        for (auto &[input, steps] : byInput)
            std::ranges::sort(
                steps, {}, [this](ExtentRef step) { return std::pair(extentAt(step).chunk, extentAt(step).offset); });
        Pass joined;
        for (std::size_t before = 0; std::exchange(before, left.size()) != left.size();) {
            for (auto &[input, steps] : byInput) {
                for (; !steps.empty() && !left.contains({steps.front().thread, steps.front().index - 1});
                     steps.pop_front()) {
                    joined.push_back(steps.front());
                    left.erase(steps.front());
                }
            }
        }
        joined.insert(joined.end(), left.begin(), left.end());
        if (!joined.empty())
            passes.push_back(std::move(joined));
    }

    /// Carries a walk over from the extent before `next`, and keeps it for later requests if a chunk begins there.
    void enterExtent(ExtentRef next, ThreadWalk &walk) const
    {
        const RecordExtent &before = extentAt({next.thread, next.index - 1});
        const RecordExtent &extent = extentAt(next);
        if (before.input != extent.input && (m_records->inputs()[extent.input].fileType & filetype::coreSharded) == 0)
            walk.stack.endReturn(0);
        if (walk.followsCalls && (before.input != extent.input || before.chunk != extent.chunk)) {
            const std::lock_guard lock(m_mutex);
            m_checkpoints.try_emplace(next, walk);
        }
    }

    void runPass(const Pass &pass, Request &request, Worker &worker, const Job &job) const
    {
        worker.batch.resize(batchRecords);
        std::map<std::uint32_t, ExtentReader> readers;
        std::map<ExtentRef, ThreadWalk> arriving;
        for (const ExtentRef &step : pass) {
            const RecordExtent &extent = extentAt(step);
            const RecordInput &input = m_records->inputs()[extent.input];
            const std::vector<InstructionRange> &ranges = request.ranges.at(step.thread);
            const std::int64_t lastNeeded = ranges.back().first + ranges.back().count;
            auto arrived = arriving.extract(step);
            ThreadWalk walk = arrived ? std::move(arrived.mapped()) : checkpointAt(step, request).value();
            std::int64_t ordinal = extent.firstInstruction;
            readers[extent.input].read(*m_records, extent, worker.batch, job, [&](std::span<const Record> batch) {
                ordinal = worker.counters[input.workload].walk(batch, input.fileType, walk, ordinal, ranges);
                job.report("Counting functions", request.doneRecords += batch.size(), request.totalRecords);
                return ordinal < lastNeeded;
            });
            const ExtentRef next{step.thread, step.index + 1};
            if (ordinal < lastNeeded && next.index < m_records->extentsOf(step.thread).size()) {
                enterExtent(next, walk);
                arriving.emplace(next, std::move(walk));
            }
        }
    }

    std::shared_ptr<const RecordSource> m_records;
    std::vector<WorkloadCode> m_code;
    SymbolOptions m_symbols;
    mutable std::mutex m_mutex;
    mutable std::map<ExtentRef, ThreadWalk> m_checkpoints;
};

} // namespace

std::shared_ptr<const InstructionProfiler> profilerOf(std::shared_ptr<const RecordSource> records,
                                                      std::vector<WorkloadCode> code, SymbolOptions symbols)
{
    return std::make_shared<const RecordProfiler>(std::move(records), std::move(code), std::move(symbols));
}

} // namespace corelane::drmemtrace
