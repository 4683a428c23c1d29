#include "core/analysis/findings/findings.h"
#include "core/io/waitattachments.h"
#include "core/predict/predictor.h"
#include "core/query/tablekind.h"
#include "core/record/waitlogfile.h"
#include "core/trace/synchronization.h"
#include "core/tracer/waits/log.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <QProcess>

#include <bit>
#include <cstring>
#include <fstream>
#include <set>

namespace corelane::test {
namespace {

std::filesystem::path builtFile(const std::string &name)
{
    return programPath().parent_path() / name;
}

/// What a program wrote, and what it logged.
struct Probed {
    QString output;
    std::string bytes;
    WaitLogHeader header{};
    std::uint64_t thinned = 0;
    std::set<std::int32_t> pids;
    std::vector<WaitLogEntry> entries;

    [[nodiscard]] std::int64_t count(WaitLogAction action, WaitLogCall call) const
    {
        return std::ranges::count_if(
            entries, [&](const WaitLogEntry &entry) { return entry.action == action && entry.call == call; });
    }
};

void readChunks(Probed &probed)
{
    std::memcpy(&probed.header, probed.bytes.data(), sizeof probed.header);
    for (std::size_t at = WaitLogPage; at + WaitLogPage <= probed.bytes.size();) {
        WaitLogChunk chunk{};
        std::memcpy(&chunk, &probed.bytes[at], sizeof chunk);
        for (std::size_t index = 0; index < chunk.entries; ++index) {
            WaitLogEntry &entry = probed.entries.emplace_back();
            std::memcpy(&entry, &probed.bytes[at + sizeof chunk + index * sizeof entry], sizeof entry);
            index += entry.action == WaitLogStack ? (entry.value + 2) / 3 : 0;
            if (entry.action == WaitLogAcquire && entry.value != 0)
                probed.entries.push_back({.action = WaitLogRelease});
            else if (entry.action == WaitLogRepeat)
                for (int repeat = std::bit_cast<WaitLogRepeats>(entry).count; repeat > 0; --repeat)
                    probed.entries.insert(probed.entries.end(),
                                          {{.action = WaitLogAcquire}, {.action = WaitLogRelease}});
        }
        if (chunk.bytes > 0)
            probed.pids.insert(chunk.pid);
        probed.thinned += chunk.thinned;
        at += std::max<std::size_t>(chunk.bytes, WaitLogPage);
    }
}

/// Runs waitprobe with the library, and without perf. `capacity` stands for a full disk.
Probed probe(const std::string &variant, const QStringList &words, std::uint64_t capacity = 0)
{
    const WaitLogFile log;
    std::vector<std::string> variables = log.addedTo({"ASAN_OPTIONS=detect_leaks=0", "LD_PRELOAD=libm.so.6"});
    const std::string path = variables.back().substr(variables.back().find('=') + 1);
    if (capacity > 0)
        std::fstream(path)
            .seekp(offsetof(WaitLogHeader, capacity))
            .write(reinterpret_cast<const char *>(&capacity), sizeof capacity);
    if (variant == "thread")
        variables.push_back("LD_PRELOAD=" + builtFile("libwaits_thread.so").string());
    // The sanitizers of GCC 12 cannot start in every address space that a recent kernel lays out.
    QStringList arguments{"-R", "env"};
    for (const std::string &variable : variables)
        arguments << QString::fromStdString(variable);
    QProcess process;
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.start("setarch", arguments << builtFile("waitprobe_" + variant).c_str() << words);
    process.waitForFinished(120'000);
    Probed probed{process.readAll(), readPrefix(*openFile(path), WaitLogPage)};
    readChunks(probed);
    probed.bytes = readPrefix(*openFile(path), std::min(probed.header.used, probed.header.capacity));
    readChunks(probed);
    return probed;
}

class TestWaitLog : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void logsEveryAcquisition_data()
    {
        QTest::addColumn<QString>("variant");
        for (const char *variant : {"plain", "address", "thread", "allocator"})
            QTest::newRow(variant) << variant;
    }

    void logsEveryAcquisition()
    {
        QFETCH(QString, variant);
        const Probed probed = probe(variant.toStdString(), {"threads"});
        QCOMPARE(probed.output, "ok\n");
        QVERIFY(probed.count(WaitLogAcquire, WaitLogMutex) >= 4004);
        QCOMPARE(probed.count(WaitLogRelease, WaitLogMutex), probed.count(WaitLogAcquire, WaitLogMutex));
        QCOMPARE(probed.count(WaitLogBegin, WaitLogBarrier), 4);
        QCOMPARE(probed.count(WaitLogSignal, WaitLogCondition), 4);
        QCOMPARE(probed.count(WaitLogEnd, WaitLogJoinThread), 4);
    }

    void aLoopOfTriesIsASpin()
    {
        const Probed probed = probe("plain", {"tries"});
        QCOMPARE(probed.output, "ok\n");
        QCOMPARE(probed.count(WaitLogAcquire, WaitLogMutex), 40);
        QVERIFY(probed.count(WaitLogBegin, WaitLogSpinLock) > 0);
        QCOMPARE(probed.count(WaitLogEnd, WaitLogSpinLock), probed.count(WaitLogBegin, WaitLogSpinLock));
    }

    void survivesForkExecAndKill()
    {
        const Probed probed = probe("plain", {"children"});
        QCOMPARE(probed.output, "ok\n");
        QCOMPARE(probed.pids.size(), 4U);
        QCOMPARE(probed.count(WaitLogAcquire, WaitLogMutex), 700);
    }

    void changesNothing_data()
    {
        QTest::addColumn<QStringList>("words");
        QTest::addColumn<int>("call");
        QTest::newRow("signals") << QStringList{"signals"} << int(WaitLogSleep);
        QTest::newRow("cancellation") << QStringList{"cancellation"} << int(WaitLogCondition);
        QTest::newRow("dlopen") << QStringList{"plugin", builtFile("libwaitplugin.so").c_str()} << int(WaitLogTeamJoin);
        QTest::newRow("robust mutex") << QStringList{"robust"} << int(WaitLogJoinThread);
        QTest::newRow("stdio") << QStringList{"pipes", "text"} << int(WaitLogPipeRead);
    }

    void changesNothing()
    {
        QFETCH(QStringList, words);
        QFETCH(int, call);
        const Probed probed = probe("plain", words);
        QCOMPARE(probed.output, "ok\n");
        QCOMPARE(probed.count(WaitLogBegin, WaitLogCall(call)), 1);
    }

    void seesBothEndsOfASpliceIntoAReusedDescriptor()
    {
        const Probed probed = probe("plain", {"splices"});
        QCOMPARE(probed.output, "ok\n");
        const auto read = std::ranges::find(probed.entries, WaitLogPipeRead, &WaitLogEntry::call);
        const auto write = std::ranges::find(probed.entries, WaitLogPipeWrite, &WaitLogEntry::call);
        QVERIFY(read != probed.entries.end() && write < read && write->object == read->object);
    }

    void threadSanitizerStillSeesTheOrderOfLocks()
    {
        QVERIFY(probe("thread", {"inversion"}).output.contains("lock-order-inversion"));
    }

    void followsLocksAndSocketsBetweenProcesses()
    {
        const Scratch scratch;
        if (!record({"-o", scratch.path("two.data"), "--", builtFile("waitprobe_plain"), "processes"}))
            QSKIP("perf cannot record here");
        const Query query = openQuery(scratch.path("two.data"));
        const Synchronization &waits = *query.trace->synchronization;
        QCOMPARE(waits.holdsOf(waits.holds.at(0).object).size(), 40U);
        const Predictor predictor(*query.trace, {});
        QVERIFY(predictor.totals({}, {}).span - predictor.totals({.faster = {{"answer", 2}}}, {}).span > 30'000'000);
    }

    void repeatedHoldsKeepTheirLocksAndTimes()
    {
        QVERIFY(probe("plain", {"repeats"}).count(WaitLogRepeat, WaitLogMutex) > 1000);
        const Scratch scratch;
        if (!record({"-o", scratch.path("repeats.data"), "--", builtFile("waitprobe_plain"), "repeats"}))
            QSKIP("perf cannot record here");
        const Query query = openQuery(scratch.path("repeats.data"));
        QStringList locks = rowsOf("locks", query, {"name", "acquisitions"});
        locks.sort();
        QCOMPARE(locks, (QStringList{"firstLock 6000", "secondLock 3000"}));
        std::vector<Hold> holds = query.trace->synchronization->holds;
        std::ranges::sort(holds, {}, [](const Hold &hold) { return hold.span.begin; });
        for (std::size_t index = 2; index + 1 < holds.size(); index += 3) {
            QVERIFY(holds[index].object != holds.front().object && holds[index].span.length() >= 5000);
            QVERIFY(holds[index + 1].span.begin - holds[index].span.end >= 2000);
        }
    }

    void keepsNoDescriptorAndNoData()
    {
        const Probed closing = probe("plain", {"descriptors"});
        QCOMPARE(closing.output, "ok\n");
        QCOMPARE(closing.count(WaitLogAcquire, WaitLogMutex), 5000);
        const Probed writing = probe("plain", {"pipes", "secret"});
        QVERIFY(std::ranges::any_of(writing.entries, [](const WaitLogEntry &entry) {
            return entry.action == WaitLogEnd && entry.object == 7;
        }));
        QCOMPARE(writing.bytes.find("secret"), std::string::npos);
    }

    void saysWhatItLeftOut()
    {
        const Probed flood = probe("plain", {"flood"});
        QCOMPARE(flood.output, "ok\n");
        QVERIFY(flood.thinned > 0);
        QCOMPARE(flood.thinned + flood.count(WaitLogAcquire, WaitLogMutex), 5'000'000U);
        for (const Probed &cut : {probe("plain", {"descriptors"}, 96 << 10), probe("plain", {"sandbox"})}) {
            QCOMPARE(cut.output, "ok\n");
            QVERIFY(cut.header.lost > 0);
        }
    }

    void namesTheLockAndItsLine()
    {
        const Scratch scratch;
        if (!record({"-o", scratch.path("naps.data"), "--", builtFile("waitprobe_plain"), "naps"}))
            QSKIP("perf cannot record here");
        const LoadOptions cached{.cacheDir = scratch.path("cache")};
        for (int time = 0; time < 2; ++time) {
            const Query query = openQuery(scratch.path("naps.data"), cached);
            QCOMPARE(rowsOf("locks", query, {"name", "acquisitions", "holder"}),
                     QStringList{"firstLock 30 napHolding"});
            const Finding top = findingsOf(query, {}).front();
            QCOMPARE(top.object, "firstLock");
            QVERIFY(lineOf(top).contains("pthread_mutex_lock(&firstLock)"));
            QVERIFY(rowsOf("waits", query, {"function", "kind", "object"}).contains("napHolding sleep usleep"));
        }

        // The log is the last attachment.
        const std::string whole = contentOf(scratch.path("naps.data"));
        Scratch other;
        const Query cut = openQuery(other.write("cut.data", whole.substr(0, whole.size() - 40)));
        QVERIFY(!cut.trace->warnings.empty() && hasCores(cut));

        QVERIFY(record({"--no-waits", "-o", scratch.path("plain.data"), "--", builtFile("waitprobe_plain"), "naps"}));
        QCOMPARE(makeTable("locks", openQuery(scratch.path("plain.data")), {}).rowCount, 0U);
    }

    void aLaunchersFewCallsAreNoLog()
    {
        const Scratch scratch;
        if (!record({"-o", scratch.path("env.data"), "--", "env", "-i", builtFile("waitprobe_plain"), "naps"}))
            QSKIP("perf cannot record here");
        const Query query = openQuery(scratch.path("env.data"));
        QVERIFY(!query.trace->synchronization || !query.trace->synchronization->isLogged);
    }

    void namesADeadlock()
    {
        const Scratch scratch;
        if (!record(
                {"--duration", "1s", "-o", scratch.path("stuck.data"), "--", builtFile("waitprobe_plain"), "deadlock"}))
            QSKIP("perf cannot record here");
        const Finding top = findingsOf(openQuery(scratch.path("stuck.data")), {}).front();
        QCOMPARE(top.kind, FindingKind::Deadlock);
        for (const char *link : {"holds secondLock, taken in crossLocks .waitprobe.c:[0-9]+., and waits for firstLock",
                                 "holds firstLock, taken in crossLocks .waitprobe.c:[0-9]+., and waits for secondLock"})
            QVERIFY2(QString::fromStdString(top.text).contains(QRegularExpression(link)), top.text.c_str());
    }

private:
    static bool record(std::vector<std::string> words)
    {
        words.insert(words.begin(), "record");
        const Finished finished = runCorelane(words);
        if (finished.status != 0)
            qWarning() << finished.err;
        return finished.status == 0 || !finished.err.contains("perf_event_paranoid");
    }

    static QString lineOf(const Finding &finding)
    {
        const std::filesystem::path source =
            std::filesystem::path(__FILE__).parent_path() / "../../programs/waitprobe.c";
        const std::filesystem::path path =
            std::filesystem::exists(source) ? source : programPath().parent_path().parent_path() / source;
        return QString::fromStdString(contentOf(path)).split('\n').value(finding.line - 1);
    }
};

const Suite<TestWaitLog> waitLogSuite;

} // namespace
} // namespace corelane::test

#include "tst_waitlog.moc"
