#include "core/import/merge/clockmap.h"
#include "core/trace/slices.h"
#include "core/tracer/ppaml/tracer.hpp"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QProcess>
#include <QRegularExpression>
#include <fmt/format.h>
#include <open-trace-format/otf.h>

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

namespace corelane::test {
namespace {

/// The ticks of each enter and leave, as the OTF library reads them. Empty if it reports a failure.
std::vector<Time> ticksByOtfLibrary(const std::filesystem::path &master)
{
    std::vector<Time> ticks;
    const auto keep =
        +[](void *user, std::uint64_t time, std::uint32_t, std::uint32_t, std::uint32_t, OTF_KeyValueList *) {
            static_cast<std::vector<Time> *>(user)->push_back(Time(time));
            return OTF_RETURN_OK;
        };
    OTF_FileManager *files = OTF_FileManager_open(4);
    OTF_HandlerArray *handlers = OTF_HandlerArray_open();
    for (const std::uint32_t record : {OTF_ENTER_RECORD, OTF_LEAVE_RECORD}) {
        // Through the one function type that may stand for any other.
        OTF_HandlerArray_setHandler(
            handlers, reinterpret_cast<OTF_FunctionPointer *>(reinterpret_cast<void (*)()>(keep)), record);
        OTF_HandlerArray_setFirstHandlerArg(handlers, &ticks, record);
    }
    OTF_Reader *reader = OTF_Reader_open(master.c_str(), files);
    const bool isRead = reader && OTF_Reader_readEvents(reader, handlers) != OTF_READ_ERROR;
    if (!reader || OTF_Reader_close(reader) != 1 || !isRead)
        ticks.clear();
    OTF_HandlerArray_close(handlers);
    OTF_FileManager_close(files);
    return ticks;
}

Finished runSleeper(const std::string &base)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PPAMLTRACER_TRACE_BASE", QString::fromStdString(base));
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(QString::fromStdString(programPath().replace_filename("tracer_sleep")), {});
    return {process.waitForFinished(-1) ? process.exitCode() : -1, process.readAllStandardOutput()};
}

} // namespace

class TestTracer : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aSleepHasItsLengthInTheOtfLibraryAndInCorelane()
    {
        const Scratch scratch;
        const Finished sleeper = runSleeper(scratch.path("t.otf"));
        QCOMPARE(sleeper.status, 0);
        const QStringList clock = sleeper.out.split(' ');
        const std::vector<Time> ticks = ticksByOtfLibrary(scratch.path("t.otf"));
        QCOMPARE(ticks.size(), 2);
        QVERIFY(clock.at(0).toLongLong() <= ticks[0] && ticks[0] <= clock.at(1).toLongLong());
        QVERIFY(clock.at(2).toLongLong() <= ticks[1] && ticks[1] <= clock.at(3).toLongLong());
        QCOMPARE_GE(ticks[1] - ticks[0], 90'000);

        const Query query = openQuery(scratch.path("t.otf"));
        QVERIFY(query.trace->slices->tracks.at(0).slices.at(0).span == Span(ticks[0] * 1000, ticks[1] * 1000));
        QVERIFY(query.trace->warnings.empty());
        QCOMPARE(contentOf(scratch.path("t.otf")), "1:1\n");
        QCOMPARE(contentOf(scratch.path("t.1.events")),
                 fmt::format("{0:x}\n*1\nE1\n{1:x}\n*1\nL1\n{1:x}\n*1\n", ticks[0], ticks[1]));
        const QRegularExpression definitions(
            "^DV1\\.c\\.5\"salmon\"\nDUI[0-9a-f]{2,16}\nDTRf4240\nDP1NM\"main\"\nDF1G0NM\"sleep\"\n$");
        QVERIFY(definitions.match(QString::fromStdString(contentOf(scratch.path("t.0.def")))).hasMatch());
    }

    void withoutEventsOnlyAnEmptyMasterAndDefinitionsRemain()
    {
        Scratch scratch;
        scratch.write("t.1.events", "of an earlier run\n");
        ppaml::Tracer(scratch.path("t")).finish();
        QCOMPARE(contentOf(scratch.path("t.otf")), "");
        QVERIFY(!exists(scratch.path("t.1.events")));
        QCOMPARE(rowsOf("threads", openQuery(scratch.path("t.otf")), {"tid", "name"}), QStringList("1 main"));
    }

    void threadsShareATracer()
    {
        const Scratch scratch;
        ppaml::Tracer tracer(scratch.path("t"));
        const auto work = [&] {
            ppaml::Phase phase(tracer, "say \"a\"\nb");
            for (int round = 0; round < 10'000; ++round)
                const ppaml::ScopedTimer timer(phase);
        };
        {
            const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
        }
        tracer.finish();
        const Query query = openQuery(scratch.path("t.otf"));
        QVERIFY(query.trace->warnings.empty());
        QCOMPARE(countOf(*query.trace, "regions"), 3);
        QCOMPARE(rowsOf("slices", query, {"name", "calls"}), QStringList("say  a  b 30000"));
        QCOMPARE(ticksByOtfLibrary(scratch.path("t.otf")).size(), 60'000);
    }

    void eachPhaseIsOnTheThreadThatStartedIt()
    {
        const Scratch scratch;
        ppaml_tracer_t tracer;
        ppaml_phase_t phase;
        QCOMPARE(ppaml_tracer_init(&tracer, scratch.path("t").c_str()), 0);
        QCOMPARE(ppaml_phase_init(&tracer, &phase, "work"), 0);
        const Time before = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
        TargetId otherTid = 0;
        QCOMPARE(ppaml_phase_start(&phase), 0);
        std::thread([&] {
            otherTid = gettid();
            ppaml_phase_start(&phase);
        }).join();
        QCOMPARE(ppaml_phase_stop(&phase) | ppaml_phase_stop(&phase) | ppaml_tracer_done(&tracer), 0);
        const Time after = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();

        const auto trace = openQuery(scratch.path("t.otf")).trace;
        QVERIFY(trace->warnings.empty() && trace->slices->tracks.size() == 2);
        QVERIFY(trace->systemIds == std::vector<SystemIds>({{0, getpid(), gettid()}, {1, getpid(), otherTid}}));
        const Span phaseSpan =
            ClockMap::between(trace->clocks, std::vector<ClockSync>{{SystemClock::Monotonic}}, true, 0)
                .value()(trace->span);
        QVERIFY(before - 50'000 <= phaseSpan.begin && phaseSpan.end <= after + 50'000);
        QCOMPARE(ticksByOtfLibrary(scratch.path("t.otf")).size(), 4);
    }

    void aForkedChildsDoneLeavesTheTraceAlone()
    {
        const Scratch scratch;
        ppaml_tracer_t tracer;
        ppaml_phase_t phase;
        QCOMPARE(ppaml_tracer_init(&tracer, scratch.path("t").c_str()), 0);
        QCOMPARE(ppaml_phase_init(&tracer, &phase, "work"), 0);
        // The first child finds no events, and the second finds some in the buffer.
        for (int round = 0; round < 2; ++round) {
            const pid_t child = ::fork();
            if (child == 0)
                ::_exit(ppaml_tracer_done(&tracer));
            QCOMPARE(::waitpid(child, nullptr, 0), child);
            QCOMPARE(ppaml_phase_start(&phase) | ppaml_phase_stop(&phase), 0);
        }
        QCOMPARE(ppaml_tracer_done(&tracer), 0);
        QCOMPARE(ticksByOtfLibrary(scratch.path("t.otf")).size(), 4);
    }

    void aCancelledThreadDoesNotKeepTheLock()
    {
        const Scratch scratch;
        ppaml_tracer_t tracer;
        ppaml_phase_t phase;
        QCOMPARE(ppaml_tracer_init(&tracer, scratch.path("t").c_str()), 0);
        QCOMPARE(ppaml_phase_init(&tracer, &phase, "work"), 0);
        int status = -1;
        std::thread([&] {
            // The first event writes to the master file, where the pending request would act.
            pthread_cancel(pthread_self());
            status = ppaml_phase_start(&phase);
        }).join();
        QCOMPARE(status, 0);
        QCOMPARE(ppaml_phase_stop(&phase) | ppaml_tracer_done(&tracer), 0);
    }

    void aTraceThatCannotStartSaysWhy()
    {
        const Scratch scratch;
        QCOMPARE(runSleeper("").status, 5);
        QCOMPARE(runSleeper(scratch.path("no folder/t")).status, 2);
        std::filesystem::create_symlink("/dev/full", scratch.path("t.0.def"));
        try {
            const ppaml::Tracer tracer(scratch.path("t"));
            QFAIL("nothing was thrown");
        } catch (const ppaml::Error &error) {
            QVERIFY(error.status() == 3 && error.code() == std::errc::no_space_on_device);
        }
    }

    void aFullDiskIsAnErrorCodeFromThenOn()
    {
        const Scratch scratch;
        std::filesystem::create_symlink("/dev/full", scratch.path("t.1.events"));
        ppaml_tracer_t tracer;
        ppaml_phase_t phase;
        QVERIFY(ppaml_tracer_t_size == sizeof(tracer) && ppaml_phase_t_size == sizeof(phase));
        QCOMPARE(ppaml_tracer_init(&tracer, scratch.path("t").c_str()), 0);
        QCOMPARE(ppaml_phase_init(&tracer, &phase, "p"), 0);
        int status = 0;
        for (int round = 0; round < 100'000 && status == 0; ++round)
            status = ppaml_phase_start(&phase);
        QVERIFY(status == 2 && errno == ENOSPC);
        QCOMPARE(ppaml_phase_stop(&phase), 2);
        QCOMPARE(ppaml_tracer_done(&tracer), 1);
        QCOMPARE(ppaml_phase_start(&phase), 2);
        QCOMPARE(ppaml_phase_done(&phase), 0);
    }
};

const Suite<TestTracer> tracerSuite;

} // namespace corelane::test

#include "tst_tracer.moc"
