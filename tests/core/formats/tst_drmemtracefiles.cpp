#include "core/formats/load.h"
#include "core/io/zip.h"
#include "core/trace/schedule.h"
#include "tests/support/randomdrmemtrace.h"
#include "tests/support/suite.h"

#include <QScopeGuard>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zstd.h>

#include <sys/resource.h>

#include <random>
#include <set>

namespace corelane::test {
namespace {

template<class... Numbers>
std::string packedFields(Numbers... numbers)
{
    return (std::string(reinterpret_cast<const char *>(&numbers), sizeof numbers) + ...);
}

std::string deflatedPart(std::string bytes, std::uint16_t wrapper)
{
    std::string packed(bytes.size() * 2 + 400, '\0');
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->gzip_flag = wrapper;
    stream->next_in = reinterpret_cast<std::uint8_t *>(bytes.data());
    stream->avail_in = std::uint32_t(bytes.size());
    stream->next_out = reinterpret_cast<std::uint8_t *>(packed.data());
    stream->avail_out = std::uint32_t(packed.size());
    isal_deflate_stateless(stream.get());
    return packed.substr(0, stream->total_out);
}

std::string snappyBlock(std::string bytes, unsigned type)
{
    const std::uint32_t crc = ~crc32_iscsi(reinterpret_cast<unsigned char *>(bytes.data()), int(bytes.size()), ~0U);
    std::string data = bytes;
    if (type % 2 == 0)
        snappy::Compress(bytes.data(), bytes.size(), &data);
    if (type < 2)
        data.insert(0, packedFields(std::rotr(crc, 15) + 0xa282ead8));
    return packedFields(std::uint32_t(data.size() << 8 | type)) + data;
}

/// As a writer that cannot seek makes it, with zip64 fields and each member's sizes after its data.
std::string streamedZip64Of(const std::vector<std::string> &parts)
{
    using Short = std::uint16_t;
    std::string zip;
    std::string directory;
    for (const std::string &part : parts) {
        const std::string data = deflatedPart(part, IGZIP_DEFLATE);
        const std::uint32_t crc = crc32_gzip_refl(0, reinterpret_cast<const unsigned char *>(part.data()), part.size());
        const std::string start = packedFields(Short(45), Short(8), Short(8), 0);
        directory += "PK\1\2" + packedFields(Short(45)) + start
            + packedFields(crc, ~0U, ~0U, Short(1), Short(28), Short(0), 0, 0, ~0U, 'c', Short(1), Short(24),
                           part.size(), data.size(), zip.size());
        zip += "PK\3\4" + start + packedFields(0, 0, 0, Short(1), Short(0), 'c');
        zip += data + "PK\7\10" + packedFields(crc, data.size(), part.size());
    }
    return zip + directory + "PK\6\6"
        + packedFields(std::uint64_t(44), 45, 0, 0, parts.size(), parts.size(), directory.size(), zip.size()) + "PK\6\7"
        + packedFields(0, zip.size() + directory.size(), 1) + "PK\5\6" + packedFields(0, ~0U, ~0U, ~0U, Short(0));
}

const QStringList everyContainer{"plain", "zip", "stored zip", "zip64", "gzip", "zstd", "lz4", "snappy"};

/// Each part is a member, frame or block.
std::string inContainer(const QString &container, const std::vector<std::string> &parts)
{
    if (container == "zip" || container == "stored zip")
        return zipOf(parts, container == "zip" ? 6 : 0);
    if (container == "zip64")
        return streamedZip64Of(parts);
    std::string file = container == "snappy" ? std::string("\xff\x06\0\0sNaPpY\xfe\1\0\0-", 15) : "";
    for (const std::string &part : parts) {
        std::string packed(part.size() * 2 + 400, '\0');
        if (container == "zstd")
            packed.resize(ZSTD_compress(packed.data(), packed.size(), part.data(), part.size(), 1));
        else if (container == "lz4")
            packed.resize(LZ4F_compressFrame(packed.data(), packed.size(), part.data(), part.size(), nullptr));
        else if (container == "snappy")
            packed = snappyBlock(part, unsigned(part.size() / 12 % 4));
        else
            packed = container == "gzip" ? deflatedPart(part, IGZIP_GZIP) : part;
        file += packed;
    }
    return file;
}

/// Most cuts are between two records, and some inside one.
std::vector<std::string> cutAtRandom(std::string_view bytes, std::mt19937 &random)
{
    std::vector<std::string> parts;
    for (std::size_t done = 0; done < bytes.size();) {
        const std::size_t end = (done / 12 + 1 + random() % 150) * 12 + (random() % 4 == 0 ? random() % 12 : 0);
        parts.emplace_back(bytes.substr(done, end - done));
        done = end;
    }
    return parts;
}

std::vector<Record> recordsFrom(const RecordSource &source, std::uint32_t input, std::uint32_t chunk)
{
    std::vector<Record> records;
    std::vector<Record> batch(37);
    const std::unique_ptr<RecordStream> stream = source.open(input, chunk);
    while (const std::size_t count = stream->read(batch))
        records.insert(records.end(), batch.begin(), batch.begin() + std::ptrdiff_t(count));
    return records;
}

QString loadErrorOf(const std::vector<std::filesystem::path> &paths, const Job &job = {})
{
    try {
        std::ignore = loadTrace(paths, {}, job);
    } catch (const Error &error) {
        return error.what();
    }
    return "no error";
}

} // namespace

class TestDrmemtraceFiles : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anyContainerChunkingAndWorkersGiveTheSameTrace()
    {
        for (unsigned seed = 0; seed < 6; ++seed) {
            Scratch scratch;
            std::mt19937 random(seed);
            const auto whole = loadTrace({writeDrmemtrace(scratch, randomDrInputs(seed, 4, 300, false))}, {}, {1});
            const std::vector<DrInput> inputs = randomDrInputs(seed, 4, 300);
            const auto chunked = loadTrace({writeDrmemtrace(scratch, inputs, "chunked")}, {}, {3});
            QVERIFY(whole->warnings.empty() && whole->slices);
            QCOMPARE(differenceBetween(*whole, *chunked), "");
            for (const QString &container : everyContainer) {
                for (std::size_t index = 0; index < inputs.size(); ++index)
                    scratch.write("any/name" + std::to_string(index),
                                  inContainer(container, cutAtRandom(inputs[index].bytes(), random)));
                const auto trace = loadTrace({scratch.path("any")}, {}, {1 + unsigned(random() % 5)});
                QCOMPARE(container + differenceBetween(*whole, *trace), container);
            }
        }
    }

    void countsEqualThoseOfAPlainLoop()
    {
        Scratch scratch;
        const std::vector<DrInput> inputs = randomDrInputs(7, 2, 30'000, false);
        std::map<std::string, std::int64_t> counts;
        std::set<std::uint64_t> pcs;
        for (const DrInput &input : inputs) {
            for (const Record &record : input.records()) {
                if (instructionsIn(record) > 0)
                    pcs.insert(std::uint64_t(record.value));
                counts["instructions"] += instructionsIn(record);
                counts["loads"] += int(record.type == RecordType::Load);
                counts["stores"] += int(record.type == RecordType::Store);
                counts["prefetches"] += int(record.type == RecordType::Prefetch);
                counts["non_fetched_instructions"] += int(record.type == RecordType::NonFetched && record.size > 0);
            }
        }
        counts["unique_instructions"] = std::ssize(pcs);
        const auto trace = loadTrace({writeDrmemtrace(scratch, inputs)}, {}, {});
        for (const auto &[name, count] : counts)
            QCOMPARE(countOf(*trace, name), count);
    }

    void aLargePlainFileIsSplitIntoChunks()
    {
        Scratch scratch;
        const auto trace =
            loadTrace({scratch.write("big", DrInput(5).stamp(0, 0).instructions(2'200'000).exit().bytes())}, {}, {});
        QCOMPARE(trace->records->inputs()[0].chunks, 2);
        QCOMPARE(countOf(*trace, "instructions"), 2'200'000);
        QCOMPARE(countOf(*trace, "unique_instructions"), 2'200'000);
    }

    void readsThe32BitForm()
    {
        DrInput input(7, 6, filetype::x86);
        input.marker(Marker::Timestamp, 10).marker(Marker::Cpu, UINT32_MAX).instructions(2).syscall(240);
        input.marker(Marker::FunctionId, (1 << 16) + 240).marker(Marker::ReturnAddress);
        input.marker(Marker::Timestamp, 12).marker(Marker::Cpu, 1).instructions(3).load(0x2000).exit();
        std::string narrow;
        for (const Record &record : input.records())
            narrow += bytesOf({&record, 1}).substr(0, 8);
        Scratch scratch;
        const Query query = openQuery(scratch.write("narrow", zipOf({narrow.substr(0, 64), narrow.substr(64)})));
        QCOMPARE(rowsOf("threads", query, {"pid", "tid", "instructions", "loads"}), {"6 7 5 1"});
        QCOMPARE(rowsOf("runs", query, {"core", "start", "instructions"}), {"1 2000 3"});
        QCOMPARE(rowsOf("syscalls", query, {"name"}), {"futex"});
        QVERIFY(!query.trace->slices && query.trace->warnings.empty());
    }

    void findsInputsInWindowFoldersByContent()
    {
        Scratch scratch;
        scratch.write("app.dir/trace/window.0000/z", DrInput(5).stamp(0, 0).instructions(3).exit().zip());
        scratch.write("app.dir/trace/window.0001/a", DrInput(5).stamp(9, 0).instructions(4).exit().zip());
        scratch.write("app.dir/trace/window.0001/notes.txt", "no trace");
        scratch.write("app.dir/trace/other/b", DrInput(6).exit().zip());
        const Query query = openQuery(scratch.path("app.dir"));
        QCOMPARE(rowsOf("runs", query, {"start", "instructions", "reason"}),
                 QStringList({"0 3 window", "9000 4 exit"}));
        QCOMPARE(rowsOf("threads", query, {"tid", "job"}), {"5 /app.dir"});
        QVERIFY(query.trace->warnings.empty());
    }

    void aRawTraceGetsTheCommandThatConvertsIt()
    {
        Scratch scratch;
        const auto file = scratch.write("my app.dir/raw/window.0000/drmemtrace.app.1.raw.lz4", "offline records");
        const QString command = QString("drraw2trace -indir '%1'").arg(scratch.path("my app.dir").c_str());
        for (const auto &path : {scratch.path("my app.dir"), scratch.path("my app.dir/raw"), file})
            QVERIFY2(loadErrorOf({path}).endsWith(command), qPrintable(loadErrorOf({path})));
    }

    void severalPathsAreWorkloadsWhoseTidsMayCollide()
    {
        Scratch scratch;
        const auto first = DrInput(5).stamp(0, 0).instructions(3).exit().writeTo(scratch, "a");
        const auto second = DrInput(5).stamp(1, 1).instructions(4).exit().writeTo(scratch, "b/trace");
        const Query query = queryOf(loadTrace({first, second}, {}, {}));
        QCOMPARE(rowsOf("threads", query, {"tid", "instructions", "job"}), QStringList({"5 3 /a", "5 4 /b"}));
        QCOMPARE(query.trace->processes.size(), 2);
        const auto core = DrInput(5, 1, filetype::coreSharded).instructions(1).exit().writeTo(scratch, "c");
        QVERIFY(loadErrorOf({first, core}).contains("this file is a core"));
    }

    void aCutFileKeepsItsWholeRecords()
    {
        const DrInput input = randomDrInputs(3, 1, 400).front();
        std::mt19937 random(3);
        for (const QString &container : everyContainer) {
            const std::string file = inContainer(container, cutAtRandom(input.bytes(), random));
            std::size_t kept = 0;
            for (std::size_t tenths = 2; tenths < 9; ++tenths) {
                Scratch scratch;
                const auto trace =
                    loadTrace({scratch.write("cut.trace", file.substr(0, file.size() * tenths / 10))}, {}, {});
                const std::vector<Record> records = recordsFrom(*trace->records, 0, 0);
                QVERIFY2(records.size() >= kept && warnsOf(*trace, "cut.trace: offset"), qPrintable(container));
                QVERIFY(std::ranges::equal(records, std::span(input.records()).first(records.size())));
                kept = records.size();
            }
            QVERIFY2(kept > input.records().size() / 2, qPrintable(container));
        }
    }

    void damageEndsOnlyItsOwnInput()
    {
        Scratch scratch;
        DrInput unknownType(1);
        unknownType.instructions(5).record(RecordType(50)).instructions(7).newChunk().instructions(9).exit();
        unknownType.writeTo(scratch);
        DrInput(2).instructions(20).exit().writeTo(scratch);
        DrInput(3).instructions(100).writeTo(scratch);
        std::string flipped =
            zipOf({DrInput(4).instructions(1000).bytes(), DrInput(4).instructions(1).exit().bytes()}, 0);
        flipped[flipped.find(bytesOf(std::array{Record{RecordType::Instruction, 4, 0x1000}})) + 11] = 1;
        scratch.write("trace/flipped", flipped);
        scratch.write("trace/empty.trace.zip", "");
        const auto trace = loadTrace({scratch.path("trace")}, {}, {});
        QCOMPARE(countOf(*trace, "instructions"), 1125);
        QCOMPARE(trace->warnings.size(), 4);
        QVERIFY(warnsOf(*trace, "00000001.trace.zip: offset 120: a record has the unknown type 50"));
        QVERIFY(warnsOf(*trace, "00000003.trace.zip: offset 1260: the file is truncated"));
        QVERIFY(warnsOf(*trace, "flipped: offset 12060: the compressed data fails its checksum"));
        QVERIFY(warnsOf(*trace, "empty.trace.zip: offset 0"));

        scratch.write("ruined/drmemtrace.app.1.trace.gz", "\x1f\x8b ruined ruined");
        QVERIFY(loadErrorOf({scratch.path("ruined")}).contains("drmemtrace.app.1.trace.gz: offset 0"));
    }

    void anyChangedByteGivesATraceOrAnError()
    {
        Scratch scratch;
        std::mt19937 random(11);
        const std::vector<std::string> parts = cutAtRandom(randomDrInputs(11, 3, 100).back().bytes(), random);
        int opened = 0;
        for (int round = 0; round < 400; ++round) {
            std::string file = inContainer(everyContainer[round % everyContainer.size()], parts);
            for (int change = 0; change < 3; ++change)
                file[random() % file.size()] = char(random());
            opened += int(loadErrorOf({scratch.write("changed", file)}, {1}) == "no error");
        }
        QVERIFY(opened > 200);
    }

    void zipMembersThatOverlapAreReadOnce()
    {
        Scratch scratch;
        const std::string zip = zipOf({DrInput(1).instructions(8).exit().bytes()});
        const std::size_t directory = zip.find("PK\1\2");
        const std::string entry = zip.substr(directory, zip.find("PK\5\6") - directory);
        const auto file = scratch.write(
            "twice",
            zip.substr(0, directory) + entry + entry + "PK\5\6"
                + packedFields(0, 0x20002, std::uint32_t(entry.size() * 2), std::uint32_t(directory), '\0', '\0'));
        QVERIFY(!readZipDirectory(file));
        QCOMPARE(countOf(*loadTrace({file}, {}, {}), "instructions"), 8);
    }

    void warnsOfANewerVersionAndOfFilters()
    {
        Scratch scratch;
        const auto trace = loadTrace({DrInput(1, 1, filetype::dataFiltered, 8).exit().writeTo(scratch)}, {}, {});
        QVERIFY(warnsOf(*trace, "version 8") && warnsOf(*trace, "data accesses were filtered"));
    }

    void thousandsOfInputsNeedFewOpenFiles()
    {
        Scratch scratch;
        for (int tid = 1; tid <= 3000; ++tid)
            DrInput(tid).stamp(tid, tid % 8).instructions(2).exit().writeTo(scratch);
        rlimit usual{};
        getrlimit(RLIMIT_NOFILE, &usual);
        const auto restore = qScopeGuard([&] { setrlimit(RLIMIT_NOFILE, &usual); });
        const rlimit low{256, usual.rlim_max};
        QCOMPARE(setrlimit(RLIMIT_NOFILE, &low), 0);

        const auto trace = loadTrace({scratch.path("trace")}, {.cacheDir = scratch.path("cache")}, {8});
        QCOMPARE(trace->threads.size(), 3000);
        QCOMPARE(countOf(*trace, "instructions"), 6000);
        std::vector<std::unique_ptr<RecordStream>> streams;
        std::array<Record, 1> first;
        for (std::uint32_t input = 0; input < 500; ++input)
            QCOMPARE(streams.emplace_back(trace->records->open(input, 0))->read(first), 1);
    }

    void aFileThatShrinksOrVanishesIsAnError()
    {
        for (const bool vanishes : {false, true}) {
            Scratch scratch;
            const auto file = scratch.write("input", DrInput(1).instructions(100'000).exit().bytes());
            const auto before = loadTrace({file}, {}, {});
            const auto spoil = [&](std::string_view activity, double /*fraction*/) {
                if (activity == "Reading" && vanishes)
                    std::filesystem::remove(file);
                else if (activity == "Reading")
                    std::filesystem::resize_file(file, 600'000);
            };
            QVERIFY(loadErrorOf({file}, {.onProgress = spoil}).startsWith(file.c_str()));
            QVERIFY_THROWS_EXCEPTION(FileError, recordsFrom(*before->records, 0, 0));
        }
    }

    void extentsSayWhereEachThreadsRecordsLie()
    {
        Scratch scratch;
        DrInput input(1);
        input.stamp(0, 0).instructions(3).thread(2).instructions(2).thread(2).newChunk().instructions(4);
        input.thread(1).record(RecordType::MaybeFetched, 2, 64).record(RecordType::MaybeFetched, 2, 64).exit();
        const auto trace = loadTrace({input.writeTo(scratch)}, {}, {});
        const RecordSource &records = *trace->records;
        QVERIFY(std::ranges::equal(records.extentsOf(0),
                                   std::vector<RecordExtent>{{0, 0, 0, 10, 3, 0, 0}, {0, 1, 7, 6, 1, 10, 3}}));
        QVERIFY(
            std::ranges::equal(records.extentsOf(1),
                               std::vector<RecordExtent>{{0, 0, 10, 7, 2, 0, 0}, {0, 1, 0, 7, 4, 7, 2, true, true}}));
        const std::vector<Record> second = recordsFrom(records, 0, 1);
        QCOMPARE(second.size(), 13);
        QVERIFY(second[9].type == RecordType::Instruction && second[10].type == RecordType::NonFetched);
    }

    void namesTheCauseForAFileThatItCannotRead_data()
    {
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("cause");
        QTest::newRow("CR line ends") << QByteArray("main;a 1\rmain;b 2\r") << "carriage return";
        QTest::newRow("ftrace with CR line ends")
            << QByteArray("# tracer: nop\r a-1 [000] 1.5: x: y\r\n") << "carriage return";
        QTest::newRow("code fence") << QByteArray("```json\n[]\n```\n") << "code fence";
        QTest::newRow("comment") << QByteArray("// saved\n[]\n") << "comment";
        QTest::newRow("UTF-16") << QByteArray("\xff\xfem\0a\0i\0n\0 \0\x31\0", 14) << "UTF-16";
        QTest::newRow("xz") << QByteArray("\xfd\x37zXZ\0\0\4", 8) << "truncated or damaged";
        QTest::newRow("bzip2") << QByteArray("BZh41AY&SY....") << "truncated or damaged";
        QTest::newRow("zip of something else") << QByteArray::fromStdString(zipOf({"<>\n"})) << "holds no trace";
        QTest::newRow("cut gzip") << QByteArray("\x1f\x8b\x08\0\0", 5) << "truncated";
        QTest::newRow("corrupt zstd") << QByteArray(
            "\x28\xb5\x2f\xfd\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")
                                      << "corrupt";
        QTest::newRow("empty") << QByteArray() << "is empty";
    }

    void namesTheCauseForAFileThatItCannotRead()
    {
        QFETCH(QByteArray, content);
        QFETCH(QString, cause);
        Scratch scratch;
        const QString error = loadErrorOf({scratch.write("input", content.toStdString())});
        QVERIFY2(error.contains(cause), qPrintable(error));
    }

    void refusesTooManyCores()
    {
        DrInput input(1);
        for (int cpu = 0; cpu < 20'000; ++cpu)
            input.stamp(0, cpu);
        Scratch scratch;
        QVERIFY(loadErrorOf({scratch.write("input", input.exit().bytes())}).contains("limit of 16,384 cores"));
    }
};

const Suite<TestDrmemtraceFiles> drmemtraceFilesSuite;

} // namespace corelane::test

#include "tst_drmemtracefiles.moc"
