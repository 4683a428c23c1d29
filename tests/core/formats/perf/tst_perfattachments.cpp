#include "core/io/compress.h"
#include "core/io/recordinginfo.h"
#include "tests/support/perfwriter.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <random>

namespace corelane::test {

class TestPerfAttachments : public QObject {
    Q_OBJECT

    std::filesystem::path written(const PerfWriter &writer, const RecordingInfo &info)
    {
        std::filesystem::path file = m_scratch.write("recording", writer.bytes());
        attachRecordingInfo(file, info);
        return file;
    }

    Scratch m_scratch;

private Q_SLOTS:
    void aLargeOneComesBackAlsoFromACompressedCopy()
    {
        std::mt19937 random(1);
        std::string noise(700'000, '\0');
        std::ranges::generate(noise, [&] { return char(random()); });
        const std::filesystem::path file = m_scratch.write("file", "own content");
        appendAttachment(file, {"first", 1}, *openMemory(""));
        appendAttachment(file, {"large", 2}, *openMemory(noise));
        std::string packed;
        ZstdWriter writer([&](std::string_view bytes) { packed += bytes; });
        writer.write(contentOf(file));
        writer.finish();
        for (const std::filesystem::path &path : {file, m_scratch.write("copy", packed)}) {
            Attachments attachments(path, 11, {});
            std::string content;
            const auto take = [&](ByteStream &stream, std::uint32_t) { content = readWhole(stream, path).bytes; };
            attachments.read({"large", 1}, take, {});
            QVERIFY(content.empty() && attachments.warnings().at(0).find("later version") != std::string::npos);
            attachments.read({"large", 3}, take, {});
            QVERIFY(content == noise && attachments.warnings().size() == 1);
        }
    }

    void threadsThatLeaveNoRecordKeepTheirStates()
    {
        PerfWriter writer;
        writer.switchOut({1400, 1, 5, 7});
        writer.switchIn({1600, 1, 5, 8});
        const RecordingInfo info{.start = 1000,
                                 .end = 2000,
                                 .affinity = {0, 1, 2},
                                 .threads = {{5, 5, 'S'}, {5, 6, 'R'}, {5, 7, 'S', 1}, {5, 8, 'R', 1}}};
        const Query query = openQuery(written(writer, info));
        QCOMPARE(query.trace->warnings, std::vector<std::string>());
        QVERIFY(query.trace->span == (Span{1000, 2000}));
        QCOMPARE(query.trace->availableCores, 3U);
        QStringList rows = rowsOf("threads", query, {"tid", "cpu_ns", "runnable_ns"});
        rows.sort();
        QCOMPARE(rows, QStringList({"5 0 0", "6 1000 0", "7 400 0", "8 400 600"}));
        QVERIFY(rowsOf("account", query, {"cause", "core_ns"}).contains("running 1800"));
    }

    void aQuotaLimitsTheCores()
    {
        PerfWriter writer;
        writer.switchIn({1000, 3, 5});
        QCOMPARE(openQuery(written(writer, {.affinity = {0, 1, 2, 3}, .quota = 1.5})).trace->availableCores, 2U);
    }

    void aCoreOutsideTheAffinityCountsOnlyIfItWasReallyUsed()
    {
        for (const Time stay : {1'000'000, 100'000'000}) {
            PerfWriter writer;
            writer.switchIn({1000, 1, 5});
            writer.switchOut({stay, 1, 5});
            writer.switchIn({stay + 1, 0, 5});
            QCOMPARE(openQuery(written(writer, {.affinity = {0}})).trace->availableCores, stay > 1'000'000 ? 2U : 1U);
        }
    }

    void aCommandLineFromBeforeAnExecIsNotUsed()
    {
        PerfWriter writer;
        writer.name({100, 0, 5}, "make", true);
        for (const int child : {6, 7}) {
            writer.fork({200, 0, 5}, child, child);
            writer.name({300, 0, child}, "cc", true);
        }
        const RecordingInfo info{.command = SeenCommandLine{5, 0, {"make", "-j2"}},
                                 .commandLines = {{6, 250, {"make", "-j2"}}, {7, 350, {"cc", "a b.c"}}}};
        const std::vector<Process> processes = openQuery(written(writer, info)).trace->processes;
        QCOMPARE(processes.at(0).commandLine, "make -j2");
        QCOMPARE(processes.at(1).commandLine, "");
        QCOMPARE(processes.at(2).commandLine, "cc 'a b.c'");
    }

    void damageIsAWarning()
    {
        PerfWriter writer;
        writer.switchIn({1000, 0, 5});
        const std::string whole = contentOf(written(writer, {.end = 2000}));
        for (std::size_t length = writer.bytes().size() + 8; length < whole.size(); ++length) {
            const Query query = openQuery(m_scratch.write("cut", whole.substr(0, length)));
            QVERIFY(warnsOf(*query.trace, "cut short or damaged") && query.trace->span.end == 1000);
        }
    }
};

const Suite<TestPerfAttachments> perfAttachmentsSuite;

} // namespace corelane::test

#include "tst_perfattachments.moc"
