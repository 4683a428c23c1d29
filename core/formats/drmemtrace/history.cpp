#include "core/formats/drmemtrace/history.h"

#include "core/base/limits.h"
#include "core/formats/drmemtrace/syscallnames.h"

namespace corelane::drmemtrace {
namespace {

constexpr std::uint64_t firstVersionTimingSyscalls = 6;

std::optional<SchedulingEventKind> schedulingKindOf(Marker marker)
{
    switch (marker) {
    case Marker::Timestamp:
        return SchedulingEventKind::Timestamp;
    case Marker::Syscall:
        return SchedulingEventKind::Syscall;
    case Marker::MaybeBlocking:
        return SchedulingEventKind::MaybeBlocking;
    case Marker::SyscallTraceStart:
        return SchedulingEventKind::KernelStart;
    case Marker::SyscallTraceEnd:
        return SchedulingEventKind::KernelEnd;
    case Marker::DirectSwitch:
        return SchedulingEventKind::Direct;
    case Marker::Unschedule:
        return SchedulingEventKind::Unschedule;
    case Marker::Schedule:
        return SchedulingEventKind::Schedule;
    case Marker::Timeout:
        return SchedulingEventKind::Timeout;
    default:
        return {};
    }
}

class Historian {
public:
    Historian(ThreadIndex thread, const Placement &placement, const std::vector<Input> &inputs)
        : m_pieces(placement.pieces[thread]), m_earliest(placement.earliestTimestamp)
    {
        const Input &first = inputs[m_pieces.front().input];
        m_history.fileType = first.fileType();
        m_history.scheduling.thread = thread;
        m_history.scheduling.timesSyscalls = first.index->layout.version >= firstVersionTimingSyscalls;
        m_syscallIdBase = std::uint64_t(1) << (first.index->layout.isNarrow ? 16 : 32);
    }

    ThreadHistory write()
    {
        reserve();
        for (const PlacedPiece &placed : m_pieces) {
            addExtent(placed);
            addEvents(placed);
            m_history.scheduling.instructions += placed.piece->instructions;
        }
        // Near a window's edge a timestamp can lie far in the future.
        std::vector<Stamp> &stamps = m_history.stamps;
        for (std::size_t index = stamps.size(); index-- > 1;)
            stamps[index - 1].time = std::min(stamps[index - 1].time, stamps[index].time);
        return std::move(m_history);
    }

private:
    /// These two lists are most of a trace's memory, so they get no room to spare.
    void reserve()
    {
        std::size_t stamps = 0;
        std::size_t scheduling = 0;
        for (const PlacedPiece &placed : m_pieces) {
            for (const Event &event : placed.events) {
                stamps += std::size_t(event.kind() == Marker::Cpu);
                scheduling += std::size_t(schedulingKindOf(event.kind()).has_value());
            }
        }
        m_history.stamps.reserve(stamps);
        m_history.scheduling.events.reserve(scheduling);
    }

    void addExtent(const PlacedPiece &placed)
    {
        std::vector<RecordExtent> &extents = m_history.extents;
        const RecordExtent last = extents.empty() ? RecordExtent() : extents.back();
        if (extents.empty() || last.input != placed.input || last.chunk != placed.piece->chunk
            || last.offset + last.records != placed.offset)
            extents.push_back({.input = placed.input,
                               .chunk = placed.piece->chunk,
                               .offset = placed.offset,
                               .firstRecord = last.firstRecord + last.records,
                               .firstInstruction = m_history.scheduling.instructions,
                               .repeatsTimestamp = placed.state.repeatsTimestamp,
                               .repeatsCpu = placed.state.repeatsCpu});
        extents.back().records += placed.piece->records;
        extents.back().instructions += placed.piece->instructions;
    }

    void addEvents(const PlacedPiece &placed)
    {
        ThreadEvents &scheduling = m_history.scheduling;
        const std::optional<std::uint32_t> leading = placed.piece->leadingEvents;
        InputState state = placed.state;
        for (std::size_t index = 0; index < placed.events.size(); ++index) {
            const Event &event = placed.events[index];
            m_isLeading = m_isLeading && index != leading && event.kind() != Event::threadExit;
            if (!state.pass(event))
                continue;
            const std::int64_t ordinal = scheduling.instructions + event.instructions();
            if (const auto kind = schedulingKindOf(event.kind())) {
                scheduling.events.push_back({ordinal, event.value, *kind});
                scheduling.leadingEvents += std::size_t(m_isLeading);
            }
            if (event.kind() == Marker::Cpu && state.timestamp)
                addStamp(placed.input, state, event.value, ordinal);
            addSyscallMarker(event);
            addFunctionMarker(event, ordinal);
        }
        m_isLeading = m_isLeading && !leading;
    }

    void addStamp(std::uint32_t input, const InputState &state, std::uint64_t cpu, std::int64_t ordinal)
    {
        const std::pair place(input, state.window);
        if (std::exchange(m_stampPlace, place) != place && !m_history.stamps.empty())
            m_history.stamps.back().leavesWindow = true;
        const auto microseconds = std::min<std::uint64_t>(*state.timestamp - m_earliest, limits::time / 1000);
        m_history.stamps.push_back({.time = Time(microseconds) * 1000, .cpu = cpu, .instructions = ordinal});
    }

    void addSyscallMarker(const Event &event)
    {
        if (event.kind() == Marker::Syscall) {
            ++m_history.syscallCounts[std::int64_t(event.value)];
            m_function.reset();
            m_isInFutex = false;
        }
        if (m_history.stamps.empty())
            return;
        if (event.kind() == Marker::Syscall)
            m_history.stamps.back().syscall = std::uint32_t(std::min<std::uint64_t>(event.value, Stamp::noSyscall));
        else if (event.kind() == Marker::MaybeBlocking)
            m_history.stamps.back().mayBlock = m_history.scheduling.timesSyscalls;
    }

    void addFunctionMarker(const Event &event, std::int64_t ordinal)
    {
        const Marker kind = event.kind();
        if (kind == Marker::FunctionId)
            m_function = event.value;
        else if (m_function && *m_function >= m_syscallIdBase)
            addSyscallDetail(event, *m_function - m_syscallIdBase);
        else if (m_function && (kind == Marker::ReturnAddress || kind == Marker::ReturnValue))
            m_history.calls.push_back({*m_function, ordinal, m_history.stamps.size(), kind == Marker::ReturnValue});
    }

    void addSyscallDetail(const Event &event, std::uint64_t number)
    {
        std::vector<FutexCall> &calls = m_history.futexCalls;
        if (event.kind() == Marker::Argument && !m_history.stamps.empty() && isFutex(m_history.fileType, number)) {
            if (!m_isInFutex || calls.back().result)
                calls.push_back({.stamp = m_history.stamps.size() - 1});
            m_isInFutex = true;
            if (FutexCall &call = calls.back(); call.argumentCount < call.arguments.size())
                call.arguments[call.argumentCount++] = event.value;
        } else if (m_isInFutex && event.kind() == Marker::ReturnValue) {
            calls.back().result = event.value;
        } else if (m_isInFutex && event.kind() == Marker::SyscallFailed) {
            calls.back().failed = true;
        }
    }

    const std::vector<PlacedPiece> &m_pieces;
    std::uint64_t m_earliest;
    /// A function id from here up is that of a system call.
    std::uint64_t m_syscallIdBase = 0;
    ThreadHistory m_history;
    std::pair<std::uint32_t, std::uint64_t> m_stampPlace;
    std::optional<std::uint64_t> m_function;
    bool m_isLeading = true;
    bool m_isInFutex = false;
};

} // namespace

ThreadHistory historyOf(ThreadIndex thread, const Placement &placement, const std::vector<Input> &inputs)
{
    return Historian(thread, placement, inputs).write();
}

} // namespace corelane::drmemtrace
