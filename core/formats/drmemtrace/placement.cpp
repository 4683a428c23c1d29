#include "core/formats/drmemtrace/placement.h"

#include "core/base/limits.h"
#include "core/base/text.h"

namespace corelane::drmemtrace {
namespace {

class Placer {
public:
    void add(const Input &input, std::uint32_t number)
    {
        const Digest &digest = input.index->digest;
        const auto firstNamed = std::ranges::find_if(digest.pieces, [](const Piece &piece) { return !!piece.tid; });
        ThreadIndex thread = firstNamed == digest.pieces.end() ? noThread : threadOf(input, *firstNamed->tid);
        PlacedPiece next{.input = number};
        std::span events(digest.events);
        m_kernelDepth = 0;
        m_other.add(digest.counts);
        for (const Piece &piece : digest.pieces) {
            if (piece.tid && std::exchange(thread, threadOf(input, *piece.tid)) != thread)
                next.turnStep = next.step;
            if (next.piece && next.piece->chunk != piece.chunk)
                next.offset = 0;
            next.piece = &piece;
            next.events = events.first(piece.events);
            events = events.subspan(piece.events);
            give(thread, next);
            movePast(next);
        }
    }

    Placement finish(std::int64_t uniqueInstructions)
    {
        const auto markers = [this](Marker kind) { return m_markers[std::size_t(kind)]; };
        m_result.counts = {{"instructions", m_totals.instructions},
                           {"unique_instructions", uniqueInstructions},
                           {"non_fetched_instructions", m_other.nonFetched},
                           {"kernel_instructions", m_kernelInstructions},
                           {"loads", m_totals.loads},
                           {"stores", m_totals.stores},
                           {"prefetches", m_other.prefetches},
                           {"icache_flushes", m_other.instructionFlushes},
                           {"dcache_flushes", m_other.dataFlushes},
                           {"timestamp_cpu_markers", markers(Marker::Timestamp) + markers(Marker::Cpu)},
                           {"idle_markers", markers(Marker::CoreIdle)},
                           {"wait_markers", markers(Marker::CoreWait)},
                           {"kernel_transfer_markers", m_other.kernelTransfers},
                           {"function_id_markers", markers(Marker::FunctionId)},
                           {"syscalls", markers(Marker::Syscall)},
                           {"blocking_syscalls", markers(Marker::MaybeBlocking)}};
        return std::move(m_result);
    }

private:
    static void addTo(ThreadTotals &totals, const Piece &piece)
    {
        totals.instructions += piece.instructions;
        totals.loads += piece.loads;
        totals.stores += piece.stores;
    }

    ThreadIndex threadOf(const Input &input, std::uint64_t tid)
    {
        if (tid == noRecordValue)
            return noThread;
        const auto [known, isNew] = m_indexes.try_emplace({input.workload, tid}, ThreadIndex(m_indexes.size()));
        if (m_indexes.size() > limits::threads)
            throw FileError(input.path, {}, "the trace is over the limit of " + formatCount(limits::threads, "thread"),
                            "Open fewer of its files.");
        if (isNew) {
            m_result.threads.push_back({.tid = TargetId(tid), .job = {input.workload}, .totals = ThreadTotals()});
            m_result.pieces.emplace_back();
        }
        return known->second;
    }

    void give(ThreadIndex index, const PlacedPiece &placed)
    {
        const Piece &piece = *placed.piece;
        addTo(m_totals, piece);
        if (index == noThread) {
            m_result.unowned.push_back(placed);
            return;
        }
        m_result.pieces[index].push_back(placed);
        Thread &thread = m_result.threads[index];
        addTo(*thread.totals, piece);
        if (!thread.pid && piece.pid && piece.pid != noRecordValue)
            thread.pid = TargetId(*piece.pid);
    }

    void movePast(PlacedPiece &placed)
    {
        std::int64_t counted = 0;
        const auto countKernelUpTo = [&](std::int64_t instructions) {
            m_kernelInstructions += m_kernelDepth > 0 ? instructions - counted : 0;
            counted = instructions;
        };
        for (const Event &event : placed.events) {
            if (!placed.state.pass(event))
                continue;
            countKernelUpTo(event.instructions());
            std::int64_t markers = 1;
            switch (event.kind()) {
            case Marker::Timestamp:
                m_result.earliestTimestamp = std::min(m_result.earliestTimestamp, event.value);
                break;
            case Marker::CoreIdle:
            case Marker::CoreWait:
                markers = std::int64_t(event.value);
                placed.step += markers;
                break;
            case Marker::SyscallTraceStart:
            case Marker::ContextSwitchStart:
            case Marker::HardwareEvent:
                ++m_kernelDepth;
                break;
            case Marker::SyscallTraceEnd:
            case Marker::ContextSwitchEnd:
            case Marker::HardwareReturn:
                m_kernelDepth -= std::int64_t(m_kernelDepth > 0);
                break;
            default:
                break;
            }
            m_markers[std::size_t(event.kind())] += markers;
        }
        countKernelUpTo(placed.piece->instructions);
        placed.step += placed.piece->instructions;
        placed.offset += placed.piece->records;
    }

    Placement m_result;
    std::map<std::pair<std::uint32_t, std::uint64_t>, ThreadIndex> m_indexes;
    ThreadTotals m_totals;
    OtherCounts m_other;
    std::array<std::int64_t, 256> m_markers{};
    std::int64_t m_kernelDepth = 0;
    std::int64_t m_kernelInstructions = 0;
};

} // namespace

bool InputState::pass(const Event &event)
{
    switch (event.kind()) {
    case Marker::ChunkFooter:
        repeatsTimestamp = repeatsCpu = true;
        break;
    case Marker::Timestamp:
        if (std::exchange(repeatsTimestamp, false))
            return false;
        timestamp = event.value;
        break;
    case Marker::Cpu:
        return !std::exchange(repeatsCpu, false);
    case Marker::Window:
        window = event.value;
        break;
    default:
        break;
    }
    return true;
}

Placement placePieces(const std::vector<Input> &inputs, std::int64_t uniqueInstructions, const Job &job)
{
    Placer placer;
    for (std::uint32_t number = 0; number < inputs.size(); ++number) {
        job.checkStop();
        placer.add(inputs[number], number);
    }
    Placement placement = placer.finish(uniqueInstructions);
    if (std::ranges::any_of(inputs, &Input::isCoreSharded)) {
        for (std::vector<PlacedPiece> &pieces : placement.pieces)
            std::ranges::stable_sort(pieces, {}, &PlacedPiece::turnStep);
    }
    return placement;
}

} // namespace corelane::drmemtrace
