#include "core/symbols/elffile.h"
#include "core/trace/stacktotals.h"
#include "tests/support/dumpedprogram.h"
#include "tests/support/probeprogram.h"
#include "tests/support/suite.h"

#include <QStandardPaths>

#include <random>

namespace corelane::test {

class TestUnwinding : public QObject {
    Q_OBJECT

    Query open(const PerfWriter &writer, const PerfForm &form = {}, const LoadOptions &options = {})
    {
        return openQuery(m_scratch.write("recordings/perf.data", writer.bytes(form)), options);
    }

    /// The distinct stacks, without the frames of the C library and the vDSO.
    static QString stacksOf(const Query &query)
    {
        const Profile &profile = *query.trace->defaultProfile();
        QStringList stacks;
        for (const StackTotal &total : stackTotals(profile)) {
            QStringList names;
            for (const std::uint32_t location : profile.stacks[total.stack]) {
                const Function &function = profile.functions[profile.locations[location].frames.back().function];
                if (!function.module.starts_with("libc") && function.module != "[vdso]")
                    names << function.name.c_str();
            }
            stacks << names.join(' ');
        }
        return stacks.join(", ");
    }

    static QString notesOf(const Query &query)
    {
        QStringList notes;
        for (const std::string &note : query.trace->defaultProfile()->warnings)
            notes << note.c_str();
        return notes.join('\n');
    }

    const QString m_whole = "capture onSignal inner outer main _start";
    Scratch m_scratch;
    DumpedProgram m_program;

private Q_SLOTS:
    void initTestCase() { m_program = buildDumpedProgram(m_scratch, "bin/dumper"); }

    void aDumpGivesTheWholeStackInEveryFormOfFile()
    {
        // Enough for several children, each of which starts in the middle.
        const PerfWriter writer = m_program.recording(1001);
        for (const PerfForm &form : {PerfForm(), PerfForm{true}}) {
            const Query query = open(writer, form);
            QCOMPARE(stacksOf(query), m_whole);
            QCOMPARE(query.trace->defaultProfile()->samples.size(), 1001U);
            QCOMPARE(notesOf(query), "");
        }
        QCOMPARE(stacksOf(open(m_program.recording(3), {false, 81})), m_whole);
    }

    void aSampleWithALongChainIsReadWhole()
    {
        PerfWriter writer = m_program.recording(0);
        std::vector<std::uint64_t> chain(200, 0x9000);
        chain.front() = std::uint64_t(PERF_CONTEXT_KERNEL);
        writer.sample({.time = 5, .pid = DumpedProgram::pid, .isInKernel = true}, 0x9000, chain, {},
                      std::string(16, '\0'));
        writer.dumpedSample({6, 0, DumpedProgram::pid}, m_program.instruction, m_program.registers, m_program.stack);
        const Query query = open(writer);
        QCOMPARE(stacksOf(query), "[kernel], " + m_whole);
        QVERIFY(query.trace->warnings.empty());
    }

    void debugFrameServesWhereThereIsNoOtherTable()
    {
        const DumpedProgram program =
            buildDumpedProgram(m_scratch, "bin/other", {"-g", "-fno-asynchronous-unwind-tables", "-no-pie"});
        QCOMPARE(stacksOf(open(program.recording())), m_whole);
    }

    void aSampleInTheKernelKeepsItsUserStack()
    {
        PerfWriter writer = m_program.recording(0);
        writer.dumpedSample({.time = 5, .pid = DumpedProgram::pid, .isInKernel = true}, 0x9000, m_program.registers,
                            m_program.stack);
        QCOMPARE(stacksOf(open(writer)), "[kernel] " + m_whole);
    }

    void aShortDumpEndsInOneUnknownFrame()
    {
        PerfWriter writer = m_program.recording(3);
        writer.dumpedSample({200, 0, DumpedProgram::pid}, m_program.instruction, m_program.registers,
                            m_program.stack.substr(0, 128));
        const Query query = open(writer);
        QCOMPARE(stacksOf(query), m_whole + ", capture onSignal [unknown]");
        QVERIFY(notesOf(query).startsWith("In 25% of the profile"));
    }

    void aMissingBinaryIsWarnedOfOnceAndItsStacksAreNotCached()
    {
        const LoadOptions options{.cacheDir = m_scratch.path("cache")};
        const std::filesystem::path recording =
            m_scratch.write("recordings/cached.data", m_program.recording().bytes());
        std::filesystem::rename(m_program.path, m_scratch.path("away"));
        const Query without = openQuery(recording, options);
        std::filesystem::rename(m_scratch.path("away"), m_program.path);
        QVERIFY(QRegularExpression(R"(^dumper\+0x\w+ \[unknown\]$)").match(stacksOf(without)).hasMatch());
        QCOMPARE(without.trace->warnings.size(), 1U);
        QVERIFY(warnsOf(*without.trace, "bin/dumper"));
        QCOMPARE(stacksOf(openQuery(recording, options)), m_whole);
    }

    void damagedTablesAndDumpsGiveOnlyMappedFrames()
    {
        std::mt19937 random(1);
        const ElfSection table = ElfFile::open(m_program.path)->section(".eh_frame").value();
        int broken = 0;
        for (int round = 0; round < 12; ++round) {
            std::string binary = contentOf(m_program.path);
            for (int change = 0; change < 8; ++change)
                binary[table.fileOffset + random() % table.size] = char(random());
            DumpedProgram damaged = m_program;
            damaged.path = damaged.mappings[0].path = m_scratch.write("bin/damaged", binary);
            std::erase_if(damaged.mappings,
                          [](const Mapping &mapping) { return mapping.path.find("libc") != std::string::npos; });
            PerfWriter writer = damaged.recording();
            for (int sample = 0; sample < 20; ++sample) {
                damaged.stack[random() % 64] = char(random());
                damaged.registers[random() % damaged.registers.size()] += random() % 64;
                writer.dumpedSample({200, 0, DumpedProgram::pid}, damaged.instruction, damaged.registers,
                                    damaged.stack);
            }
            const QString stacks = stacksOf(open(writer));
            QVERIFY2(!stacks.contains(" 0x"), qPrintable(stacks));
            broken += int(stacks.contains("[unknown]"));
        }
        QVERIFY(broken > 0);
    }

    void anArm64DumpIsUnwoundByItsTable()
    {
        if (QStandardPaths::findExecutable("clang-16").isEmpty()
            || QStandardPaths::findExecutable("ld.lld-16").isEmpty())
            QSKIP("Clang and LLD are not installed");
        const auto function = [](const std::string &name, const std::string &body) {
            return ".globl " + name + "\n.type " + name + ",%function\n" + name + ":\n.cfi_startproc\n" + body
                + "\n.cfi_endproc\n.size " + name + ",.-" + name + "\n";
        };
        const std::string source = function("first", ".cfi_undefined x30\nbl middle\nnop")
            + function("middle",
                       "hint #25\n.cfi_negate_ra_state\nstr x30,[sp,#-32]!\n.cfi_def_cfa_offset 32\n"
                       ".cfi_offset x30,-32\nbl leaf\nbl outside\nnop")
            + function("leaf", "nop\nret");
        const std::filesystem::path path = m_scratch.path("bin/arm.so");
        outputOf({"clang-16", "--target=aarch64-linux-gnu", "-nostdlib", "-shared", "-fuse-ld=lld",
                  "-Wl,-Bsymbolic,--eh-frame-hdr", "-o", path, m_scratch.write("arm.s", source)});
        const std::unique_ptr<ElfFile> file = ElfFile::open(path);
        const LoadSegment code = *file->segmentAtAddress(file->addressOfSymbol("leaf").value());
        constexpr std::uint64_t base = 0x7f0000000000;
        const auto at = [&](const char *name) { return base + file->addressOfSymbol(name).value(); };
        PerfWriter writer({{.fields = PerfEvent::usualFields | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                            .userRegisters = 0x1ffffffff}});
        writer.map({0, 0, 7}, base + code.address, code.fileSize, path, code.fileOffset);
        std::vector<std::uint64_t> registers(33);
        registers[30] = at("middle") + 12;
        registers[31] = 0x10000;
        registers[32] = at("leaf");
        constexpr std::uint64_t signature = std::uint64_t(0x2b) << 48;
        writer.dumpedSample({1, 0, 7}, at("leaf"), registers,
                            writer.number(signature | (at("first") + 4)) + std::string(32, '\0'));
        writer.sample({2, 0, 7}, base + file->section(".plt").value().address + 40, {}, {}, std::string(16, '\0'));
        QCOMPARE(stacksOf(open(writer)), "leaf middle first, outside@plt");
    }

    void theLastBranchRecordGivesTheCallers()
    {
        PerfWriter writer({{.fields = PerfEvent::usualFields | PERF_SAMPLE_BRANCH_STACK,
                            .branchSampleType = PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_HW_INDEX}});
        const auto branches = [&](std::uint64_t count) {
            std::string bytes = writer.number(count) + writer.number(5);
            for (std::uint64_t call = 0; call < count; ++call)
                bytes += writer.number(0x20 + call) + writer.number(0x8) + writer.number(0);
            return bytes;
        };
        writer.sample({1, 0, 7}, 0x10, {std::uint64_t(PERF_CONTEXT_USER), 0x10, 0x2}, {}, branches(2));
        QCOMPARE(stacksOf(open(writer)), "0x10 0x20 0x21");
        writer.sample({2, 0, 7}, 0x10, {}, {}, branches(32));
        QVERIFY(stacksOf(open(writer)).endsWith("0x3e 0x3f [unknown]"));
    }
};

const Suite<TestUnwinding> unwindingSuite;

} // namespace corelane::test

#include "tst_unwinding.moc"
