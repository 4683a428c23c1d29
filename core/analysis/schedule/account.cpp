#include "core/analysis/schedule/account.h"

#include "core/analysis/schedule/blockedtime.h"
#include "core/analysis/schedule/interruptedcores.h"
#include "core/analysis/schedule/statesweep.h"
#include "core/base/text.h"
#include "core/trace/prediction.h"

#include <fmt/format.h>

#include <numeric>

namespace corelane {
namespace {

class Accountant {
public:
    explicit Accountant(const Query &query)
        : m_schedule(*query.schedule), m_split(m_schedule), m_interrupted(query), m_totals{query.span()}
    {
    }

    void change(ThreadIndex thread, std::size_t index) { m_split.change(thread, m_schedule.threads[thread][index]); }

    void elapse(Span span, const StateCounts &counts)
    {
        while (!span.empty()) {
            const Time until = std::min(m_interrupted.advanceTo(span.begin), span.end);
            add({std::exchange(span.begin, until), until}, counts);
        }
    }

    /// Only under a CPU quota can the parts differ from cores x span: a burst at the end is not made up for later.
    [[nodiscard]] Account account(std::size_t cores) const
    {
        Account result{cores, m_totals, m_split.parts(), m_interrupted.softShare()};
        const Time length = m_totals.span.length();
        const auto part = [&](Cause cause) -> CoreTime & { return result.totals.parts[std::size_t(cause)]; };
        const auto excess = [&] { return result.totals.total() - CoreTime(result.cores) * length; };
        for (const Cause free : {Cause::NoThread, Cause::Blocked, Cause::Runnable})
            part(free) -= std::clamp<CoreTime>(excess(), 0, part(free));
        if (excess() > 0)
            result.cores += std::size_t((excess() + length - 1) / length);
        part(Cause::NoThread) -= excess();
        return result;
    }

private:
    void add(Span span, const StateCounts &counts)
    {
        const int overChosen = m_interrupted.over(InterruptedCores::ChosenThread);
        const int overOthers = m_interrupted.over(InterruptedCores::OtherThread);
        const int overFree = std::min(m_interrupted.over(InterruptedCores::Nothing), counts.freeCores());
        const int free = counts.freeCores() - overFree;
        const int runnable = std::min(free, counts.runnable());
        const int blocked = std::min(free - runnable, counts.blocked());
        if (blocked > 0)
            m_split.addToEach(double(span.length()) * blocked / counts.blocked());
        const std::array<int, allCauses.size()> cores{counts.running() - overChosen,
                                                      counts.otherWork() - overOthers,
                                                      counts.waitingCores(),
                                                      runnable,
                                                      blocked,
                                                      free - runnable - blocked,
                                                      counts.unknownCores(),
                                                      overChosen + overOthers + overFree};
        for (std::size_t cause = 0; cause < cores.size(); ++cause)
            m_totals.parts[cause] += CoreTime(span.length()) * cores[cause];
    }

    const Schedule &m_schedule;
    BlockedTimeByCause m_split;
    InterruptedCores m_interrupted;
    CauseTotals m_totals;
};

} // namespace

CoreTime CauseTotals::total() const
{
    return std::accumulate(parts.begin(), parts.end(), CoreTime(0));
}

double CauseTotals::share(Cause cause) const
{
    return total() > 0 ? double((*this)[cause]) / double(total()) : 0;
}

double CauseTotals::cores(Cause cause) const
{
    return span.empty() ? 0 : double((*this)[cause]) / double(span.length());
}

Account accountOf(const Query &query, const Job &job)
{
    Accountant accountant(query);
    StateCounts::sweep(query, job, accountant);
    return accountant.account(query.coreCount());
}

std::string_view nameOf(Cause cause)
{
    constexpr std::array names{"running", "other work", "wait",    "runnable",
                               "blocked", "no thread",  "unknown", "interrupts"};
    return names.at(std::size_t(cause));
}

std::string headline(const Account &account)
{
    const double busy = account.totals.cores(Cause::Running);
    return fmt::format("{:.{}f} of {} busy", busy, busy > 0 && busy < 0.095 ? 2 : 1,
                       formatCount(std::int64_t(account.cores), "core"));
}

std::string describeBlocked(const Account &account)
{
    return describeParts(account.blocked);
}

std::vector<std::string> caveatsOf(const Schedule &schedule)
{
    if (schedule.prediction)
        return schedule.prediction->notes;
    if (schedule.kind == ScheduleKind::Simulated)
        return {"This is a simulation: it replays recorded blocking times and does not model locks."};
    if (schedule.kind == ScheduleKind::Replay)
        return {"This is a replay: it keeps the recorded order of the threads, and counts instructions, not time."};
    std::vector<std::string> caveats;
    if (schedule.switchesInferred)
        caveats.emplace_back("Switches are inferred from timestamps, and times include the tracer's overhead.");
    if (schedule.wakersInferred)
        caveats.emplace_back("Who woke whom is inferred, by pairing futex wakes with waits.");
    else if (!schedule.recordsWakes && !schedule.hasHandovers)
        caveats.emplace_back("Wake-ups were not recorded, so a thread counts as blocked until it runs again.");
    Time unknown = 0;
    for (const CoreLane &core : schedule.cores)
        unknown = std::max(unknown, timeCovered(core.unknown, schedule.span));
    if (unknown > schedule.span.length() / 20)
        caveats.push_back(fmt::format("A core is unknown for {} of the trace, and no finding rests on that time.",
                                      formatShare(double(unknown) / double(schedule.span.length()))));
    if (!schedule.gapsAreIdle)
        caveats.emplace_back("Other processes were not recorded, so a core that seems free may have been running one.");
    return caveats;
}

} // namespace corelane
