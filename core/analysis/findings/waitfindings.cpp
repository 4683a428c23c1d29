#include "core/analysis/findings/waitfindings.h"

#include "core/analysis/waits/locks.h"
#include "core/base/text.h"
#include "core/trace/owncode.h"

#include <fmt/format.h>

namespace corelane {

/// Who was waited for most, and in which function.
struct WaitFindings::Pace {
    ThreadIndex thread = noThread;
    Time time = 0;
    CodePlace place;
    /// The function's part of the samples.
    double dominance = 0;

    [[nodiscard]] std::string inFunction() const { return place.function.empty() ? "" : " in " + place.function; }
    [[nodiscard]] std::string where() const { return place.function.empty() ? "" : ", mostly in " + place.text(); }
};

namespace {

std::vector<Span> unionOf(std::vector<Span> spans)
{
    std::ranges::sort(spans, {}, &Span::begin);
    std::vector<Span> joined;
    for (const Span &span : spans) {
        if (!joined.empty() && span.begin <= joined.back().end)
            joined.back().end = std::max(joined.back().end, span.end);
        else
            joined.push_back(span);
    }
    return joined;
}

template<class Key, class Value>
std::pair<Key, Value> heaviestOf(const std::map<Key, Value> &weights)
{
    const auto found = std::ranges::max_element(weights, {}, [](const auto &entry) { return entry.second; });
    return found == weights.end() ? std::pair<Key, Value>() : std::pair<Key, Value>(*found);
}

/// A few turns around one wait, so that they can be told apart on the timeline.
Span around(const Wait &wait, Span bounds)
{
    return Span{wait.span.begin - wait.span.length() / 2, wait.span.end + wait.span.length() / 2}.clippedTo(bounds);
}

void locate(Finding &finding, const CodePlace &place)
{
    finding.evidence.name = place.function;
    finding.evidence.place = {place.file, place.line};
    finding.file = place.file;
    finding.line = place.line;
}

std::string inPlace(const CodePlace &place)
{
    return place.function.empty() ? "" : " in " + place.text();
}

} // namespace

WaitFindings::WaitFindings(const Query &query, const FindingThresholds &thresholds, const Job &job)
    : m_query(query), m_thresholds(thresholds), m_waits(query), m_path(criticalPathOf(query, job))
{
    addDeadlock();
    Query before = query;
    if (!m_explained.empty())
        before.range = {query.span().begin, m_explained.front().begin};
    const WaitLosses losses = waitLossesOf(before, QueryWaits(before), m_path, thresholds, job);
    addLocks(losses, job);
    addBarriers(losses);
    m_explained.insert(m_explained.end(), losses.explained.begin(), losses.explained.end());
    if (addStage(losses.stage))
        m_explained.insert(m_explained.end(), losses.explainedByStage.begin(), losses.explainedByStage.end());
    m_explained = unionOf(std::move(m_explained));
}

double WaitFindings::shareOf(const Loss &loss) const
{
    return std::min(loss.coreTime / double(m_query.span().length()) / double(m_query.coreCount()), 1.0);
}

WaitFindings::Pace WaitFindings::paceOf(const PacedLoss &loss) const
{
    std::map<ThreadIndex, std::vector<Span>> spans;
    for (const ThreadStretch &stretch : loss.stretches)
        spans[stretch.thread].push_back(stretch.span);
    std::map<ThreadIndex, Time> times;
    for (auto &[thread, own] : spans) {
        own = unionOf(std::move(own));
        times[thread] = timeCovered(own, m_query.span());
    }
    Pace pace{.thread = times.empty() ? noThread : heaviestOf(times).first, .time = heaviestOf(times).second};
    const Profile *profile = timedSamplesOf(m_query.events());
    if (!profile)
        return pace;

    const std::vector<std::optional<Frame>> frames = ownFramesOf(*profile);
    std::map<std::uint32_t, double> functions;
    std::map<std::uint32_t, std::map<std::pair<std::uint32_t, std::uint32_t>, double>> lines;
    double all = 0;
    for (const Sample &sample : profile->samples) {
        const auto isIn = [&](ThreadIndex thread) {
            const auto own = spans.find(thread);
            return own != spans.end() && !overlapping(own->second, {sample.time, sample.time + 1}).empty();
        };
        const std::optional<Frame> &frame = frames[sample.stack];
        if (!frame || !(isIn(sample.thread) || isIn(noThread)))
            continue;
        if (const Wait *wait = m_waits.all().waitAt(sample.thread, sample.time); wait && wait->spun > 0)
            continue;
        all += double(sample.value);
        functions[frame->function] += double(sample.value);
        lines[frame->function][{frame->file, frame->line}] += double(sample.value);
    }
    const auto [function, value] = heaviestOf(functions);
    if (all > 0 && value >= all * m_thresholds.leastDominance && !profile->functions[function].name.starts_with('[')) {
        const auto [file, line] = heaviestOf(lines[function]).first;
        pace.place = {profile->functions[function].name, profile->files[file], line};
        pace.dominance = value / all;
    }
    return pace;
}

void WaitFindings::addDeadlock()
{
    const std::vector<Wait> cycle = deadlockOf(m_query, m_waits.all());
    if (cycle.empty())
        return;
    Finding finding{.kind = FindingKind::Deadlock, .thread = cycle.front().thread};
    Span stuck{m_query.span().begin, m_query.span().end};
    std::vector<std::string> links;
    for (std::size_t index = 0; index < cycle.size(); ++index) {
        const Wait &wait = cycle[index];
        const Wait &other = cycle[(index + cycle.size() - 1) % cycle.size()];
        stuck = {std::max(stuck.begin, wait.span.begin), std::min(stuck.end, wait.span.end)};
        finding.evidence.threads.push_back(wait.thread);
        const CodePlace &taken = m_waits.placeOf(other.wakerStack);
        links.push_back(fmt::format("{} holds {}{} and waits for {}{}", describeThread(m_query, wait.thread),
                                    describeLock(m_waits.all().objects[other.object]),
                                    taken.function.empty() ? "" : ", taken" + inPlace(taken) + ",",
                                    describeLock(m_waits.all().objects[wait.object]),
                                    inPlace(m_waits.placeOf(wait.stack))));
    }
    // A program that is stopped in the middle of its turns can look the same for an instant.
    if (double(stuck.length()) < m_thresholds.shortestDeadlock)
        return;
    double busy = 0;
    for (const CoreLane &core : m_query.schedule->cores)
        busy += double(timeCovered(core.runs, stuck));
    finding.share = shareOf({std::max(double(stuck.length()) * double(m_query.coreCount()) - busy, 0.0)});
    finding.evidence.span = stuck;
    finding.object = m_waits.all().objects[cycle.front().object].name;
    locate(finding, m_waits.placeOf(cycle.front().stack));
    finding.brief = fmt::format("deadlock on {}", finding.object);
    finding.text =
        fmt::format("{} for the last {}: {}",
                    cycle.size() == 1 ? "A thread waits for its own lock" : "Threads wait for each other's locks",
                    formatNanoseconds(stuck.length()), fmt::join(links, "; "));
    m_findings.push_back(std::move(finding));
    m_explained.push_back(stuck);
}

void WaitFindings::addLocks(const WaitLosses &losses, const Job &job)
{
    const auto [spinLock, spun] = heaviestOf(losses.spinningOn);
    const bool spins = shareOf(losses.spinning) >= m_thresholds.leastShare;
    const bool isAnyLarge = std::ranges::any_of(
        losses.locks, [&](const auto &lock) { return shareOf(lock.second) >= m_thresholds.leastShare; });
    if (!isAnyLarge && (!spins || spinLock.empty()))
        return;
    for (const LockTotals &lock : locksOf(m_query, m_waits, job)) {
        const auto loss = losses.locks.find(lock.object.name);
        const std::string held = lock.holder.function.empty() ? "" : ", held" + inPlace(lock.holder);
        const auto addFor = [&](FindingKind kind, double share, std::string_view opening) {
            Finding finding{.kind = kind, .share = share, .object = lock.object.name};
            finding.evidence = {around(lock.longest, m_query.span()), {lock.longest.thread}};
            if (lock.longest.waker != noThread)
                finding.evidence.threads.push_back(lock.longest.waker);
            locate(finding, lock.holder);
            finding.brief = fmt::format("{}{} costs {}", describeLock(lock.object),
                                        lock.holder.function.empty() ? "" : ", held in " + lock.holder.function + ",",
                                        formatShare(share));
            finding.text = fmt::format("{} {}{}: {} for {} in all", opening, describeLock(lock.object), held,
                                       formatCount(lock.contended, "wait"), formatNanoseconds(lock.waited));
            finding.remedy = "ending those waits";
            finding.change.withoutLocks = {lock.object.name};
            m_findings.push_back(std::move(finding));
        };
        if (loss != losses.locks.end() && shareOf(loss->second) >= m_thresholds.leastShare)
            addFor(FindingKind::Contention, shareOf(loss->second), "Threads take turns at");
        if (spins && lock.object.name == spinLock)
            addFor(FindingKind::Spinning, shareOf(losses.spinning), "Cores look busy, but threads only spin on");
    }
}

Finding &WaitFindings::add(FindingKind kind, const PacedLoss &loss, const Pace &pace)
{
    Finding &finding = m_findings.emplace_back(Finding{.kind = kind, .share = shareOf(loss), .thread = pace.thread});
    finding.evidence.span = loss.example;
    if (pace.thread != noThread)
        finding.evidence.threads = {pace.thread};
    locate(finding, pace.place);
    return finding;
}

std::string WaitFindings::partOfTime(Time time) const
{
    return formatShare(double(time) / double(m_query.span().length()));
}

std::string WaitFindings::who(const PacedLoss &loss, const Pace &pace) const
{
    const bool isOne = double(loss.time - pace.time) <= double(loss.time) * m_thresholds.mostLossOfOthers;
    return isOne ? describeThread(m_query, pace.thread) : "one thread at a time";
}

void WaitFindings::addSerial(const PacedLoss &loss, const Pace &pace, std::string_view when)
{
    Finding &finding = add(FindingKind::Serial, loss, pace);
    finding.brief = fmt::format("serial{} for {} of the time", pace.inFunction(), partOfTime(loss.time));
    finding.text = fmt::format("{}, {} runs alone for {} of the time{}", when, who(loss, pace), partOfTime(loss.time),
                               pace.where());
    finding.remedy = "spreading that work over all cores";
}

void WaitFindings::addBarriers(const WaitLosses &losses)
{
    if (shareOf(losses.straggler) >= m_thresholds.leastShare) {
        const Pace pace = paceOf(losses.straggler);
        Finding &finding = add(FindingKind::Straggler, losses.straggler, pace);
        finding.brief =
            fmt::format("a thread is late{} for {} of the time", pace.inFunction(), partOfTime(losses.straggler.time));
        finding.text = fmt::format("Threads wait at a barrier while {} runs on for {}{}", who(losses.straggler, pace),
                                   formatNanoseconds(losses.straggler.time), pace.where());
        finding.remedy = "sharing the work evenly";
    }
    if (shareOf(losses.serial) >= m_thresholds.leastShare)
        addSerial(losses.serial, paceOf(losses.serial), "Between barriers");
    if (shareOf(losses.spinning) >= m_thresholds.leastShare && heaviestOf(losses.spinningOn).first.empty()) {
        const Pace pace = paceOf(losses.spinning);
        Finding &finding = add(FindingKind::Spinning, losses.spinning, pace);
        finding.brief =
            fmt::format("spinning{} costs {}", pace.place.function.empty() ? "" : " behind " + pace.place.function,
                        formatShare(finding.share));
        finding.text =
            fmt::format("Cores look busy, but threads only spin for {} in all, while {} works{}",
                        formatNanoseconds(Time(losses.spinning.coreTime)),
                        pace.thread == noThread ? "another" : describeThread(m_query, pace.thread), pace.where());
        finding.remedy = "giving them work";
    }
}

/// The slowest stage of a pipeline hardly waits. A thread that hands out tasks waits for the threads that it woke.
bool WaitFindings::handsOutTasks(const Pace &pace) const
{
    Time waited = 0;
    for (const Wait &wait : m_waits.all().waitsOf(pace.thread)) {
        if (wait.ending == WaitEnding::Gate && (wait.kind == WaitKind::Condition || wait.kind == WaitKind::Semaphore))
            waited += m_waits.waitedWithin(wait);
    }
    return double(waited) > double(pace.time) * m_thresholds.mostWaitingOfStage
        && double(pace.time) >= double(m_query.span().length()) * m_thresholds.leastStageTime;
}

/// A pace is kept up, and by one thread or by several that do the same. Otherwise threads only answer each other.
bool WaitFindings::addStage(const PacedLoss &loss)
{
    if (shareOf(loss) < m_thresholds.leastShare
        || double(loss.time) < double(m_query.span().length()) * m_thresholds.leastStageTime)
        return false;
    const Pace pace = paceOf(loss);
    if (std::max(double(pace.time) / double(loss.time), pace.dominance) < 1 - m_thresholds.mostPaceOfOthers)
        return false;
    if (handsOutTasks(pace)) {
        addSerial(loss, pace, "Between the tasks that it hands out");
        return true;
    }
    Finding &finding = add(FindingKind::Stage, loss, pace);
    const std::string thread = describeThread(m_query, pace.thread);
    finding.brief = fmt::format("{} sets the pace{}", thread, pace.inFunction());
    finding.text = fmt::format("Threads hand work on through queues or pipes, and {} sets the pace{}: cores are free "
                               "while it works for {} of the time",
                               thread, pace.where(), partOfTime(pace.time));
    finding.remedy = "spreading that stage over all cores";
    return true;
}

bool WaitFindings::explains(const Finding &other) const
{
    if (other.kind != FindingKind::Straggler && other.kind != FindingKind::Serial)
        return false;
    const Synchronization &all = m_waits.all();
    const Span example = other.evidence.span.value_or(Span());
    const auto isMostlyIn = [&](const std::string &lock) {
        Time held = 0;
        Time waited = 0;
        for (const Hold &hold : all.holds)
            held += hold.thread == other.thread && all.objects[hold.object].name == lock
                ? hold.span.clippedTo(example).length()
                : 0;
        for (const Wait &wait : all.waitsOf(other.thread))
            waited += wait.span.clippedTo(example).length();
        return held > (example.length() - waited) / 2;
    };
    return std::ranges::any_of(m_findings, [&](const Finding &finding) {
        return finding.share > other.share
            && (finding.kind == FindingKind::Stage
                    ? finding.thread == other.thread
                    : !finding.change.withoutLocks.empty() && isMostlyIn(finding.object));
    });
}

void WaitFindings::nameLine(Finding &finding) const
{
    if ((finding.kind != FindingKind::Serial && finding.kind != FindingKind::Straggler) || !finding.evidence.span
        || finding.evidence.name.empty())
        return;
    const CodePlace place = paceOf({{}, {{*finding.evidence.span, finding.thread}}}).place;
    if (place.function.empty() || !finding.text.ends_with(" in " + place.function))
        return;
    finding.text.replace(finding.text.size() - place.function.size(), std::string::npos, place.text());
    locate(finding, place);
}

void WaitFindings::nameWait(Finding &finding) const
{
    if (finding.kind != FindingKind::Sleeping && finding.kind != FindingKind::Contention)
        return;
    std::vector<WaitSite> sites = waitSitesOf(m_waits, m_path);
    std::erase_if(sites, [&](const WaitSite &site) {
        const bool isEndedByThread = site.longest.waker != noThread && site.longest.ending != WaitEnding::Unfinished;
        // Who makes a polled socket ready is not known, but requests and replies wait there.
        const bool takesTurns = (isEndedByThread || site.kind == WaitKind::Poll) && site.kind != WaitKind::Join
            && double(site.count) >= m_thresholds.fewestBriefWaits;
        return finding.kind == FindingKind::Contention ? !takesTurns : site.critical == 0 || site.longest.isOnLock();
    });
    if (finding.kind == FindingKind::Contention)
        std::ranges::stable_sort(sites, std::greater(),
                                 [](const WaitSite &site) { return double(site.waited) * double(site.count); });
    if (sites.empty() || sites.front().place.function.empty())
        return;
    const WaitSite &site = sites.front();
    // The log tells what a lock costs, so a guess from the threads' states has no place beside it.
    if (site.longest.isOnLock() && m_waits.all().isLogged)
        finding.share = 0;
    locate(finding, site.place);
    finding.object = site.object;
    const std::string_view what =
        site.object.empty() || site.object == site.place.function ? nameOf(site.kind) : site.object;
    // The threads that sleep longest need not be those that matter, so their causes give way to this one.
    finding.text.resize(std::min(finding.text.size(), finding.text.find(", because all are blocked")));
    finding.text += fmt::format(", above all in {}, which waits {} ({}) for {}", site.place.text(),
                                formatCount(site.count, "time"), what, formatNanoseconds(site.waited));
    finding.brief += ", in " + site.place.function;
    if (finding.kind == FindingKind::Sleeping)
        finding.evidence.threads = {site.longest.thread};
}

} // namespace corelane
