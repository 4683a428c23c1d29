#include "core/base/error.h"
#include "core/trace/profile.h"
#include "tests/support/perfwriter.h"
#include "tests/support/randomschedule.h"
#include "tests/support/suite.h"
#include "tests/support/workload.h"

#include <random>

namespace corelane::test {

class TestPerf : public QObject {
    Q_OBJECT
    static constexpr std::uint64_t kernelMarker = PERF_CONTEXT_KERNEL;
    static constexpr std::uint64_t userMarker = PERF_CONTEXT_USER;
    static constexpr std::uint64_t tracedFields = PerfEvent::usualFields | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_RAW;

    enum class Switches { Own, Wide, Traced };

    Query open(const std::string &bytes) { return openQuery(m_scratch.write("recording", bytes)); }

    /// "MODULE:ADDRESS" for each frame of each sample, with a `'` after a return address.
    static QStringList framesOf(const Query &query)
    {
        const Profile &profile = *query.trace->defaultProfile();
        QStringList samples;
        for (const Sample &sample : profile.samples) {
            QStringList frames;
            for (const std::uint32_t index : profile.stacks[sample.stack]) {
                const Location &at = profile.locations[index];
                const std::string module = at.mapping == Mapping::none ? "" : profile.mappings[at.mapping].path;
                frames << QString::fromStdString(module + ":" + std::to_string(at.address)
                                                 + (at.isReturnAddress ? "'" : ""));
            }
            samples << frames.join(' ');
        }
        return samples;
    }

    static PerfWriter withTracepoints(std::endian order = std::endian::little)
    {
        return PerfWriter({{tracedFields},
                           {tracedFields, PerfWriter::switchTracepoint},
                           {tracedFields, PerfWriter::wakingTracepoint}},
                          order);
    }

    /// Each core's events come as one block, as from perf's buffers.
    static PerfWriter written(std::vector<KernelEvent> events, Switches kind, std::endian order)
    {
        std::ranges::stable_sort(events, std::greater(), &KernelEvent::core);
        PerfWriter writer = withTracepoints(order);
        for (const KernelEvent &event : events) {
            const auto at = [&](TargetId tid, std::size_t index = 0) {
                return PerfOrigin{event.time, event.core, randomSchedulePid(tid), tid, index};
            };
            const bool isPreempted = event.reason == EndReason::Preempt;
            const bool isWide = kind == Switches::Wide;
            if (event.isWake)
                writer.tracedWake(at(event.from, 2), event.to);
            else if (kind == Switches::Traced)
                writer.tracedSwitch(at(event.from, 1), isPreempted ? 256 : 1, event.to, randomScheduleName(event.to));
            if (event.isWake || kind == Switches::Traced)
                continue;
            if (isWide || event.from != 0)
                writer.switchOut(at(event.from), isPreempted, isWide);
            if (isWide || event.to != 0)
                writer.switchIn(at(event.to), isWide);
        }
        return writer;
    }

    static PerfWriter someSamples(int count)
    {
        PerfWriter writer;
        for (int index = 0; index < count; ++index)
            writer.sample({100 + index, 0, 7}, 1000);
        return writer;
    }

    Scratch m_scratch;

private Q_SLOTS:
    void aRandomScheduleComesBackFromEveryForm()
    {
        const std::array<PerfForm, 4> forms{{{}, {true}, {false, 81}, {true, 83}}};
        std::uint32_t seed = 0;
        for (const Switches kind : {Switches::Own, Switches::Wide, Switches::Traced}) {
            for (const std::endian order : {std::endian::little, std::endian::big}) {
                for (const PerfForm &form : forms) {
                    const RandomSchedule schedule = randomSchedule({.seed = ++seed});
                    const Query query = open(written(schedule.events, kind, order).bytes(form));
                    QCOMPARE(describeRuns(*query.trace), schedule.runs);
                    QCOMPARE(query.trace->warnings.size(), 0U);
                    QCOMPARE(query.schedule->gapsAreIdle, kind != Switches::Own);
                    QVERIFY(query.schedule->recordsWakes);
                }
            }
        }
    }

    void aGzippedFileGivesTheSameRuns()
    {
        const RandomSchedule schedule = randomSchedule({.switches = 5000});
        const auto file =
            m_scratch.write("large", written(schedule.events, Switches::Traced, std::endian::big).bytes());
        QCOMPARE(QProcess::execute("gzip", {file.c_str()}), 0);
        const std::string gzipped = contentOf(m_scratch.path("large.gz"));
        QCOMPARE(describeRuns(*open(gzipped).trace), schedule.runs);
        QVERIFY(warnsOf(*open(gzipped.substr(0, gzipped.size() / 2)).trace, "truncated"));
    }

    void runsStartAtAFirstRecordAndEndAtAnExit()
    {
        PerfWriter writer;
        writer.name({0, 0, 10}, "perf-exec");
        writer.name({100, 1, 10}, "main", true);
        writer.fork({110, 1, 10}, 10, 11);
        writer.fork({115, 1, 10}, 20, 20);
        writer.switchOut({120, 1, 10}, true);
        writer.switchIn({130, 1, 10, 11});
        writer.name({135, 1, 10, 11}, "worker");
        writer.exit({140, 1, 10, 11});
        writer.switchOut({141, 1, -1, -1});
        writer.switchIn({150, 3, 10});
        writer.sample({190, 3, 10}, 1);
        const Query query = open(writer.bytes());
        QCOMPARE(describeRuns(*query.trace),
                 QStringList({"1 10 100 120 preempt", "1 11 130 140 exit", "3 10 150 190 end"}));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "name", "runnable_ns"}),
                 QStringList({"10 10 main 30", "10 11 worker 0", "20 20 main 0"}));
        QCOMPARE(query.trace->processes.at(1).parent.value_or(0), 10);
        QCOMPARE(query.trace->coreCount, 2U);
        QCOMPARE(countOf(*query.trace, "switches"), 4);
        QCOMPARE(countOf(*query.trace, "forks"), 2);
        QCOMPARE(countOf(*query.trace, "exits"), 1);
    }

    void wideSwitchesOutrankAThreadsOwn()
    {
        PerfWriter writer;
        writer.switchIn({100, 0, 10});
        writer.switchIn({101, 0, 10}, true);
        writer.switchOut({120, 0, 10});
        writer.switchOut({121, 0, 10}, false, true);
        QCOMPARE(describeRuns(*open(writer.bytes()).trace), QStringList("0 10 101 121 sleep"));
    }

    void aWakeFromOutsideGivesItsSenderNoRun()
    {
        PerfWriter writer = withTracepoints();
        writer.switchIn({100, 0, 10});
        writer.tracedSwitch({109, 0, 10, 10, 1}, 1, 55, "stranger");
        writer.switchOut({110, 0, 10});
        writer.tracedWake({120, 0, 66, 66, 2}, 10, true);
        writer.switchIn({150, 0, 10});
        writer.tracedWake({160, 0, 10, 10, 2}, 77);
        const Query query = open(writer.bytes());
        QCOMPARE(describeRuns(*query.trace), QStringList({"0 10 100 110 sleep", "0 10 150 160 end"}));
        QCOMPARE(rowsOf("threads", query, {"tid", "name", "runnable_ns"}), QStringList({"10 woken 30", "66  0"}));
        QCOMPARE(query.schedule->threads[0][query.schedule->stateIndexAt(0, 125)].detail, StateChange::noDetail);
        QVERIFY(warnsOf(*open(writer.bytes({.isKilled = true})).trace, "3 tracepoint samples cannot be decoded"));
    }

    void aDamagedDeclarationOfAFieldIsSurvived()
    {
        PerfWriter writer = withTracepoints();
        writer.switchIn({100, 0, 10});
        writer.tracedSwitch({109, 0, 10, 10, 1}, 1, 55, "next");
        std::string bytes = writer.bytes();
        QVERIFY(open(bytes).trace->warnings.empty());
        bytes.at(bytes.find("prev_comm[16]") + 10) = '\xff';
        QVERIFY(open(bytes).trace->warnings.empty());
        bytes.at(bytes.find("next_pid;") + 8) = '[';
        QVERIFY(!open(bytes).trace->warnings.empty());
    }

    void mappingsFollowTimeForksAndExecs()
    {
        PerfWriter writer;
        writer.sample({150, 1, 20}, 1010);
        writer.sample({170, 1, 20}, 1010);
        writer.sample({180, 0, 10}, 1010, {userMarker});
        writer.sample({190, 0, 10}, 5, {kernelMarker, 9001, 9002, userMarker, 1010, 1060});
        writer.map({0, 0, -1}, 0, 10'000, "[kernel.kallsyms]_text");
        writer.map({0, 0, 10}, 1000, 100, "/none/old");
        writer.fork({120, 0, 10}, 20, 20);
        writer.map({130, 0, 10}, 1000, 50, "/none/new");
        writer.name({160, 1, 20}, "other", true);
        writer.buildId("/none/new", "\x01\x02\x03\x04\x05\x06\x07\x08");
        for (const bool isPipe : {false, true}) {
            const Query query = open(writer.bytes({isPipe}));
            QCOMPARE(framesOf(query),
                     QStringList({"/none/old:1010", ":1010", "/none/new:1010",
                                  "[kernel.kallsyms]:9001 [kernel.kallsyms]:9002' /none/new:1010 /none/old:1060'"}));
            QCOMPARE(query.trace->defaultProfile()->mappings.at(1).buildId, "0102030405060708");
            QCOMPARE(query.trace->defaultProfile()->periodNanoseconds, 1'000'000);
            QVERIFY(!query.trace->recorded);
        }
    }

    void theFirstEventWithSamplesMakesTheProfile()
    {
        constexpr std::uint64_t many = PerfEvent::usualFields | PERF_SAMPLE_ADDR | PERF_SAMPLE_STREAM_ID;
        for (const std::uint64_t id : {PERF_SAMPLE_ID, PERF_SAMPLE_IDENTIFIER}) {
            PerfWriter writer(
                {{many | id, 0, 80}, {many | id | PERF_SAMPLE_READ | PERF_SAMPLE_PERIOD, 0, 136}, {many | id}});
            writer.sample({100, 0, 7, 7, 2}, 0, {30});
            writer.sample({110, 0, 7, 7, 1}, 0, {20, 21});
            writer.sample({120, 0, 7, 7, 2}, 0, {31});
            writer.exit({130, 2, 7, 7, 1});
            const Query query = open(writer.bytes({.isPipe = true}));
            QCOMPARE(framesOf(query), QStringList(":20 :21'"));
            QCOMPARE(countOf(*query.trace, "samples"), 3);
            QCOMPARE(query.trace->span.end, 130);
            QCOMPARE(query.trace->profiles.size(), 2U);
        }
    }

    void lostRecordsEndNoRunAndAreCountedOnce()
    {
        PerfWriter writer;
        writer.switchIn({100, 0, 10});
        for (const Time time : {102, 104, 106, 110})
            writer.sample({time, 0, 10}, 1);
        writer.lost({500, 0, 10}, 7);
        writer.switchOut({510, 0, 10});
        writer.lostSamples(9);
        const Query query = open(writer.bytes());
        QCOMPARE(describeRuns(*query.trace), QStringList("0 10 100 510 sleep"));
        QCOMPARE(countOf(*query.trace, "lost"), 7);
        QCOMPARE(countOf(*query.trace, "lost_samples"), 9);
        QVERIFY(warnsOf(*query.trace, "lost 9 records"));
    }

    void damageKeepsWhatIsReadable()
    {
        const auto outcome = [&](const std::string &bytes, std::string_view warning) {
            const Query query = open(bytes);
            return warnsOf(*query.trace, warning) ? countOf(*query.trace, "samples") : -1;
        };
        const std::string killed = someSamples(10).bytes({.isKilled = true});
        const std::string whole = someSamples(10).bytes();
        QCOMPARE(outcome(killed, "incomplete"), 10);
        QCOMPARE(outcome(whole.substr(0, killed.size() - 1), "incomplete"), 9);
        QCOMPARE(outcome(whole.substr(0, killed.size() - 1), "offset " + std::to_string(killed.size() - 48)), 9);
        QCOMPARE(outcome(whole.substr(0, killed.size() + 40), "incomplete"), 10);
        QCOMPARE(outcome(killed + std::string(8, '\0'), "truncated"), 10);
        QCOMPARE(outcome(someSamples(10).bytes({true, 81}) + "[ perf record: Woken up ]\n", "own messages"), 10);

        PerfWriter writer = someSamples(2);
        writer.rawRecord(PERF_RECORD_SAMPLE, "short");
        writer.sample({INT64_MAX, 0, 7}, 1);
        writer.sample({200, 1 << 20, 7}, 1);
        writer.rawRecord(200, "of a type to come");
        writer.rawRecord(71, writer.number(5), "extra");
        writer.sample({300, 0, 7}, 1);
        QCOMPARE(outcome(writer.bytes(), "damaged record was skipped (3 times"), 3);
        writer.rawRecord(81, "no zstd at all");
        writer.sample({400, 0, 7}, 1);
        QCOMPARE(outcome(writer.bytes(), "truncated"), 3);
        for (const std::size_t size : {12, 60, 150})
            QVERIFY_THROWS_EXCEPTION(FileError, open(whole.substr(0, size)));
    }

    void anyChangedBytesGiveATraceOrAnError()
    {
        std::mt19937 random(1);
        const PerfWriter writer =
            written(randomSchedule({.switches = 6}).events, Switches::Traced, std::endian::little);
        int opened = 0;
        for (int round = 0; round < 600; ++round) {
            std::string bytes = writer.bytes({round % 2 == 0, round % 3 == 0 ? 81U : 0U});
            for (int change = 0; change < 3; ++change)
                bytes[8 + random() % (bytes.size() - 8)] = char(random());
            try {
                opened += int(open(bytes).trace->format == "perf");
            } catch (const FileError &) {
                continue;
            }
        }
        QVERIFY(opened > 300);
    }

    void readsTheFolderOfSeveralWriters()
    {
        const std::size_t headerBytes = PerfWriter().bytes({.isKilled = true}).size();
        m_scratch.write("folder/data", someSamples(1).bytes());
        m_scratch.write("folder/data.0", someSamples(2).bytes({false, 81, true}).substr(headerBytes));
        m_scratch.write("folder/data.1", someSamples(4).bytes({false, 81, true}).substr(headerBytes));
        const Query query = openQuery(m_scratch.path("folder"));
        QCOMPARE(countOf(*query.trace, "samples"), 7);
        QCOMPARE(query.trace->warnings.size(), 0U);
    }

    void aRealRecordingShowsFiveBusyThreadsWithTheirFunctions()
    {
        if (const QByteArray reason = whyPerfCannotRecord(); !reason.isEmpty())
            QSKIP(reason.constData());
        const std::string output = m_scratch.path("real.data");
        const Finished recorded = runCorelane({"record", "-o", output, "--", buildWorkload(m_scratch), "spin", "60"});
        QVERIFY2(recorded.status == 0, qPrintable(recorded.err));
        Query query = openQuery(output);
        QStringList busy;
        for (ThreadIndex thread = 0; thread < query.trace->threads.size(); ++thread) {
            query.threads = {{thread}};
            const QString name = QString::fromStdString(query.trace->threads[thread].name);
            if (rowsOf("threads", query, {"cpu_ns"}).front().toLongLong() > 50'000'000
                && rowsOf("functions", query, {"function"}).contains("work" + name.right(1)))
                busy << name;
        }
        busy.sort();
        QCOMPARE(busy.join(' '), "worker-0 worker-1 worker-2 worker-3 worker-4");

        QProcess report;
        report.start("perf", {"report", "--stdio", "--no-children", "-i", output.c_str()});
        QVERIFY(report.waitForFinished(-1) && report.exitCode() == 0);
        QVERIFY(report.readAllStandardOutput().contains("work4"));
    }
};

const Suite<TestPerf> perfSuite;

} // namespace corelane::test

#include "tst_perf.moc"
