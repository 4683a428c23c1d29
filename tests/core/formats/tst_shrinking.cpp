#include "core/base/error.h"
#include "core/formats/load.h"
#include "tests/support/ftracetext.h"
#include "tests/support/fxtbytes.h"
#include "tests/support/otf2archive.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/randomdrmemtrace.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace corelane::test {

class TestShrinking : public QObject {
    Q_OBJECT

    /// The error from a load whose first report of progress is followed by `harm`.
    static QString errorAfter(const std::filesystem::path &path, const std::function<void()> &harm)
    {
        bool isHarmed = false;
        const auto harmOnce = [&](std::string_view activity, double /*fraction*/) {
            if (activity.starts_with("Reading") && !std::exchange(isHarmed, true))
                harm();
        };
        try {
            std::ignore = loadTrace({path}, {}, {.workers = 1, .onProgress = harmOnce});
        } catch (const FileError &error) {
            return error.what();
        }
        return isHarmed ? "no error" : "no progress";
    }

private Q_SLOTS:
    void aFileThatShrinksOrVanishesIsAnError_data()
    {
        QTest::addColumn<std::string>("bytes");
        const std::vector<KernelEvent> events = randomSchedule({.cores = 2, .threads = 3, .switches = 50}).events;
        QTest::newRow("ftrace") << ftraceText(events);
        QTest::newRow("perfetto") << proto::perfettoTrace(events, false);
        QTest::newRow("fxt") << fuchsia::fxtTrace(events, false);
        QTest::newRow("chrome-json") << std::string(R"([{"ph":"X","name":"a","pid":1,"tid":2,"ts":2,"dur":1}])");
        QTest::newRow("drmemtrace") << randomDrInputs(1, 1, 20).front().zip();
    }

    void aFileThatShrinksOrVanishesIsAnError()
    {
        QFETCH(std::string, bytes);
        Scratch scratch;
        const std::filesystem::path file = scratch.write("input", bytes);
        QString error = errorAfter(file, [&] { std::filesystem::resize_file(file, bytes.size() / 2); });
        QVERIFY2(error.contains("while it was being read"), qPrintable(error));
        error = errorAfter(scratch.write("input", bytes), [&] { std::filesystem::remove(file); });
        QVERIFY2(error.contains("while it was being read") || error.contains("No such file"), qPrintable(error));
    }

    void soIsOneFileOfAnArchive()
    {
        const Scratch scratch;
        const QString error = errorAfter(writeOtf2Archive(scratch.path(), 20),
                                         [&] { std::filesystem::resize_file(scratch.path("t/1007.evt"), 30); });
        QVERIFY2(error.contains("1007.evt: the file shrank"), qPrintable(error));
    }
};

const Suite<TestShrinking> shrinkingSuite;

} // namespace corelane::test

#include "tst_shrinking.moc"
