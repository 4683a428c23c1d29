#include "core/output/systemtrace.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/trace/schedule.h"

namespace corelane::chromejson {
namespace {

/// A line to write. At one instant they go in the order of their kinds, so that a thread has left its core before it
/// is woken or starts on another.
struct Step {
    enum class Kind : std::uint8_t { CoreKnown, RunEnds, Wake, EmptyRun, RunBegins };

    Time time = 0;
    Kind kind = Kind::CoreKnown;
    /// A core and one of its runs; for a wake, a thread and one of its changes.
    std::uint32_t owner = 0;
    std::uint32_t index = 0;

    [[nodiscard]] auto rank() const { return std::tie(time, kind, owner, index); }
};

class SystemTraceWriter {
public:
    SystemTraceWriter(JsonOutput &output, const Query &query, const std::vector<ThreadIds> &ids, Time shift)
        : m_output(output), m_query(query), m_schedule(*query.schedule), m_ids(ids), m_shift(shift),
          m_span(query.span()), m_running(m_schedule.cores.size(), noThread),
          m_keepsCoreIds(m_schedule.cores.front().id >= 0 && m_schedule.cores.back().id < std::int64_t(limits::cores))
    {
        for (const Thread &thread : query.trace->threads) {
            // With an equals sign, a name could pass for further fields.
            std::string name = printable(thread.name.substr(0, 200));
            std::ranges::replace(name, '=', '_');
            m_names.push_back(jsonEscaped(name));
        }
    }

    void write()
    {
        std::vector<Step> steps;
        for (std::uint32_t core = 0; core < m_schedule.cores.size(); ++core)
            addRuns(steps, core);
        for (ThreadIndex thread = 0; m_schedule.recordsWakes && thread < m_schedule.threads.size(); ++thread)
            addWakes(steps, thread);
        std::ranges::sort(steps, {}, &Step::rank);

        m_output.print("# tracer: nop\\n");
        writeBound(m_span.begin, "begin");
        for (const Step &step : steps)
            writeStep(step);
        writeBound(m_span.end, "end");
    }

private:
    void addRuns(std::vector<Step> &steps, std::uint32_t core) const
    {
        const CoreLane &lane = m_schedule.cores[core];
        const auto unknown = overlapping(lane.unknown, {m_span.begin, m_span.begin + 1});
        const Time known = unknown.empty() ? m_span.begin : std::min(unknown.front().end, m_span.end);
        bool startsBusy = false;
        for (const Run &run : overlapping(lane.runs, m_query.window())) {
            if (!m_query.includes(run.thread))
                continue;
            const auto index = std::uint32_t(&run - lane.runs.data());
            const Span span = run.span.clippedTo(m_span);
            startsBusy = startsBusy || span.begin <= known;
            steps.push_back({span.begin, span.empty() ? Step::Kind::EmptyRun : Step::Kind::RunBegins, core, index});
            if (!span.empty() && !staysOpen(run))
                steps.push_back({span.end, Step::Kind::RunEnds, core, index});
        }
        if (!startsBusy)
            steps.push_back({known, Step::Kind::CoreKnown, core});
    }

    void addWakes(std::vector<Step> &steps, ThreadIndex thread) const
    {
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        for (std::uint32_t index = 0; m_query.includes(thread) && index < changes.size(); ++index) {
            const StateChange &change = changes[index];
            if (change.state == ThreadState::Runnable && change.woken && m_query.window().contains(change.time))
                steps.push_back({change.time, Step::Kind::Wake, thread, index});
        }
    }

    [[nodiscard]] bool staysOpen(const Run &run) const
    {
        return run.span.end > m_span.end || (run.span.end == m_span.end && run.reason == EndReason::End);
    }

    /// The thread that can take over in the very switch that ends a run, as nothing else happens to it at that instant.
    [[nodiscard]] ThreadIndex successor(const Step &end) const
    {
        const std::vector<Run> &runs = m_schedule.cores[end.owner].runs;
        if (end.index + 1 == runs.size() || end.time == m_span.end)
            return noThread;
        const Run &next = runs[end.index + 1];
        if (next.span.begin != end.time || next.span.empty() || !m_query.includes(next.thread))
            return noThread;
        const std::size_t change = m_schedule.stateIndexAt(next.thread, end.time);
        if (change == 0)
            return next.thread;
        const StateChange &before = m_schedule.threads[next.thread][change - 1];
        return before.time < end.time && before.state != ThreadState::Running ? next.thread : noThread;
    }

    [[nodiscard]] char stateAfter(const Run &run) const
    {
        switch (run.reason) {
        case EndReason::Preempt:
        case EndReason::Migrate:
            return 'R';
        case EndReason::Exit:
            return 'X';
        case EndReason::Uninterruptible:
            return 'D';
        case EndReason::Block:
        case EndReason::Sleep:
            return 'S';
        default:
            const StateChange &next = m_schedule.threads[run.thread][m_schedule.stateIndexAt(run.thread, run.span.end)];
            return next.state == ThreadState::Runnable && !next.woken ? 'R' : 'S';
        }
    }

    void writeStep(const Step &step)
    {
        if (step.kind == Step::Kind::Wake) {
            writeWake(step);
            return;
        }
        if (step.kind == Step::Kind::CoreKnown) {
            writeSwitch(step, 'R', noThread);
            return;
        }
        const Run &run = m_schedule.cores[step.owner].runs[step.index];
        if (step.kind == Step::Kind::RunEnds)
            writeSwitch(step, stateAfter(run), successor(step));
        else if (m_running[step.owner] != run.thread)
            writeSwitch(step, 'R', run.thread);
        if (step.kind == Step::Kind::EmptyRun && !staysOpen(run))
            writeSwitch(step, stateAfter(run), noThread);
    }

    [[nodiscard]] TargetId tidOf(ThreadIndex thread) const { return thread == noThread ? 0 : m_ids[thread].tid; }
    [[nodiscard]] std::string_view nameOf(ThreadIndex thread) const
    {
        return thread == noThread ? std::string_view("swapper") : m_names[thread];
    }

    void writeHead(Time time, std::uint32_t core, ThreadIndex thread)
    {
        constexpr Time second = 1'000'000'000;
        m_output.print("{}-{} [{:03}] .... {}.{:09}: ", thread == noThread ? "<idle>" : "<...>", tidOf(thread),
                       m_keepsCoreIds ? m_schedule.cores[core].id : std::int64_t(core), (time + m_shift) / second,
                       (time + m_shift) % second);
    }

    void writeSwitch(const Step &step, char state, ThreadIndex incoming)
    {
        const ThreadIndex outgoing = std::exchange(m_running[step.owner], incoming);
        writeHead(step.time, step.owner, outgoing);
        m_output.print("sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state={} ==> next_comm={} "
                       "next_pid={} next_prio=120\\n",
                       nameOf(outgoing), tidOf(outgoing), state, nameOf(incoming), tidOf(incoming));
    }

    void writeWake(const Step &step)
    {
        ThreadIndex waker = m_schedule.threads[step.owner][step.index].waker();
        if (waker != noThread && !m_query.includes(waker))
            waker = noThread;
        std::uint32_t core = 0;
        if (waker != noThread && !m_schedule.threads[waker].empty()) {
            const StateChange &state = m_schedule.threads[waker][m_schedule.stateIndexAt(waker, step.time)];
            core = state.state == ThreadState::Running ? state.core() : 0;
        }
        // Perfetto takes thread states from sched_waking alone.
        writeHead(step.time, core, waker);
        m_output.print("sched_waking: comm={} pid={} prio=120 target_cpu=000\\n", nameOf(step.owner),
                       tidOf(step.owner));
    }

    /// Keeps the extent of the trace, at which open runs stop.
    void writeBound(Time time, std::string_view which)
    {
        writeHead(time, 0, m_running.front());
        m_output.print("tracing_mark_write: trace_event_clock_sync: name={}\\n", which);
    }

    JsonOutput &m_output;
    const Query &m_query;
    const Schedule &m_schedule;
    const std::vector<ThreadIds> &m_ids;
    Time m_shift;
    Span m_span;
    std::vector<std::string> m_names;
    std::vector<ThreadIndex> m_running;
    bool m_keepsCoreIds;
};

} // namespace

void writeSystemTrace(JsonOutput &output, const Query &query, const std::vector<ThreadIds> &ids, Time shift)
{
    SystemTraceWriter(output, query, ids, shift).write();
}

} // namespace corelane::chromejson
