#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/criticalpath.h"
#include "core/base/error.h"
#include "core/query/compare.h"
#include "core/query/condition.h"
#include "core/trace/profile.h"
#include "tests/support/programs.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <bit>
#include <numeric>
#include <random>
#include <set>

namespace corelane::test {
namespace {

constexpr Time microsecond = 1000;
constexpr Time millisecond = 1'000'000;

struct PlantedCause {
    std::string name;
    Program program;
    /// Empty for a healthy program.
    std::string kind;
    std::string thread;
};

std::vector<PlantedCause> plantedCauses(std::size_t cores, std::size_t threads)
{
    const Step barrier{Step::Barrier, Time(threads)};
    const auto work = [](Time length) { return Step{Step::Work, length}; };
    const auto pool = [&](const Script &script) { return Program{.cores = cores, .workers = {threads, script}}; };
    const auto oneLate = [&](Time usual, Time late, int phases) {
        Program program = pool(repeated({work(usual), barrier}, phases));
        program.workers[1] = repeated({work(late), barrier}, phases);
        return program;
    };
    const auto locking = [&](Time outside, Time held) {
        return pool(repeated({work(outside), {Step::Lock}, work(held), {Step::Unlock}}, 200));
    };
    Program serialStart = pool({work(20 * millisecond)});
    serialStart.main.front().amount = 200 * millisecond;
    Program serialSections = pool(repeated(
        {{Step::Barrier, Time(threads) + 1}, work(200 * microsecond), {Step::Barrier, Time(threads) + 1}}, 100));
    serialSections.main =
        repeated({work(2 * millisecond), {Step::Barrier, Time(threads) + 1}, {Step::Barrier, Time(threads) + 1}}, 100);
    serialSections.main.insert(serialSections.main.begin(), {Step::Spawn});
    Program pinned = pool({work(30 * millisecond)});
    pinned.allowedCores = 1;

    std::vector<PlantedCause> causes{
        {"serial start", serialStart, "serial", "main"},
        {"serial sections", serialSections, "serial", "main"},
        {"late once", oneLate(10 * millisecond, 300 * millisecond, 1), "straggler", "worker-1"},
        {"late in 12 phases", oneLate(2 * millisecond, 30 * millisecond, 12), "straggler", "worker-1"},
        {"late in 300 phases", oneLate(200 * microsecond, 2 * millisecond, 300), "straggler", "worker-1"},
        {"brief lock", locking(20 * microsecond, 120 * microsecond), "contention"},
        {"long lock", locking(5 * microsecond, 2 * millisecond), "contention"},
        {"timers", pool(repeated({work(100 * microsecond), {Step::Sleep, 10 * millisecond}}, 20)), "sleeping"},
    };
    if (threads > 2 && threads <= cores) {
        Program rotating = pool({});
        for (std::size_t phase = 0; phase < 240; ++phase) {
            for (std::size_t worker = 0; worker < threads; ++worker)
                rotating.workers[worker].insert(
                    rotating.workers[worker].end(),
                    {work(phase % threads == worker ? millisecond : 300 * microsecond), barrier});
        }
        causes.push_back({"each late in turn", rotating, "straggler"});
    }
    if (threads <= cores) {
        causes.push_back({"healthy", pool({work(60 * millisecond)})});
        causes.push_back({"healthy phases", pool(repeated({work(2 * millisecond), barrier}, 50))});
    } else {
        causes.push_back({"too many threads", pool({work(60 * millisecond)}), "oversubscribed"});
    }
    if (threads >= cores)
        causes.push_back({"pinned", pinned, "imbalance"});
    return causes;
}

/// Any mixture of work, sleeps and locking, with barriers that every worker reaches.
SmallSchedule randomProgramRun(std::mt19937 &random)
{
    Program program{.cores = 1 + random() % 6, .recordsWakes = random() % 3 != 0};
    program.allowedCores = random() % 4 == 0 ? 1 : 0;
    program.main.front().amount = Time(random() % (20 * millisecond));
    program.workers.resize(1 + random() % 9);
    const Time scale = random() % 2 == 0 ? 100 * microsecond : 4 * millisecond;
    for (std::size_t phase = random() % 8 == 0 ? 400 : 1 + random() % 30; phase > 0; --phase) {
        const auto kind = random() % 4;
        for (Script &script : program.workers) {
            const Step work{Step::Work, Time(random() % 8) * scale / 4};
            const std::array<Script, 4> choices{{{work},
                                                 {{Step::Sleep, work.amount + 1}},
                                                 {{Step::Lock}, work, {Step::Unlock}},
                                                 {work, {Step::Barrier, std::ssize(program.workers)}}}};
            script.insert(script.end(), choices.at(kind).begin(), choices.at(kind).end());
        }
    }
    return runProgram(program, unsigned(random()));
}

Query randomlyNarrowed(Query query, std::mt19937 &random)
{
    const Span extent = query.extent();
    if (random() % 2 == 0) {
        const Time begin = extent.begin + Time(random()) % extent.length();
        query.range = {begin, begin + 1 + Time(random()) % extent.length()};
    }
    if (random() % 2 == 0) {
        std::vector<ThreadIndex> threads(query.trace->threads.size());
        std::iota(threads.begin(), threads.end(), 0);
        std::erase_if(threads, [&](ThreadIndex) { return random() % 3 == 0; });
        query.threads = threads;
    }
    return query;
}

SmallSchedule renumbered(const SmallSchedule &original, std::mt19937 &random)
{
    const auto shuffled = [&](std::size_t count) {
        std::vector<std::uint32_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random);
        return order;
    };
    const std::vector<std::uint32_t> threads = shuffled(original.trace.threads.size());
    const std::vector<std::uint32_t> cores = shuffled(original.schedule.cores.size());
    SmallSchedule result = original;
    for (std::size_t core = 0; core < cores.size(); ++core) {
        for (Run &run : result.schedule.cores[cores[core]].runs = original.schedule.cores[core].runs)
            run.thread = threads[run.thread];
    }
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
        result.trace.threads[threads[thread]] = {
            .pid = 500 + threads[0], .tid = 500 + threads[thread], .name = original.trace.threads[thread].name};
        for (StateChange &change : result.schedule.threads[threads[thread]] = original.schedule.threads[thread]) {
            if (change.detail != StateChange::noDetail)
                change.detail = (change.state == ThreadState::Running ? cores : threads)[change.detail];
        }
    }
    return result;
}

QStringList findingsWithoutNumbering(const Query &query)
{
    QStringList lines;
    for (const Finding &finding : findingsOf(query, {})) {
        const Span example = finding.evidence.span.value();
        lines << QString("%1 %2 %3 %4 %5")
                     .arg(nameOf(finding.kind).data())
                     .arg(finding.share, 0, 'f', 9)
                     .arg(example.begin)
                     .arg(example.end)
                     .arg(QString::fromStdString(finding.text).remove(QRegularExpression(R"(\(\d+\))")));
    }
    return lines;
}

/// One line for each planted cause that is not the first finding. `sizes` are numbers of cores and of threads.
QStringList missedCauses(const std::vector<std::pair<std::size_t, std::size_t>> &sizes,
                         const std::map<QString, FindingThresholds> &variants)
{
    QStringList misses;
    const auto check = [&](const PlantedCause &cause) {
        const Query query = runProgram(cause.program).query();
        for (const auto &[variant, thresholds] : variants) {
            const std::vector<Finding> found = findingsOf(query, {}, thresholds);
            const std::string kind(found.empty() ? "" : nameOf(found[0].kind));
            if (kind != cause.kind
                || (!cause.thread.empty() && query.trace->threads[found[0].thread].name != cause.thread))
                misses << QString("%1, %2 threads on %3 cores, wakes %4, %5: %6")
                              .arg(cause.name.c_str())
                              .arg(cause.program.workers.size())
                              .arg(cause.program.cores)
                              .arg(cause.program.recordsWakes)
                              .arg(variant, found.empty() ? "nothing" : found[0].text.c_str());
        }
    };
    for (const auto &[cores, threads] : sizes) {
        for (PlantedCause cause : plantedCauses(cores, threads)) {
            for (const bool recordsWakes : {true, false}) {
                cause.program.recordsWakes = recordsWakes;
                check(cause);
            }
        }
    }
    return misses;
}

/// The figures of one finding's sentence, beside the tables that a reader would check them in.
class SentenceCheck {
public:
    SentenceCheck(const Query &query, const Finding &finding) : m_query(query), m_finding(finding) {}

    /// The patterns whose figure the tables contradict.
    QStringList contradictions()
    {
        const auto span = double(m_query.span().length());
        const CauseTotals account = accountOf(m_query, {}).totals;
        const double lost = m_finding.share * span * double(m_query.coreCount());
        const double own = m_finding.thread == noThread ? 0 : sumOf("cpu_ns", {{m_finding.thread}});
        const bool isOne = m_finding.text.starts_with("Only");
        within("runs for (\\S+)%", 0,
               100 * (m_finding.kind == FindingKind::Sleeping ? 1 : (isOne ? own : sumOf("cpu_ns")) / span));
        within("No (?:chosen )?thread runs for (\\S+)%", 100 * m_finding.share,
               100 * (1 - account.share(Cause::Running)));
        within("above all .* for (\\S+ .?s)", 0, own);
        within("runs on for (\\S+ .?s)", 0, own);
        within("runs alone for (\\S+ .?s)", 0, sumOf("cpu_ns"));
        within("has work left (?:after the others )?for (\\S+ .?s)", 0.8 * m_finding.share * span, span);
        within("runs on after the others for (\\S+ .?s)", 0, sumOf("cpu_ns"));
        within("(\\S+) threads? blocks? ", 1, double(makeTable("threads", m_query, {}).rowCount));
        within("blocks? (\\S+) times", 1, sumOf("runs") + double(m_query.trace->threads.size()));
        within("save at most (\\S+ .?s) of", m_finding.share * span, m_finding.share * span);
        within("save at most \\S+ .?s of (\\S+ .?s)", span, span);
        within("save at most (\\S+)%", 100 * m_finding.share, 100 * m_finding.share);
        if (const std::optional<double> cores = figure("on average (\\S+) cores")) {
            within("for (\\S+)% of the time", 100 * lost / span / (*cores + 0.05), 100 * lost / span / (*cores - 0.05));
            if (lost > 1.001 * double(account[Cause::Runnable]))
                m_wrong << "more than the account's runnable row";
        }
        return m_checked > 0 ? m_wrong : QStringList("no figure was recognised");
    }

private:
    [[nodiscard]] double sumOf(const std::string &column,
                               const std::optional<std::vector<ThreadIndex>> &threads = {}) const
    {
        Query narrowed = m_query;
        narrowed.threads = threads ? threads : m_query.threads;
        double sum = 0;
        for (const QString &value : rowsOf("threads", narrowed, {column}))
            sum += value.toDouble();
        return sum;
    }

    [[nodiscard]] std::optional<double> figure(const QString &pattern) const
    {
        const QRegularExpressionMatch match = QRegularExpression(pattern).match(m_finding.text.c_str());
        if (!match.hasMatch())
            return std::nullopt;
        const QStringList words = match.captured(1).remove(QRegularExpression("[,<>]")).split(' ');
        const QMap<QString, double> scales{{"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
        return words.front().toDouble() * scales.value(words.back(), 1);
    }

    /// Percentages are rounded to whole numbers, and times to three digits.
    void within(const QString &pattern, double least, double most)
    {
        const std::optional<double> value = figure(pattern);
        m_checked += int(value.has_value());
        if (value && (*value < least * 0.994 - 0.5 || *value > most * 1.006 + 0.5))
            m_wrong << pattern;
    }

    const Query &m_query;
    const Finding &m_finding;
    QStringList m_wrong;
    int m_checked = 0;
};

/// The account by its definition: every thread is looked up between each two changes.
CauseTotals plainAccount(const Query &query)
{
    const Schedule &schedule = *query.schedule;
    std::set<Time> times{query.span().begin, query.span().end};
    for (const auto &changes : schedule.threads) {
        for (const StateChange &change : changes)
            times.insert(std::clamp(change.time, query.span().begin, query.span().end));
    }
    CauseTotals totals{.span = query.span()};
    for (auto time = times.begin(); std::next(time) != times.end(); ++time) {
        std::map<ThreadState, int> chosen;
        int others = 0;
        for (ThreadIndex thread = 0; thread < schedule.threads.size(); ++thread) {
            const StateChange &change = schedule.threads[thread][schedule.stateIndexAt(thread, *time)];
            chosen[change.state] += int(change.time <= *time && query.includes(thread));
            others += int(change.time <= *time && !query.includes(thread) && change.state == ThreadState::Running);
        }
        int left = int(schedule.cores.size());
        for (const auto &[cause, wanted] : {std::pair(Cause::Running, chosen[ThreadState::Running]),
                                            {Cause::OtherWork, others},
                                            {Cause::Runnable, chosen[ThreadState::Runnable]},
                                            {Cause::Blocked, chosen[ThreadState::Blocked]},
                                            {Cause::NoThread, left}}) {
            totals.parts.at(std::size_t(cause)) += std::min(left, wanted) * (*std::next(time) - *time);
            left -= std::min(left, wanted);
        }
    }
    return totals;
}

} // namespace

class TestFindings : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void namesThePlantedCauseAtEverySize()
    {
        const QStringList misses = missedCauses(
            {{2, 2}, {2, 4}, {4, 2}, {4, 3}, {4, 4}, {4, 8}, {8, 8}, {32, 4}, {16, 16}}, {{"defaults", {}}});
        QVERIFY2(misses.empty(), qPrintable(misses.join('\n')));
    }

    void namesThePlantedCauseWithAnyThresholdHalvedOrDoubled()
    {
        using AllThresholds = std::array<double, sizeof(FindingThresholds) / sizeof(double)>;
        std::map<QString, FindingThresholds> variants;
        for (std::size_t index = 0; index < AllThresholds().size(); ++index) {
            for (const double factor : {0.5, 2.0}) {
                auto numbers = std::bit_cast<AllThresholds>(FindingThresholds());
                numbers.at(index) *= factor;
                variants[QString("threshold %1 times %2").arg(index).arg(factor)] =
                    std::bit_cast<FindingThresholds>(numbers);
            }
        }
        const QStringList misses = missedCauses({{2, 4}, {4, 4}}, variants);
        QVERIFY2(misses.empty(), qPrintable(misses.join('\n')));
    }

    void shortPhasesOnOneCoreAreImbalance()
    {
        Program program{.cores = 4,
                        .workers = {16, repeated({{Step::Work, 50 * microsecond}, {Step::Barrier, 16}}, 100)}};
        program.allowedCores = 1;
        QCOMPARE(rowsOf("findings", runProgram(program).query(), {"kind"}).value(0), "imbalance");
    }

    void independentSleepersDoNotTakeTurns()
    {
        std::mt19937 random(7);
        for (const bool recordsWakes : {true, false}) {
            Program program{.workers = {6, Script()}, .recordsWakes = recordsWakes};
            for (Script &script : program.workers) {
                for (int turn = 0; turn < 300; ++turn)
                    script.insert(script.end(),
                                  {{Step::Work, millisecond}, {Step::Sleep, Time(random() % (6 * millisecond))}});
            }
            QCOMPARE(rowsOf("findings", runProgram(program).query(), {"kind"}), QStringList{"sleeping"});
        }
    }

    void aThreadStarvedOfALockIsNotBlamedForFinishingLast()
    {
        SmallSchedule small(2);
        small.thread("main");
        const ThreadIndex holder = small.thread("holder");
        const ThreadIndex starved = small.thread("starved");
        small.run(holder, 0, {0, 100 * millisecond}, EndReason::Exit);
        for (Time time = 0; time < 100 * millisecond; time += millisecond) {
            small.run(starved, 1, {time, time + 5 * microsecond});
            small.wake(starved, time + millisecond, holder);
        }
        small.run(starved, 1, {100 * millisecond, 200 * millisecond}, EndReason::Exit);
        QCOMPARE(rowsOf("findings", small.query(), {"kind"}), QStringList{"contention"});
    }

    void queueingOnlyToFindALockTakenIsNoImbalance()
    {
        // Two threads share one of two cores. When one releases the lock, the other preempts it and takes the lock.
        const auto findingsIfItThenRuns = [](Time length) {
            SmallSchedule small(2);
            small.thread("main");
            const std::array workers{small.thread("a"), small.thread("b")};
            Time now = 0;
            const auto run = [&](ThreadIndex thread, Time time, EndReason reason) {
                small.run(thread, 0, {now, now + time}, reason);
                now += time;
            };
            for (std::size_t round = 0; round < 40; ++round) {
                const ThreadIndex holder = workers.at(round % 2);
                const ThreadIndex other = workers.at(1 - round % 2);
                small.wake(holder, now, other);
                run(holder, 4 * millisecond, EndReason::Preempt);
                run(other, length, EndReason::Sleep);
                run(holder, millisecond, EndReason::Preempt);
            }
            return rowsOf("findings", small.query(), {"kind"});
        };
        QCOMPARE(findingsIfItThenRuns(40 * microsecond).value(0), "contention");
        QCOMPARE(findingsIfItThenRuns(2 * millisecond).value(0), "imbalance");
    }

    void aSerialFindingHasItsNumbersFunctionAndBasis()
    {
        SmallSchedule small(4);
        const ThreadIndex main = small.thread("main");
        small.run(main, 0, {0, 100 * millisecond}, EndReason::Exit);
        for (std::uint32_t core = 1; core < 4; ++core)
            small.run(small.thread("worker"), core, {60 * millisecond, 100 * millisecond}, EndReason::Exit);
        small.schedule.recordsWakes = false;
        small.trace.profiles = {std::make_shared<Profile>(Profile{
            .timed = true,
            .functions = {{"parse"}, {"solve"}},
            .locations = {{.frames = {{.function = 0}}}, {.frames = {{.function = 1}}}},
            .stacks = {{0}, {1}},
            .samples = {{millisecond, 1, 0, main}, {70 * millisecond, 5, 1, main}},
        })};
        QCOMPARE(
            rowsOf("findings", small.query(), {"rank", "kind", "share", "start", "end", "tid", "function", "text"}),
            QStringList{"1 serial 0.45 0 60000000 100 parse Only main (100) runs for 60% of the time, mostly in "
                        "parse; spreading that work over all cores would save at most 45.0 ms of 100 ms (inferred "
                        "without wake-ups)."});
    }

    void theAccountExplainsFreeCoresInOrder()
    {
        SmallSchedule small(6);
        const ThreadIndex chosen = small.thread("chosen");
        small.run(chosen, 0, {0, 100}, EndReason::Exit);
        small.run(small.thread("queued"), 1, {0, 10}, EndReason::Preempt);
        small.run(small.thread("locked"), 2, {0, 40}, EndReason::Block, "futex");
        small.run(small.thread("reading"), 3, {0, 80}, EndReason::Block, "read");
        small.run(small.thread("other"), 4, {0, 30}, EndReason::Exit);
        small.schedule.cores[5].unknown = {{0, 20}};
        small.schedule.cores[5].waits = {{20, 25}, {25, 30}, {95, 100}};
        Query query = small.query();
        query.threads = {0, 1, 2, 3};
        QCOMPARE(rowsOf("account", query, {"cause", "core_ns", "detail"}),
                 (QStringList{"running 230 ", "other work 30 ", "wait 15 ", "runnable 90 ",
                              "blocked 80 futex 75%, read 25%", "no thread 135 ", "unknown 20 "}));
    }

    void theAccountEqualsItsDefinitionAndSumsExactly()
    {
        std::mt19937 random(1);
        for (int round = 0; round < 100; ++round) {
            const Query query = randomlyNarrowed(randomProgramRun(random).query(), random);
            const Account account = accountOf(query, {});
            QVERIFY(account.totals == plainAccount(query));
            QVERIFY(account.totals.total() == CoreTime(account.cores) * query.span().length());
        }
    }

    void theCriticalPathFollowsWakersAndStaysForInterrupts()
    {
        SmallSchedule small(2);
        const ThreadIndex main = small.thread("main");
        const ThreadIndex reader = small.thread("reader");
        small.run(main, 0, {0, 20});
        small.wake(reader, 10, main);
        small.run(reader, 1, {12, 30}, EndReason::Uninterruptible);
        small.wake(reader, 50);
        small.run(reader, 1, {50, 55}, EndReason::Preempt);
        small.run(reader, 1, {60, 70}, EndReason::Exit);
        small.wake(main, 70, reader);
        small.run(main, 0, {75, 90}, EndReason::Exit);
        QCOMPARE(rowsOf("critical-path", small.query(), {"name", "state", "start", "end"}),
                 (QStringList{"main running 0 10", "reader runnable 10 12", "reader running 12 30",
                              "reader blocked 30 50", "reader running 50 55", "reader runnable 55 60",
                              "reader running 60 70", "main runnable 70 75", "main running 75 90"}));
    }

    void threadsThatWakeEachOtherAtOnceMakeNoLoop()
    {
        SmallSchedule small(2);
        for (const ThreadIndex thread : {small.thread("a"), small.thread("b")}) {
            small.run(thread, thread, {0, 10});
            small.wake(thread, 20, 1 - thread);
            small.run(thread, thread, {20, 30 + thread});
        }
        QCOMPARE(rowsOf("critical-path", small.query(), {"name", "state", "start", "end"}),
                 (QStringList{"b running 0 10", "b blocked 10 20", "b running 20 31"}));
    }

    void theCriticalPathHasNoGapOrOverlap()
    {
        std::mt19937 random(2);
        for (int round = 0; round < 100; ++round) {
            const Query query = randomlyNarrowed(randomProgramRun(random).query(), random);
            PathStretch before{.span = {0, query.span().begin}};
            for (const PathStretch &stretch : criticalPathOf(query, {})) {
                QCOMPARE(stretch.span.begin, before.span.end);
                QVERIFY(!stretch.span.empty() && (stretch.thread != before.thread || stretch.state != before.state));
                const std::size_t index = query.schedule->stateIndexAt(stretch.thread, stretch.span.begin);
                QVERIFY(stretch.state == ThreadState::Blocked
                        || query.schedule->threads[stretch.thread][index].state == stretch.state);
                before = stretch;
            }
            QVERIFY(before.span.end <= query.span().end);
            QVERIFY(query.range || query.threads || before.span.end == query.span().end);
        }
    }

    void findingsClaimOnlyFreeCoresWithinTheRange()
    {
        std::mt19937 random(3);
        for (int round = 0; round < 200; ++round) {
            const Query query = randomlyNarrowed(randomProgramRun(random).query(), random);
            const CauseTotals totals = accountOf(query, {}).totals;
            double unclaimed = 1 - totals.share(Cause::Running) - totals.share(Cause::OtherWork);
            for (const Finding &finding : findingsOf(query, {})) {
                unclaimed -= finding.kind == FindingKind::Oversubscribed ? 0 : finding.share;
                const Span example = finding.evidence.span.value();
                QVERIFY(!example.empty() && example.clippedTo(query.span()) == example);
                QVERIFY(std::ranges::all_of(finding.evidence.threads, std::bind_front(&Query::includes, &query)));
            }
            QVERIFY(unclaimed > -1e-9);
        }
    }

    void everyFigureInASentenceAgreesWithTheTables()
    {
        std::mt19937 random(6);
        std::set<FindingKind> seen;
        for (int round = 0; round < 200; ++round) {
            SmallSchedule small = randomProgramRun(random);
            small.trace.availableCores = random() % 2 == 0 ? 0 : small.schedule.cores.size() + random() % 3;
            const Query query = randomlyNarrowed(small.query(), random);
            for (const Finding &finding : findingsOf(query, {})) {
                const QStringList wrong = SentenceCheck(query, finding).contradictions();
                QVERIFY2(wrong.empty(), qPrintable(wrong.join(", ") + " in: " + finding.text.c_str()));
                seen.insert(finding.kind);
            }
        }
        QVERIFY(seen.size() >= 6);
    }

    void renumberingChangesNoFinding()
    {
        std::mt19937 random(4);
        for (int round = 0; round < 200; ++round) {
            const SmallSchedule original = randomProgramRun(random);
            QCOMPARE(findingsWithoutNumbering(renumbered(original, random).query()),
                     findingsWithoutNumbering(original.query()));
        }
    }

    void aTraceComparedWithItselfShowsNoChange()
    {
        std::mt19937 random(5);
        for (int round = 0; round < 10; ++round) {
            const SmallSchedule small = randomProgramRun(random);
            const Query a = randomlyNarrowed(small.query(), random);
            const Query b = narrowedLike(a, small.query());
            for (const TableKind &kind : Registered<TableKind>::all()) {
                const Table table = compareTables(kind, a, b, {});
                QCOMPARE(table.rowCount, makeTable(kind, a, {}).rowCount);
                for (const Column &column : table.columns) {
                    if (column.side == ColumnSide::Change && column.whyNoData.empty())
                        QVERIFY(Condition(column.name + ">0").rowsMeeting(table).empty()
                                && Condition(column.name + "<0").rowsMeeting(table).empty());
                }
            }
        }
    }

    void threadsMatchByNameAndOrderOfCreation()
    {
        SmallSchedule a(3);
        a.run(a.thread("worker"), 0, {0, 10});
        a.run(a.thread("worker"), 1, {5, 55});
        a.run(a.thread("gone"), 2, {5, 10});
        SmallSchedule b(3);
        b.run(b.thread("new"), 0, {1000, 1007});
        b.run(b.thread("worker"), 1, {1002, 1022});
        b.run(b.thread("worker"), 2, {1001, 1041});
        QCOMPARE(matchThreads(*a.build(), *b.build()), (std::vector<ThreadIndex>{noThread, 1, 0}));
        QCOMPARE(rowsOf(compareTables(*Registered<TableKind>::find("threads"), a.query(), b.query(), {}),
                        {"name", "tid_a", "tid_b", "cpu_ns_a", "cpu_ns_b", "cpu_ns_change"}),
                 (QStringList{"worker 101 101 50 20 -30", "worker 100 102 10 40 30", "gone 102 null 5 null -5",
                              "new null 100 null 7 7"}));

        Query narrow = a.query();
        narrow.range = {2, 9};
        narrow.threads = {0};
        QVERIFY((narrowedLike(narrow, b.query()).range == Span{1002, 1009}));
        QVERIFY(narrowedLike(narrow, b.query()).threads == std::vector<ThreadIndex>{2});

        b.schedule.axis = Axis::Steps;
        const Table mixed = compareTables(*Registered<TableKind>::find("account"), a.query(), b.query(), {});
        QCOMPARE(rowsOf(mixed, {"cause", "core_ns_a", "core_ns_b", "core_ns_change"}).front(), "running 65 67 null");
    }

    void latenciesMatchWhoeverWokeTheThread()
    {
        const auto wokenBy = [](ThreadIndex waker, Time wait) {
            SmallSchedule small(3);
            small.run(small.thread("a"), 0, {0, 50});
            small.run(small.thread("b"), 1, {0, 50});
            const ThreadIndex woken = small.thread("woken");
            small.wake(woken, 10, waker);
            small.run(woken, 2, {10 + wait, 50});
            return small.query();
        };
        QCOMPARE(rowsOf(compareTables(*Registered<TableKind>::find("latency"), wokenBy(0, 5), wokenBy(1, 8), {}),
                        {"name", "max_ns_change"}),
                 QStringList{"woken 3"});
    }

    void aConditionOnASideWithoutDataIsAnError()
    {
        SmallSchedule small(1);
        small.run(small.thread("main"), 0, {0, 50});
        const Query a = small.query();
        const auto fails = [&](const char *table, const Query &b, const char *condition) {
            try {
                std::ignore =
                    Condition(condition).rowsMeeting(compareTables(*Registered<TableKind>::find(table), a, b, {}));
            } catch (const Error &) {
                return true;
            }
            return false;
        };
        const Query unscheduled{.trace = a.trace};
        QVERIFY(fails("threads", unscheduled, "cpu_ns_change>0") && fails("threads", unscheduled, "cpu_ns_b>0"));
        QVERIFY(!fails("threads", unscheduled, "cpu_ns_a>0"));
        Query outside = a;
        outside.range = {100, 200};
        QVERIFY(fails("runs", outside, "length_change>0") && fails("findings", outside, "share_b>0"));
        small.schedule.axis = Axis::Steps;
        QVERIFY(fails("threads", small.query(), "cpu_ns_change>0"));
        QVERIFY(!fails("findings", a, "share_change>0"));
        small.schedule.axis = Axis::Nanoseconds;
        small.trace.availableCores = 2;
        QVERIFY_THROWS_EXCEPTION(
            Error, std::ignore = Condition("gain>10%").rowsMeeting(makeTable("findings", small.query(), {})));
    }

    void aComparisonStartsWithTheChange()
    {
        const auto sentence = [](Time first, Time second) {
            const auto lasting = [](Time length) {
                SmallSchedule small(1);
                small.run(small.thread("main"), 0, {0, length * millisecond});
                return small.query();
            };
            return describeChange(lasting(first), lasting(second));
        };
        QCOMPARE(sentence(1200, 780), "35% faster: 1.20 s to 0.78 s");
        QCOMPARE(sentence(780, 1200), "54% slower: 0.78 s to 1.20 s");
        QCOMPARE(sentence(20, 3000), "150.0 times as long: 20.0 ms to 3.00 s");
        QCOMPARE(sentence(90, 90), "No change: 90.0 ms");
    }

    void conditionsTakeUnitsAndRefuseWhatTheyCannotTest()
    {
        SmallSchedule small(10);
        small.run(small.thread("main"), 0, {0, 2 * millisecond}, EndReason::Exit);
        const Table account = makeTable("account", small.query(), {});
        using Rows = std::vector<std::size_t>;
        QCOMPARE(Condition("share>0.1").rowsMeeting(account), Rows{5});
        QCOMPARE(Condition(" share >= 10% ").rowsMeeting(account), (Rows{0, 5}));
        QCOMPARE(Condition("core_ns>1.5ms").rowsMeeting(account), (Rows{0, 5}));
        QCOMPARE(Condition("core_ns<1").rowsMeeting(account), (Rows{1, 2, 3, 4, 6}));
        QCOMPARE(Condition("share>0").describeRow(account, 5), "row 6, cause no thread: share is 90%");
        for (const char *wrong : {"share", "share=1", "share>x", "nothing>1", "cause>1", "share>1ms", "core_ns>1%"})
            QVERIFY_THROWS_EXCEPTION(UsageError, std::ignore = Condition(wrong).rowsMeeting(account));
    }
};

const Suite<TestFindings> findingsSuite;

} // namespace corelane::test

#include "tst_findings.moc"
