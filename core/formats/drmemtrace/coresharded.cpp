#include "core/formats/drmemtrace/schedules.h"
#include "core/formats/drmemtrace/syscallnames.h"

namespace corelane::drmemtrace {
namespace {

/// Consecutive instructions of one thread on one core.
struct Stretch {
    Run run;
    std::uint32_t core = 0;
    std::int64_t firstInstruction = 0;
    /// Set if a call that may block follows its last instruction.
    std::optional<std::uint32_t> blockCause;
};

class StepCounter {
public:
    explicit StepCounter(const std::vector<Input> &inputs) : m_inputs(inputs), m_stretches(inputs.size())
    {
        m_schedule.axis = Axis::Steps;
        m_schedule.countsInstructions = true;
        for (std::size_t core = 0; core < inputs.size(); ++core)
            m_schedule.cores.push_back({.id = std::int64_t(core)});
    }

    void addThread(ThreadIndex thread, const std::vector<PlacedPiece> &pieces)
    {
        m_thread = thread;
        m_ordinal = 0;
        m_lastCore.reset();
        for (const PlacedPiece &placed : pieces)
            addPiece(placed);
    }

    Schedule finish(std::size_t threads)
    {
        std::vector<std::vector<const Stretch *>> byThread(threads);
        for (std::size_t core = 0; core < m_stretches.size(); ++core) {
            CoreLane &lane = m_schedule.cores[core];
            m_schedule.span.end = std::max(m_schedule.span.end, lane.active.end);
            lane.waits = joined(std::move(lane.waits));
            lane.unknown = joined(std::move(lane.unknown));
            std::ranges::sort(m_stretches[core], {}, [](const Stretch &stretch) { return stretch.run.span.begin; });
            for (const Stretch &stretch : m_stretches[core]) {
                lane.runs.push_back(stretch.run);
                lane.instructions.push_back({stretch.firstInstruction, stretch.run.span.length()});
                byThread[stretch.run.thread].push_back(&stretch);
            }
        }
        for (std::vector<const Stretch *> &stretches : byThread)
            m_schedule.threads.push_back(statesOf(std::move(stretches)));
        m_schedule.blockCauses = m_causes.names();
        return std::move(m_schedule);
    }

private:
    static std::vector<Span> joined(std::vector<Span> spans)
    {
        std::ranges::sort(spans, {}, &Span::begin);
        std::vector<Span> result;
        for (const Span &span : spans) {
            if (!result.empty() && result.back().end == span.begin)
                result.back().end = span.end;
            else
                result.push_back(span);
        }
        return result;
    }

    static std::vector<StateChange> statesOf(std::vector<const Stretch *> stretches)
    {
        std::ranges::stable_sort(stretches, {}, [](const Stretch *stretch) { return stretch->run.span.begin; });
        std::vector<StateChange> changes;
        for (std::size_t index = 0; index < stretches.size(); ++index) {
            const Stretch &stretch = *stretches[index];
            const Span span = stretch.run.span;
            changes.push_back({span.begin, stretch.core, ThreadState::Running});
            const bool isLast = index + 1 == stretches.size();
            // The cores were not written in lockstep, so by their own steps a thread can seem to be on two at once.
            if (!isLast && stretches[index + 1]->run.span.begin <= span.end)
                continue;
            if (isLast || stretch.run.reason == EndReason::Exit)
                changes.push_back({.time = span.end, .state = ThreadState::Absent});
            else if (stretch.blockCause)
                changes.push_back({span.end, *stretch.blockCause, ThreadState::Blocked});
            else
                changes.push_back({.time = span.end, .state = ThreadState::Runnable});
        }
        return changes;
    }

    /// The thread's latest stretch on this core, or else anywhere.
    Stretch *latestStretch(std::uint32_t core)
    {
        if (!m_stretches[core].empty() && m_stretches[core].back().run.thread == m_thread)
            return &m_stretches[core].back();
        return m_lastCore ? &m_stretches[*m_lastCore].back() : nullptr;
    }

    void addInstructions(std::uint32_t core, Span steps)
    {
        if (steps.empty())
            return;
        if (m_thread == noThread) {
            m_schedule.cores[core].unknown.push_back(steps);
            return;
        }
        Stretch *latest = latestStretch(core);
        if (latest && latest->core == core && latest->run.span.end == steps.begin) {
            latest->run = {{latest->run.span.begin, steps.end}, m_thread, EndReason::Switch};
            latest->blockCause.reset();
        } else {
            m_stretches[core].push_back({{steps, m_thread, EndReason::Switch}, core, m_ordinal});
        }
        m_ordinal += steps.length();
        m_lastCore = core;
        m_syscall.reset();
    }

    void addPiece(const PlacedPiece &placed)
    {
        CoreLane &lane = m_schedule.cores[placed.input];
        Time step = placed.step;
        std::int64_t done = 0;
        const auto advance = [&step](Time length) { return Span{std::exchange(step, step + length), step}; };
        for (const Event &event : placed.events) {
            addInstructions(placed.input, advance(event.instructions() - std::exchange(done, event.instructions())));
            Stretch *latest = latestStretch(placed.input);
            if (event.kind() == Marker::CoreIdle)
                advance(Time(event.value));
            else if (event.kind() == Marker::CoreWait)
                lane.waits.push_back(advance(Time(event.value)));
            else if (event.kind() == Marker::Syscall)
                m_syscall = event.value;
            else if (event.kind() == Marker::MaybeBlocking && latest)
                latest->blockCause =
                    m_syscall ? m_causes.indexOf(m_inputs[placed.input].fileType(), *m_syscall) : StateChange::noDetail;
            else if (event.kind() == Event::threadExit && latest)
                latest->run.reason = EndReason::Exit;
        }
        addInstructions(placed.input, advance(placed.piece->instructions - done));
        lane.active.end = std::max(lane.active.end, step);
    }

    const std::vector<Input> &m_inputs;
    std::vector<std::vector<Stretch>> m_stretches;
    SyscallCauses m_causes;
    Schedule m_schedule;

    ThreadIndex m_thread = noThread;
    std::int64_t m_ordinal = 0;
    std::optional<std::uint32_t> m_lastCore;
    std::optional<std::uint64_t> m_syscall;
};

} // namespace

Schedule coreShardedSchedule(const Placement &placement, const std::vector<Input> &inputs, const Job &job)
{
    StepCounter counter(inputs);
    for (ThreadIndex thread = 0; thread < placement.pieces.size(); ++thread) {
        job.checkStop();
        counter.addThread(thread, placement.pieces[thread]);
    }
    counter.addThread(noThread, placement.unowned);
    return counter.finish(placement.threads.size());
}

} // namespace corelane::drmemtrace
