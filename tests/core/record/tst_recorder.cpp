#include "core/base/error.h"
#include "core/record/cpulimits.h"
#include "core/record/recorder.h"
#include "core/trace/schedule.h"
#include "tests/support/fakesystem.h"
#include "tests/support/suite.h"
#include "tests/support/workload.h"

#include <csignal>

namespace corelane::test {

using namespace std::chrono_literals;

class TestRecorder : public QObject {
    Q_OBJECT
    static constexpr const char *oldRecording = "PERFILE2, the old recording";

    /// A perf that logs its arguments, a line each, sets $out to its output file, and then runs `script`.
    RecordRequest withFakePerf(const std::string &script)
    {
        const std::filesystem::path perf = m_system->scratch.write(
            "perf",
            std::string("#!/bin/sh\n"
                        "printf '%s\\n' \"$@\" > \"$0.arguments\"\n"
                        "for word; do [ \"$last\" = -o ] && out=$word; last=$word; done\n"
                        "finish() { printf 'PERFILE2%048d' 1 > \"$out\"; echo; read -r line; }\n")
                + script);
        std::filesystem::permissions(perf, std::filesystem::perms::owner_all);
        return {.target = NewCommand{{"true"}}, .output = output(), .perf = perf, .roots = m_system->roots()};
    }

    [[nodiscard]] std::filesystem::path output() const { return m_system->scratch.path("out/a b.data"); }
    [[nodiscard]] QString argumentsGiven() const
    {
        return QString::fromLatin1(QByteArray::fromStdString(contentOf(m_system->scratch.path("perf.arguments"))));
    }

    [[nodiscard]] RecordRequest shell(const std::string &script) const
    {
        return {.target = NewCommand{{"sh", "-c", script}, m_system->scratch.path()}, .output = output()};
    }

    static QString failureOf(const RecordRequest &request)
    {
        Recorder recorder;
        try {
            return QString::fromStdString("recorded " + recorder.start(request).get().path.string());
        } catch (const Error &error) {
            return error.what();
        }
    }

    /// Whether the process whose pid a command wrote to that file still runs.
    [[nodiscard]] bool stillRuns(const char *pidFile) const
    {
        const int pid = std::stoi(contentOf(m_system->scratch.path(pidFile)));
        const std::optional<TaskStatus> status = readTaskStatus("/proc/" + std::to_string(pid));
        return status && !status->hasExited();
    }

    [[nodiscard]] bool exists(const char *name) const { return std::filesystem::exists(m_system->scratch.path(name)); }

    std::optional<FakeSystem> m_system;
    QByteArray m_whyNoPerf;

private Q_SLOTS:
    void initTestCase() { m_whyNoPerf = whyPerfCannotRecord(); }
    void init() { m_system.emplace().scratch.write("out/a b.data", oldRecording); }

    void cleanup()
    {
        std::filesystem::remove(output().native() + ".old");
        const std::filesystem::directory_iterator files(output().parent_path());
        QCOMPARE(std::distance(begin(files), end(files)), 1);
    }

    void passesEachWordAsItIs()
    {
        RecordRequest request = withFakePerf("finish");
        const char *script = R"(printf '%s|' "$@" "$ADDED" > words)";
        request.target =
            NewCommand{{"sh", "-c", script, "sh", "a b; $(c)", "", "caf\xe9"}, m_system->scratch.path(), {"ADDED=x=y"}};
        QVERIFY(failureOf(request).startsWith("recorded"));
        QCOMPARE(contentOf(m_system->scratch.path("words")), "a b; $(c)||caf\xe9|x=y|");
    }

    void replacesOnlyARecordingAndKeepsIt()
    {
        RecordRequest request = withFakePerf("finish");
        QVERIFY(failureOf(request).startsWith("recorded"));
        QVERIFY(contentOf(output()).starts_with("PERFILE2000"));
        QCOMPARE(contentOf(output().native() + ".old"), oldRecording);
        m_system->scratch.write("out/a b.data.old", "notes");
        QVERIFY(failureOf(request).contains("a b.data.old exists, and is no recording"));
        request.output = m_system->scratch.write("s.py", "print(1)");
        QVERIFY(failureOf(request).contains("is no recording"));
        QCOMPARE(contentOf(request.output), "print(1)");
    }

    void leavesOutOnlyWhatPerfRefuses()
    {
        m_system->scratch.write("tracing/events/sched/sched_waking/id", "300");
        for (const std::string refused : {"-z", "--no-bpf-event", "--user-callchains"}) {
            QVERIFY(failureOf(withFakePerf("for word; do [ \"$word\" = " + refused + " ] && exit 129; done; finish"))
                        .startsWith("recorded"));
            for (const std::string word : {"-z", "--no-bpf-event", "--user-callchains", "--buildid-mmap"})
                QCOMPARE(argumentsGiven().split('\n').contains(word.c_str()), word != refused);
            QVERIFY(argumentsGiven().contains("sched_waking"));
        }
    }

    void aFullDiskKeepsWhatWasWritten()
    {
        Recorder recorder;
        RecordRequest request =
            withFakePerf(R"(printf PERFILE2 > "$out"; echo; echo No space left on device >&2; exit 1)");
        request.target = shell("sleep 0.1; touch ended").target;
        QVERIFY(recorder.start(request).get().failure.find("no space left") != std::string::npos);
        QCOMPARE(contentOf(output()), "PERFILE2");
        QVERIFY(exists("ended"));
    }

    void theTightestQuotaAndEveryThreadsAffinityCount()
    {
        Scratch &files = m_system->scratch;
        SystemRoots roots = m_system->roots();
        roots.cpus = files.write("cpus/online", "0-5\n").parent_path();
        files.write("proc/7/task/7/status", "Name:\tx\nCpus_allowed_list:\t0,2-3\n");
        files.write("proc/7/task/8/status", "Cpus_allowed_list:\t5-63\n");
        QCOMPARE(affinityOf({7}, roots), (std::vector<std::int64_t>{0, 2, 3, 5}));
        files.write("proc/7/cgroup", "0::/outer/inner\n");
        files.write("cgroup/outer/inner/cpu.max", "max 100000\n");
        QCOMPARE(quotaOf({7}, roots), 0.0);
        files.write("cgroup/outer/cpu.max", "150000 100000\n");
        QCOMPARE(quotaOf({7}, roots), 1.5);
        files.write("proc/9/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/job\n");
        files.write("cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
        files.write("cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
        QCOMPARE(quotaOf({7, 9}, roots), 2.0);
    }

    void attachesToAJobByListingItsPids()
    {
        for (const TargetId pid : {10, 20, 30})
            m_system->writeProcess({{pid, "member"}});
        m_system->writeJob("job/inner", {20, 99});
        m_system->writeJob("other", {30});
        // The first perf fails because a member ends meanwhile.
        RecordRequest request = withFakePerf("rm -r \"${0%/*}/proc/10\" 2>/dev/null && exit 1; finish");
        request.target = RunningJob{m_system->writeJob("job", {10})};
        request.duration = 1ms;
        QVERIFY(failureOf(request).startsWith("recorded"));
        QVERIFY(argumentsGiven().contains("\n-p\n20\n"));
    }

    void recordsWakesOnlyWhereAllowed()
    {
        const auto notesOf = [&](const std::string &script) {
            Recorder recorder;
            RecordRequest request = withFakePerf(script);
            request.recordsWaits = false;
            return recorder.start(request).get().notes;
        };
        QVERIFY(notesOf("finish").at(0).find("who woke") != std::string::npos);
        QVERIFY(!argumentsGiven().contains("sched:"));
        m_system->scratch.write("tracing/events/sched/sched_waking/id", "300");
        QCOMPARE(notesOf("case \"$*\" in *sched:*) exit 255; esac; finish").size(), 1U);
        QCOMPARE(notesOf("finish").size(), 0U);
        QVERIFY(argumentsGiven().contains("sched:sched_waking"));
    }

    void aFailureNamesItsFixAndKeepsTheOldOutput()
    {
        const auto failsWith = [&](const RecordRequest &request, const char *text) {
            return failureOf(request).contains(text) && contentOf(output()) == oldRecording;
        };
        RecordRequest request =
            withFakePerf("echo 'Adjust perf_event_paranoid; -1 ignores perf_event_mlock_kb' >&2; exit 255");
        QVERIFY(failsWith(request, "--cap-add PERFMON"));
        m_system->scratch.write("proc/sys/kernel/perf_event_paranoid", "3\n");
        QVERIFY(failsWith(request, "sudo sysctl kernel.perf_event_paranoid=2"));
        QVERIFY(failsWith(withFakePerf("echo 'kernel does not support recording context switch events' >&2; exit 234"),
                          "paranoid=2"));
        QVERIFY(failsWith(withFakePerf("head -c 200 /dev/zero > \"$out\"; kill -9 $$"), "signal 9"));
        QVERIFY(failsWith(withFakePerf("echo 'No space left on device' >&2; exit 1"), "Free some space"));
        QVERIFY(failsWith(withFakePerf("echo 'Permission error mapping pages.' >&2; exit 1"), "perf_event_mlock_kb="));
        QVERIFY(failsWith(withFakePerf("echo 'something new' >&2; exit 1"), "something new"));

        request = withFakePerf("finish");
        const auto aimedAt = [&](RecordTarget target) {
            request.target = std::move(target);
            return request;
        };
        QVERIFY(failsWith(aimedAt(RunningProcess{77}), "Process 77 does not exist"));
        QVERIFY(failsWith(aimedAt(RunningJob{m_system->writeJob("empty")}), "no processes"));
        QVERIFY(failsWith(aimedAt(NewCommand{{"no-such-program"}}), "no such program"));
        QVERIFY(failsWith(aimedAt(NewCommand{{output()}}), "chmod +x"));
        aimedAt(NewCommand{{"true"}});
        request.output = output().parent_path();
        QVERIFY(failsWith(request, "no regular file"));
        Scratch elsewhere;
        request.output = elsewhere.write("program", contentOf(samplePath().parent_path() / "pipeline"));
        QVERIFY(failsWith(request, "is no recording"));
        request.output = output().parent_path() / "missing/out.data";
        QVERIFY(failsWith(request, "writable folder"));
        request.perf = "no-such-perf";
        QVERIFY(failsWith(request, "sudo apt install linux-perf"));
    }

    void aCommandKeepsItsStreamsAndItsStatusIsReported()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        Recorder recorder;
        QVERIFY(recorder.start(shell("exit 3")).get().commandEnding == Ending{.status = 3});
        QVERIFY(recorder.start(shell("kill -USR1 $$")).get().commandEnding == Ending{.signal = SIGUSR1});

        QProcess program;
        program.start(QString::fromStdString(programPath()),
                      {"record", "-o", output().c_str(), "--", "sh", "-c", "cat; echo complaint >&2; exit 4"});
        program.write("typed\n");
        program.closeWriteChannel();
        QVERIFY(program.waitForFinished(-1));
        QCOMPARE(program.exitCode(), 4);
        QCOMPARE(program.readAllStandardOutput(), "typed\n");
        const QByteArray errors = program.readAllStandardError();
        QVERIFY2(errors.contains("complaint\n") && errors.contains("sh exited with status 4"), errors.constData());
    }

    void aSecondStartIsRefusedAndAnIdleStopDoesNothing()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        Recorder recorder;
        recorder.stop();
        std::future<Recording> first = recorder.start(shell("echo $$ > new; mv new pid; exec sleep 300"));
        QTRY_VERIFY_WITH_TIMEOUT(exists("pid"), 60'000);
        QVERIFY_THROWS_EXCEPTION(Error, std::ignore = recorder.start(shell("touch second")));
        QVERIFY(recorder.isRecording() && stillRuns("pid"));
        QCOMPARE(contentOf(output()), oldRecording);
        recorder.stop();
        QVERIFY(!first.get().commandEnding);
        recorder.stop();
        QVERIFY(!recorder.isRecording() && !stillRuns("pid") && !exists("second"));
        QVERIFY(contentOf(output()).starts_with("PERFILE2"));
        QVERIFY(recorder.start(shell("true")).get().commandEnding == Ending());
    }

    void aStopEndsEvenACommandThatIgnoresIt()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        {
            Recorder recorder;
            std::ignore = recorder.start(shell("trap '' TERM; sleep 300 & echo $! > new; mv new pid; wait"));
            QTRY_VERIFY_WITH_TIMEOUT(exists("pid"), 60'000);
        }
        QTRY_VERIFY(!stillRuns("pid"));
        QVERIFY(contentOf(output()).starts_with("PERFILE2"));
    }

    void aDurationLeavesARunningProcessAlone()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        Running child("sleep", {"300"});
        Recorder recorder;
        const RecordRequest request{.target = RunningProcess{child.pid()}, .output = output(), .duration = 50ms};
        QVERIFY(recorder.start(request).get().bytes > 0);
        QVERIFY(child.isAlive());
        const Query query = openQuery(output());
        QVERIFY(query.trace->span.length() >= 50'000'000 && query.trace->availableCores > 0);
        QVERIFY(query.trace->processes.at(0).commandLine.ends_with("sleep 300"));
        QCOMPARE(query.trace->recorded->threads.size(), 1U);
    }

    void aSleepingCommandIsBlockedToTheEndAndItsChildHasACommandLine()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        Recorder recorder;
        RecordRequest request = shell("sleep 300; true");
        request.duration = 1s;
        QVERIFY(!recorder.start(request).get().commandEnding);
        const std::shared_ptr<const Trace> trace = openQuery(output()).trace;
        QVERIFY(trace->span.length() > 500'000'000 && trace->warnings.empty());
        QStringList commands;
        for (const Process &process : trace->processes)
            commands << QString::fromStdString(process.commandLine);
        commands.sort();
        QCOMPARE(commands, QStringList({"sh -c 'sleep 300; true'", "sleep 300"}));
        for (const std::vector<StateChange> &changes : trace->recorded->threads)
            QVERIFY(changes.back().state == ThreadState::Blocked);
    }

    void aPlainBuildHasWholeStacksAndKeepsItsNamesAfterARebuildInPlace()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        const std::filesystem::path source = m_system->scratch.write("app.c", R"c(#include <time.h>
            __attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 9999999; ++i) { } }
            __attribute__((noinline)) int roomy(void) { volatile char room[12000] = {0}; spin(); return room[1]; }
            int main(void) { while (clock() < CLOCKS_PER_SEC / 10) roomy(); })c");
        const std::filesystem::path program = m_system->scratch.path("app");
        QCOMPARE(QProcess::execute("cc", {"-O2", "-Wl,--build-id", source.c_str(), "-o", program.c_str()}), 0);
        QCOMPARE(runCorelane({"record", "-o", output(), "--", program}).status, 0);
        m_system->scratch.write("app", "rebuilt");
        const QStringList stacks = rowsOf("stacks", openQuery(output()), {"frames"}).filter("\"spin\"");
        QVERIFY(!stacks.isEmpty());
        QCOMPARE(stacks.filter(R"("spin","roomy","main")"), stacks);

        const std::filesystem::path brief = m_system->scratch.path("brief");
        QCOMPARE(QProcess::execute("cc", {"-O1", "-Wl,--build-id", source.c_str(), "-o", brief.c_str()}), 0);
        QCOMPARE(runCorelane({"record", "-o", m_system->scratch.path("brief.data"), "--", "sh", "-c",
                              R"("$0"; "$0"; rm "$0")", brief})
                     .status,
                 0);
        QVERIFY(rowsOf("functions", openQuery(m_system->scratch.path("brief.data")), {"function"}).contains("spin"));
    }

    void aJitMapGoesIntoTheRecording()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        // The jump to itself is x86's or AArch64's.
        const std::filesystem::path source = m_system->scratch.write("jit.c", R"c(#include <stdio.h>
            #include <sys/mman.h>
            #include <sys/time.h>
            #include <unistd.h>
            int main(void) {
                unsigned *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                *code = (char)-1 < 0 ? 0xfeeb : 0x14000000;
                __builtin___clear_cache(code, code + 1);
                char name[40];
                sprintf(name, "/tmp/perf-%d.map", getpid());
                printf("%s", name);
                fprintf(fopen(name, "w"), "%lx 4 generated\n", (unsigned long)code);
                fflush(0);
                setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 100000}}, 0);
                ((void (*)(void))code)();
            })c");
        const std::filesystem::path program = m_system->scratch.path("jit");
        QCOMPARE(QProcess::execute("cc", {source.c_str(), "-o", program.c_str()}), 0);
        QVERIFY(QFile::remove(runCorelane({"record", "-o", output(), "--", program}).out));
        QCOMPARE(rowsOf("functions", openQuery(output()), {"function", "module"}).value(0), "generated [JIT]");
    }

    void nothingOutlivesTheProgram_data()
    {
        QTest::addColumn<int>("signal");
        QTest::newRow("Ctrl+C") << SIGINT;
        QTest::newRow("killed") << SIGKILL;
    }

    void nothingOutlivesTheProgram()
    {
        if (!m_whyNoPerf.isEmpty())
            QSKIP(m_whyNoPerf.constData());
        QFETCH(int, signal);
        QProcess program;
        program.setWorkingDirectory(m_system->scratch.path().c_str());
        program.start(QString::fromStdString(programPath()),
                      {"record", "--", "sh", "-c", "(sleep 300 & echo $! > new); mv new pid; exec sleep 300"});
        QTRY_VERIFY_WITH_TIMEOUT(exists("pid"), 60'000);
        kill(pid_t(program.processId()), signal);
        QVERIFY(program.waitForFinished(-1));
        QTRY_VERIFY_WITH_TIMEOUT(!stillRuns("pid"), 60'000);
        QCOMPARE(exists("perf.data"), signal == SIGINT);
        QTRY_VERIFY_WITH_TIMEOUT(QDir(m_system->scratch.path().c_str())
                                     .entryList({".corelane-*"}, QDir::AllEntries | QDir::Hidden)
                                     .isEmpty(),
                                 60'000);
        QCOMPARE(QDir(m_system->scratch.path().c_str()).entryList({"perf.data.unfinished-*"}).size(),
                 signal == SIGKILL ? 1 : 0);
    }
};

const Suite<TestRecorder> recorderSuite;

} // namespace corelane::test

#include "tst_recorder.moc"
