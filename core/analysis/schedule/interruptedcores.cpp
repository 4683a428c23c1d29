#include "core/analysis/schedule/interruptedcores.h"

namespace corelane {

InterruptedCores::InterruptedCores(const Query &query)
{
    for (const CoreLane &core : query.schedule->cores) {
        for (const Interrupt &interrupt : overlapping(core.interrupts, query.span())) {
            const Span span = interrupt.span.clippedTo(query.span());
            Time from = span.begin;
            const auto addGapsUntil = [&](Time until) {
                for (const Span unknown : overlapping(core.unknown, {from, until}))
                    add({std::exchange(from, unknown.end), unknown.begin}, Nothing, interrupt.isSoft);
                add({from, until}, Nothing, interrupt.isSoft);
            };
            for (const Run &run : overlapping(core.runs, span)) {
                addGapsUntil(run.span.begin);
                add(run.span.clippedTo(span), query.includes(run.thread) ? ChosenThread : OtherThread,
                    interrupt.isSoft);
                from = run.span.end;
            }
            addGapsUntil(span.end);
        }
    }
    std::ranges::sort(m_changes, {}, &Change::time);
}

void InterruptedCores::add(Span span, Beneath beneath, bool isSoft)
{
    if (span.empty())
        return;
    m_changes.insert(m_changes.end(), {{span.begin, beneath, 1}, {span.end, beneath, -1}});
    m_allTime += double(span.length());
    m_softTime += isSoft ? double(span.length()) : 0;
}

Time InterruptedCores::advanceTo(Time time)
{
    for (; m_applied < m_changes.size() && m_changes[m_applied].time <= time; ++m_applied)
        m_cores.at(m_changes[m_applied].beneath) += m_changes[m_applied].cores;
    return m_applied < m_changes.size() ? m_changes[m_applied].time : INT64_MAX;
}

} // namespace corelane
