#include "core/scheduler/segments.h"
#include "tests/core/scheduler/plainscheduler.h"

#include <set>

namespace corelane::test {
namespace {

class PlainReplay {
public:
    explicit PlainReplay(const SchedulingEvents &events) : m_events(events), m_done(events.threads.size())
    {
        for (const std::vector<scheduler::Segment> &segments : scheduler::segmentsOf(events.replayCpus)) {
            const bool begins = !segments.empty() && segments.front().start == 0;
            m_cpus.push_back({.segments = segments, .next = begins ? 1U : 0U, .inSegment = begins});
        }
    }

    PlainSchedule run()
    {
        PlainSchedule result;
        while (!result.isStuck && !std::ranges::all_of(m_cpus, &Cpu::finished)) {
            m_changed = false;
            for (Cpu &cpu : m_cpus) {
                if (!cpu.finished)
                    turn(cpu);
            }
            result.isStuck = !m_changed;
        }
        for (Cpu &cpu : m_cpus) {
            if (!cpu.finished)
                cpu.result.steps.pop_back();
            result.cores.push_back(cpu.result);
        }
        return result;
    }

private:
    struct Cpu {
        std::vector<scheduler::Segment> segments;
        std::size_t next = 0;
        bool inSegment = false;
        bool finished = false;
        PlainCore result;
    };

    bool runs(Cpu &cpu)
    {
        const scheduler::Segment &segment = cpu.segments[cpu.next - 1];
        const std::int64_t total = m_events.threads[segment.thread].instructions;
        std::int64_t &done = m_done[segment.thread];
        m_changed = true;
        if (done + 1 < segment.stop && done < total) {
            ++done;
            cpu.result.steps.push_back(int(segment.thread));
            return true;
        }
        if (done == total && segment.stop > total)
            m_exited.insert(segment.thread);
        if (!cpu.result.steps.empty() && cpu.result.steps.back() == int(segment.thread))
            cpu.result.reasons[std::ssize(cpu.result.steps)] = done == total ? EndReason::Exit : EndReason::Switch;
        m_ended.emplace(segment.thread, segment.stop);
        cpu.inSegment = false;
        return false;
    }

    void turn(Cpu &cpu)
    {
        while (!cpu.inSegment || !runs(cpu)) {
            if (cpu.next == cpu.segments.size()) {
                cpu.finished = m_exited.size() == m_events.threads.size();
                m_changed = m_changed || cpu.finished;
                if (!cpu.finished)
                    cpu.result.steps.push_back(PlainCore::idle);
                return;
            }
            const scheduler::Segment &segment = cpu.segments[cpu.next];
            const bool isOvertaking = std::ranges::any_of(m_cpus, [&](const Cpu &other) {
                return other.next < other.segments.size() && other.segments[other.next].timestamp < segment.timestamp;
            });
            if (isOvertaking || (segment.start > 1 && !m_ended.contains({segment.thread, segment.start}))) {
                cpu.result.steps.push_back(PlainCore::wait);
                return;
            }
            ++cpu.next;
            cpu.inSegment = true;
        }
    }

    const SchedulingEvents &m_events;
    std::vector<Cpu> m_cpus;
    std::vector<std::int64_t> m_done;
    std::set<ThreadIndex> m_exited;
    std::set<std::pair<ThreadIndex, std::int64_t>> m_ended;
    bool m_changed = false;
};

} // namespace

PlainSchedule replayPlainly(const SchedulingEvents &events)
{
    return PlainReplay(events).run();
}

} // namespace corelane::test
