#include "core/base/error.h"
#include "core/formats/drmemtrace/modules.h"
#include "core/formats/otf2/catalogue.h"
#include "core/io/inflation.h"
#include "core/trace/profile.h"
#include "core/trace/slices.h"
#include "tests/support/drmemtracebuilder.h"
#include "tests/support/perfettobytes.h"
#include "tests/support/perfwriter.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <zstd.h>

namespace corelane::test {

/// Inputs that would take far more time or memory than their size suggests.
class TestInflation : public QObject {
    Q_OBJECT

    static constexpr std::size_t mebibyte = 1 << 20;

    static std::string packed(std::string_view bytes)
    {
        std::string result(ZSTD_compressBound(bytes.size()), '\0');
        result.resize(ZSTD_compress(result.data(), result.size(), bytes.data(), bytes.size(), 1));
        return result;
    }

    static std::string repeatedBytes(const std::string &bytes, qsizetype times)
    {
        return QByteArray::fromStdString(bytes).repeated(times).toStdString();
    }

    static QString refusalOf(std::string_view bytes)
    {
        try {
            Scratch scratch;
            std::ignore = openQuery(scratch.write("input", bytes));
        } catch (const FileError &error) {
            return error.what();
        }
        return {};
    }

private Q_SLOTS:
    void bothSizeAndRatioMustBeOverTheLimit()
    {
        checkInflation("file", 1, 128 * mebibyte);
        QVERIFY_THROWS_EXCEPTION(FileError, checkInflation("file", 1, 129 * mebibyte));
        checkInflation("file", 10 * mebibyte, 5000 * mebibyte);
        QVERIFY_THROWS_EXCEPTION(FileError, checkInflation("file", 10 * mebibyte, 5001 * mebibyte));
    }

    void linesThatAreNoEventsAreRefused()
    {
        const std::string junk = packed(std::string(mebibyte - 1, '?') + '\n');
        QVERIFY(refusalOf(packed("a-1 [000] 1.000001: tracing_mark_write: B|1|a\n") + repeatedBytes(junk, 300))
                    .contains("500 times its size"));
    }

    void endlessMalformedPacketsAreRefused()
    {
        const std::string start = repeatedBytes(proto::packet(proto::number(8, 1)), 2);
        QVERIFY(refusalOf(start + repeatedBytes(proto::packet("\x0a\x7f"), 100'001)).contains("packets do not parse"));
    }

    void perfettosPacketsCountTogether()
    {
        const std::string wrapper = proto::packet(proto::bytes(133, packed(std::string(mebibyte, '\0'))));
        QVERIFY(refusalOf(proto::bundlePacket(0, proto::switchEvent(1, 1, 0, 2)) + repeatedBytes(wrapper, 300))
                    .contains("500 times its size"));
    }

    void perfsRecordsCountTogether()
    {
        constexpr std::uint32_t compressedRecord = 81;
        // Any eight of these bytes are the head of a record of an unknown type.
        const std::string piece = packed(std::string(mebibyte, 'a'));
        PerfWriter writer;
        for (int count = 0; count < 300; ++count)
            writer.rawRecord(compressedRecord, piece);
        QVERIFY(refusalOf(writer.bytes()).contains("500 times its size"));
    }

    void aPipeCannotDescribeEventsWithoutEnd()
    {
        const std::string file = PerfWriter(std::vector<PerfEvent>(65'537)).bytes({.isPipe = true});
        QVERIFY(refusalOf(file).contains("more than 65,536 events"));
    }

    void aModuleTableEndsAtItsLimits()
    {
        const std::string head = "Module Table: version 5, count 1152921504606846976\nColumns: ";
        const auto segments = drmemtrace::parseModuleTable(head + "id\n" + repeatedBytes("0,\n", 1'000'001), "log", 1);
        QCOMPARE(segments.mappings.size(), 1'000'000);
        const auto columns =
            drmemtrace::parseModuleTable(head + repeatedBytes("id,", 65) + "\n" + repeatedBytes("0,", 65), "log", 1);
        QVERIFY(columns.mappings.empty() && !columns.damage.empty());
    }

    void anOversizedFunctionListIsPassedOver()
    {
        Scratch scratch;
        scratch.write("trace/funclist.log", packed("1,0,0x1,app!f" + std::string(64 * mebibyte, '\n')));
        DrInput input(1);
        input.stamp(0, 0).marker(Marker::FunctionId, 1).marker(Marker::ReturnAddress).instructions(1).exit();
        QVERIFY(warnsOf(*openQuery(input.writeTo(scratch)).trace, "funclist.log: it is over the limit"));
    }

    void aFoldedLineHasALimit()
    {
        QVERIFY(refusalOf("a 1\n" + std::string(64 * mebibyte, 'a') + " 1\n").contains("a line is longer"));
    }

    void aNameThatIsUsedAgainAndAgainIsCut()
    {
        using proto::bytes, proto::number, proto::packet;
        const std::string name(mebibyte, 'x');
        Scratch scratch;
        const std::string pprof = bytes(1, number(1, 1)) + bytes(6, "") + bytes(6, "samples") + bytes(6, name)
            + bytes(5, number(1, 1) + number(2, 2)) + bytes(4, number(1, 1) + bytes(4, number(1, 1)))
            + bytes(2, number(1, 1) + number(2, 1));
        QCOMPARE(openQuery(scratch.write("pprof", pprof)).trace->defaultProfile()->functions.at(0).name.size(), 65'536);

        const std::string perfetto = repeatedBytes(packet(number(8, 1)), 2)
            + packet(bytes(12, bytes(2, number(1, 1) + bytes(2, name))))
            + packet(bytes(60, number(1, 1) + bytes(2, name))) + packet(bytes(60, number(1, 2) + number(5, 1)))
            + packet(number(8, 5) + bytes(11, number(9, 1) + number(10, 1) + number(11, 2)));
        const auto slices = openQuery(scratch.write("perfetto", perfetto)).trace->slices;
        QCOMPARE(slices->names.at(0).size(), 65'536);
        QCOMPARE(slices->tracks.at(0).name.size(), 256);
    }

    void anOtf2StringCannotBeCopiedWithoutEnd()
    {
        const std::string name(mebibyte, 'x');
        otf2::Catalogue catalogue;
        const auto define = [&](const otf2::Record &record, const std::string &tail) {
            catalogue.define(
                otf2::Received(std::string(reinterpret_cast<const char *>(&record), sizeof record) + tail));
        };
        define({otf2::Kind::String, {1}}, name);
        for (std::uint64_t region = 0; region <= 1024; ++region)
            define({otf2::Kind::Region, {region, 1}}, "");
        QVERIFY_THROWS_EXCEPTION(FileError, std::ignore = catalogue.contents("t.def"));
    }

    void aPprofTableHasALimit()
    {
        const std::string emptyString = proto::bytes(6, "");
        QVERIFY(refusalOf(repeatedBytes(emptyString, (1 << 24) + 1)).contains("16,777,216 rows"));
    }
};

const Suite<TestInflation> inflationSuite;

} // namespace corelane::test

#include "tst_inflation.moc"
