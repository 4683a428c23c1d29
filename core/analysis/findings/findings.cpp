#include "core/analysis/findings/findings.h"

#include "core/analysis/findings/example.h"
#include "core/analysis/findings/losses.h"
#include "core/analysis/findings/outsidecauses.h"
#include "core/analysis/findings/predictedgain.h"
#include "core/analysis/findings/waitfindings.h"
#include "core/analysis/schedule/blockedtime.h"
#include "core/analysis/schedule/processes.h"
#include "core/analysis/schedule/statesweep.h"
#include "core/analysis/waits/waitprofile.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace corelane {
namespace {

bool isRunningState(ThreadState state)
{
    return state == ThreadState::Running;
}

bool isRunnableState(ThreadState state)
{
    return state == ThreadState::Runnable;
}

/// The other kinds speak of one program, whose threads could share their work.
bool appliesToMachine(FindingKind kind)
{
    return kind == FindingKind::Imbalance || kind == FindingKind::Oversubscribed;
}

/// The sum of all threads' losses, with the example of the thread that has most.
struct PooledLoss : Loss {
    ThreadLoss worst;
    std::int64_t stretches = 0;
    std::int64_t threads = 0;
    Time running = 0;

    explicit PooledLoss(const std::vector<ThreadLoss> &losses)
    {
        const auto rank = [](const ThreadLoss &loss) { return std::pair(loss.coreTime, -loss.example.begin); };
        for (const ThreadLoss &loss : losses) {
            coreTime += loss.coreTime;
            time += loss.time;
            stretches += loss.stretches;
            running += loss.running;
            ++threads;
            if (rank(loss) > rank(worst))
                worst = loss;
        }
        example = worst.example;
    }
};

/// Who takes turns, and how often. Somebody must.
struct Turns {
    std::int64_t takers = 0;
    std::int64_t waits = 0;
    Time meanWait = 0;
    /// The takers, and the workers that keep the lock from a single one.
    std::vector<ThreadIndex> rivals;
    std::set<TargetId> pids;

    Turns(const Query &query, const ThreadRoles &roles)
        : takers(std::ranges::count_if(roles.all(), &ThreadStats::takesTurns))
    {
        double waiting = 0;
        for (ThreadIndex thread = 0; thread < roles.all().size(); ++thread) {
            const ThreadStats &stats = roles[thread];
            if (stats.takesTurns || (takers == 1 && stats.isWorker))
                rivals.push_back(thread);
            if (!stats.takesTurns)
                continue;
            waits += stats.briefWaits;
            waiting += double(stats.briefWaiting);
            if (const std::optional<TargetId> pid = query.trace->threads[thread].pid)
                pids.insert(*pid);
        }
        meanWait = std::max<Time>(std::llround(waiting / double(waits)), 1);
    }

    /// The middle of `streak`, with few enough turns to be told apart on the timeline.
    [[nodiscard]] Span fewOf(Span streak) const
    {
        constexpr Time shownWaits = 30;
        const Time excess = streak.length() / shownWaits > meanWait ? streak.length() - shownWaits * meanWait : 0;
        return {streak.begin + excess / 2, streak.end - excess / 2};
    }
};

/// Puts each loss that is large enough into words.
class FindingWriter {
public:
    FindingWriter(const Query &query, const FindingThresholds &thresholds, std::span<const Span> explained,
                  const Job &job)
        : m_query(query), m_schedule(*query.schedule), m_job(job), m_roles(query, thresholds, job),
          m_losses(lossesOf(query, m_roles, explained, job))
    {
    }

    [[nodiscard]] std::vector<Finding> findings() const
    {
        std::vector<Finding> findings;
        const bool isOfMachine = isWholeSystem(m_query);
        const auto add = [&](FindingKind kind, double share, auto describe) {
            if (share < m_roles.thresholds().leastShare || (isOfMachine && !appliesToMachine(kind)))
                return;
            findings.push_back({.kind = kind, .share = share});
            describe(findings.back());
        };
        using enum FindingKind;
        const PooledLoss serial(m_losses.serial);
        const PooledLoss late(m_losses.straggler);
        add(Serial, shareOf(serial), [&](Finding &finding) { describeSerial(serial, finding); });
        add(Straggler, shareOf(late), [&](Finding &finding) { describeStraggler(late, finding); });
        add(Contention, shareOf(m_losses.contention), [&](Finding &finding) { describeContention(finding); });
        add(Imbalance, shareOf(m_losses.imbalance), [&](Finding &finding) { describeImbalance(finding); });
        add(Oversubscribed, m_losses.queueing.coreTime / std::max(m_losses.demand, 1.0),
            [&](Finding &finding) { describeQueueing(finding); });
        add(Sleeping, shareOf(m_losses.sleeping), [&](Finding &finding) { describeSleeping(finding); });
        return findings;
    }

private:
    [[nodiscard]] double spanLength() const { return double(m_query.span().length()); }
    [[nodiscard]] double shareOf(const Loss &loss) const
    {
        return loss.coreTime / spanLength() / double(m_query.coreCount());
    }
    [[nodiscard]] bool isOneThread(const PooledLoss &loss) const
    {
        return loss.coreTime - loss.worst.coreTime <= loss.coreTime * m_roles.thresholds().mostLossOfOthers;
    }
    [[nodiscard]] std::string duration(Time length) const { return formatDuration(length, m_schedule.axis); }
    [[nodiscard]] std::string partOfTime(Time length) const { return formatShare(double(length) / spanLength()); }
    [[nodiscard]] std::string label(ThreadIndex thread) const { return describeThread(m_query, thread); }

    /// Notes the function in the finding's evidence, and returns words that name it. Only the example is looked at.
    std::string nameFunction(Finding &finding, const Loss &loss, std::vector<ThreadIndex> threads) const
    {
        finding.evidence.name = functionMostRun(m_query, loss.example, std::move(threads), m_job);
        if (finding.evidence.name.empty())
            return {};
        const bool isRepresentative = loss.example.length() >= loss.time - loss.time / 4;
        return (isRepresentative ? ", mostly in " : ", the worst stretch mostly in ") + finding.evidence.name;
    }

    /// A thread that waits for a core has work, but does not run.
    [[nodiscard]] bool hardlyWaits(Time working, Time running) const
    {
        return working - running < m_query.span().length() / 20;
    }

    [[nodiscard]] std::string worksFor(Time working, Time running) const
    {
        if (hardlyWaits(working, running))
            return fmt::format("runs for {} of the time", partOfTime(running));
        return fmt::format("has work for {} of the time, and runs for {}", partOfTime(working), partOfTime(running));
    }

    void describeSerial(const PooledLoss &loss, Finding &finding) const
    {
        finding.thread = loss.worst.thread;
        finding.evidence = {loss.example, {finding.thread}};
        // One of a shell's hundreds of brief children says nothing about the others.
        const bool isTypical = isOneThread(loss) || loss.example.length() >= loss.time / 10;
        const std::string function = isTypical ? nameFunction(finding, loss.worst, {finding.thread}) : "";
        const Time working = isOneThread(loss) ? loss.worst.time : loss.time;
        const Time running = isOneThread(loss) ? loss.worst.running : loss.running;
        finding.brief =
            fmt::format("serial for {} of the time", partOfTime(hardlyWaits(working, running) ? running : working));
        finding.text = isOneThread(loss)
            ? fmt::format("Only {} {}{}", label(finding.thread), worksFor(working, running), function)
            : fmt::format("One thread at a time {}, above all {} for {}{}", worksFor(working, running),
                          label(finding.thread), duration(loss.worst.running), function);
        finding.remedy = "spreading that work over all cores";
    }

    void describeStraggler(const PooledLoss &loss, Finding &finding) const
    {
        finding.thread = loss.worst.thread;
        finding.evidence = {loss.example, threadsMostIn(m_query, loss.example, isRunningState, finding.thread)};
        const std::string function = nameFunction(finding, loss.worst, {finding.thread});
        // It is late from when the first of the others finishes, and also while it waits for a core.
        const Time late = isOneThread(loss) ? loss.worst.time : loss.time;
        const Time alone = isOneThread(loss) ? loss.worst.running : loss.running;
        const bool runsThroughout = hardlyWaits(late, alone);
        const char *verb = runsThroughout ? "runs on" : "has work left";
        const Time length = runsThroughout ? alone : late;
        const std::string aside = runsThroughout ? "" : ", and runs alone for " + duration(alone);
        finding.brief = fmt::format("{} is late for {} of the time",
                                    isOneThread(loss) ? label(finding.thread) : "one thread", partOfTime(length));
        if (isOneThread(loss)) {
            finding.text = fmt::format(
                "Other threads have finished or wait while {} {} for {}{}{}{}", label(finding.thread), verb,
                duration(length), loss.worst.stretches > 1 ? " over " + formatCount(loss.worst.stretches, "phase") : "",
                aside, function);
        } else {
            finding.text = fmt::format("One of {} {} after the others for {} over {}{}, above all {}{}",
                                       formatCount(loss.threads, "thread"), verb, duration(length),
                                       formatCount(loss.stretches, "phase"), aside, label(finding.thread), function);
        }
        finding.remedy = "sharing the work evenly";
    }

    void describeContention(Finding &finding) const
    {
        const Turns turns(m_query, m_roles);
        Query amongRivals = m_query;
        amongRivals.threads = turns.rivals;
        const Span example = turns.fewOf(m_losses.contention.example);
        finding.evidence = {example, threadsMostIn(amongRivals, example, isRunningState)};
        finding.brief = fmt::format("taking turns loses {}", formatShare(finding.share));
        const std::string opening = turns.pids.size() > 1
            ? fmt::format("Threads of {} take turns, as at a lock or with requests and replies",
                          formatCount(std::ssize(turns.pids), "process"))
            : "Threads take turns, as at a lock";
        finding.text = fmt::format("{}{}: {} {} {} for {} on average", opening,
                                   nameFunction(finding, m_losses.contention, turns.rivals),
                                   formatCount(turns.takers, "thread"), turns.takers == 1 ? "blocks" : "block",
                                   formatCount(turns.waits, "time"), duration(turns.meanWait));
        finding.remedy = "ending those waits";
    }

    void describeImbalance(Finding &finding) const
    {
        const Loss &loss = m_losses.imbalance;
        finding.evidence = {loss.example, threadsMostIn(m_query, loss.example, isRunnableState)};
        finding.brief = fmt::format("runnable beside free cores for {} of the time", partOfTime(loss.time));
        finding.text = fmt::format(
            "Threads are runnable while on average {:.1f} cores {}, for {} of the time, as with a wrong affinity{}",
            loss.coreTime / double(loss.time), m_schedule.gapsAreIdle ? "are free" : "run none of them",
            partOfTime(loss.time), m_schedule.gapsAreIdle ? "" : " or other processes on those cores");
        finding.remedy = "letting them run there";
    }

    void describeQueueing(Finding &finding) const
    {
        const Loss &loss = m_losses.queueing;
        finding.evidence = {loss.example, threadsMostIn(m_query, loss.example, isRunnableState)};
        finding.brief = fmt::format("threads queue for a core {} of their time", formatShare(finding.share));
        finding.text =
            fmt::format("Every core is busy while on average {:.1f} more threads queue for one, for {} of the "
                        "time",
                        loss.coreTime / double(loss.time), partOfTime(loss.time));
    }

    void describeSleeping(Finding &finding) const
    {
        const Loss &loss = m_losses.sleeping;
        finding.evidence = {loss.example, threadsMostIn(m_query, loss.example, isBlocked)};
        finding.brief = fmt::format("all asleep for {} of the time", partOfTime(loss.time));
        finding.text = fmt::format("{} for {} of the time, at most {} on end, because all are blocked ({})",
                                   m_query.threads ? "No chosen thread runs" : "No thread runs", partOfTime(loss.time),
                                   duration(loss.example.length()), describeParts(m_losses.sleepingIn));
        finding.remedy = "overlapping those waits with work";
    }

    const Query &m_query;
    const Schedule &m_schedule;
    const Job &m_job;
    ThreadRoles m_roles;
    Losses m_losses;
};

std::string basisOf(FindingKind kind, const Schedule &schedule)
{
    if (schedule.kind != ScheduleKind::Recorded)
        return schedule.kind == ScheduleKind::Replay ? " (in a replay)"
            : schedule.prediction                    ? " (in a prediction)"
                                                     : " (in a simulation)";
    if (schedule.switchesInferred)
        return " (from inferred switches)";
    const bool restsOnWakes = kind <= FindingKind::Contention || kind == FindingKind::Sleeping;
    return restsOnWakes && !schedule.recordsWakes && !schedule.hasHandovers ? " (inferred without wake-ups)" : "";
}

/// Where the waits and the states both give one kind for the same cause, the larger stands for it.
void addWaitFindings(std::vector<Finding> &findings, const WaitFindings &waits)
{
    for (Finding &finding : findings) {
        waits.nameLine(finding);
        waits.nameWait(finding);
    }
    std::erase_if(findings, [&](const Finding &finding) { return finding.share == 0 || waits.explains(finding); });
    for (const Finding &finding : waits.findings()) {
        const auto twin = std::ranges::find_if(findings, [&](const Finding &other) {
            return other.kind == finding.kind && (other.object == finding.object || other.object.empty());
        });
        if (twin == findings.end())
            findings.push_back(finding);
        else if (finding.share > twin->share || !finding.object.empty())
            *twin = finding;
    }
}

} // namespace

std::vector<Finding> findingsOf(const Query &query, const Job &job, const FindingThresholds &thresholds)
{
    if (!hasCores(query) || query.span().empty())
        return {};
    std::optional<WaitFindings> waits;
    if (query.trace->synchronization && !isWholeSystem(query))
        waits.emplace(query, thresholds, job);
    std::vector<Finding> findings =
        FindingWriter(query, thresholds, waits ? waits->explained() : std::span<const Span>(), job).findings();
    if (waits)
        addWaitFindings(findings, *waits);
    blameMachine(findings, query, thresholds, job);
    rankByGain(findings, query, job);
    for (Finding &finding : findings) {
        finding.text += basisOf(finding.kind, *query.schedule);
        const bool isAboutWaiting = finding.kind == FindingKind::Contention || finding.kind == FindingKind::Sleeping;
        if (isAboutWaiting && !query.trace->records && !hasWaitStacks(*query.trace))
            finding.text += "; to name the line that waits, use: corelane record -- COMMAND";
        finding.text += '.';
    }
    return findings;
}

std::string_view nameOf(FindingKind kind)
{
    constexpr std::array names{"serial",   "straggler", "contention", "imbalance", "oversubscribed", "sleeping",
                               "spinning", "deadlock",  "stage",      "displaced", "throttled"};
    return names.at(std::size_t(kind));
}

} // namespace corelane
