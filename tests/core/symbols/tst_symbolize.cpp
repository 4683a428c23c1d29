#include "core/symbols/addressspace.h"
#include "core/symbols/elffile.h"
#include "core/symbols/framememory.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/symbolize.h"
#include "core/symbols/symbolname.h"
#include "tests/support/probeprogram.h"
#include "tests/support/suite.h"

#include <QStandardPaths>
#include <elf.h>

#include <cstring>
#include <random>

namespace corelane::test {

class TestSymbolize : public QObject {
    Q_OBJECT

    static Profile symbolized(const ProbeProgram &probe, const SymbolSearch &search = {})
    {
        Profile profile{.mappings = {probe.mapping},
                        .locations = {{probe.returnAddress, 0, true}, {probe.localFunction, 0}, {.address = 0xabc}}};
        symbolize(profile, search, {});
        return profile;
    }

    static QString framesOf(const Profile &profile, std::size_t location = 0)
    {
        QStringList frames;
        for (const Frame &frame : profile.locations[location].frames)
            frames << QString("%1:%2").arg(profile.functions[frame.function].name.c_str()).arg(frame.line);
        return frames.join(' ');
    }

    static bool warnsOnceOf(const Profile &profile, std::string_view text)
    {
        return profile.warnings.size() == 1 && profile.warnings[0].find(text) != std::string::npos;
    }

    /// The probe, as if it had been recorded where it is no more.
    [[nodiscard]] ProbeProgram recordedElsewhere() const
    {
        ProbeProgram probe = m_probe;
        probe.mapping.path = m_scratch.path("gone/shop");
        return probe;
    }

    [[nodiscard]] QString offsetFrame() const
    {
        return QString("shop+0x%1:0")
            .arg(m_probe.returnAddress - m_probe.mapping.start + m_probe.mapping.offset, 0, 16);
    }

    const QString m_inlined = "shop::Till::count:6 shop::sell:13";
    Scratch m_scratch;
    ProbeProgram m_probe;

private Q_SLOTS:
    void initTestCase() { m_probe = buildProbe(m_scratch, "bin/shop"); }

    void names_data()
    {
        QTest::addColumn<QString>("symbol");
        QTest::addColumn<QString>("shown");
        const auto row = [](const char *name, const char *symbol, const char *shown) {
            QTest::newRow(name) << symbol << shown;
        };
        row("template and return type", "_ZN2ns4makeIiEEPT_l", "ns::make");
        row("const method", "_ZNK3Foo3barEv", "Foo::bar");
        row("call operator", "_ZN3FooclEi", "Foo::operator()");
        row("less", "_ZN3FooltERKS_", "Foo::operator<");
        row("templated shift", "_ZlsIiEvR3FooT_", "operator<<");
        row("arrow", "_ZN3FooIiEptEv", "Foo::operator->");
        row("anonymous", "_ZN12_GLOBAL__N_13runEv", "(anonymous namespace)::run");
        row("lambda", "_ZZNK3Foo3barEiENKUlPiE_clES0_", "Foo::bar::{lambda#1}::operator()");
        row("function type as argument", "_ZNSt8functionIFviEEC1Ev", "std::function::function");
        row("suffixes", "_Z3fooi.isra.0.constprop.3.cold", "foo");
        row("unique", "_ZL3fooi.__uniq.123.llvm.456", "foo");
        row("version", "memcpy@@GLIBC_2.14", "memcpy");
        row("Go", "main.(*Book).audit", "main.(*Book).audit");
        row("Rust", "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
        row("not mangled after all", "_Z9short", "_Z9short");
    }

    void names()
    {
        QFETCH(QString, symbol);
        QTEST(QString::fromStdString(shownName(symbol.toStdString())), "shown");
    }

    void aNameThatDoublesWithEachArgumentStaysMangled()
    {
        std::string symbol = "_Z1fI1AIiiE";
        for (const char earlier : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXY")) {
            symbol += std::string("S0_IS") + earlier + "_S" + earlier + "_E";
            if (earlier == '5')
                QCOMPARE(shownName(symbol + "Evv"), "f");
        }
        QCOMPARE(shownName(symbol + "Evv"), symbol + "Evv");
    }

    void aSymbolThatHangsTheDemanglerStaysMangled()
    {
        using Symbols = std::vector<std::string_view>;
        using Names = std::vector<std::string>;
        QCOMPARE(shownNames(Symbols{"_Z1fv", "g.cold", "_RNvC1a1b"}, {}), (Names{"f", "g", "a::b"}));
        // It binds 62^10 lifetimes, in a part that is not printed.
        const std::string endless = "_RNvMIC1aFGzzzzzzzzzz_EuEu1b";
        QCOMPARE(shownNames(Symbols{"g.cold", endless}, {}), (Names{"g", endless}));
    }

    void framesComeFromAnyDwarf_data()
    {
        QTest::addColumn<QString>("compiler");
        QTest::newRow("position independent") << "c++ -gdwarf-5";
        QTest::newRow("fixed address") << "c++ -gdwarf-4 -no-pie";
        QTest::newRow("compressed") << "c++ -g -gz";
        QTest::newRow("split") << "c++ -g -gsplit-dwarf";
        QTest::newRow("no aranges, and definitions in namespaces") << "clang++-16 -g";
    }

    void framesComeFromAnyDwarf()
    {
        QFETCH(QString, compiler);
        std::vector<std::string> command;
        for (const QString &word : compiler.split(' '))
            command.push_back(word.toStdString());
        if (QStandardPaths::findExecutable(command[0].c_str()).isEmpty())
            QSKIP("this compiler is not installed");
        Scratch scratch;
        const Profile profile = symbolized(buildProbe(scratch, "shop", command));
        QCOMPARE(framesOf(profile), m_inlined);
        QCOMPARE(framesOf(profile, 1), "shop::(anonymous namespace)::tally:8");
        QCOMPARE(framesOf(profile, 2), "0xabc:0");
        for (const Frame &frame : profile.locations[0].frames) {
            QCOMPARE(profile.files[frame.file], scratch.path("shop.cpp").string());
            QCOMPARE(profile.functions[frame.function].module, "shop");
        }
        QVERIFY(profile.warnings.empty());
    }

    void aMissingBinaryIsNamedOnce()
    {
        const Profile profile = symbolized(recordedElsewhere());
        QCOMPARE(framesOf(profile), offsetFrame());
        QVERIFY(warnsOnceOf(profile, "gone/shop"));
        QCOMPARE(profile.missingModules, std::vector<std::string>{"shop"});
    }

    void binariesAreFoundByFolderNameOrAsTheMainExecutable()
    {
        const std::filesystem::path renamed = m_scratch.write("renamed", contentOf(m_probe.path));
        QCOMPARE(framesOf(symbolized(recordedElsewhere(), {.folders = {m_scratch.path("bin")}})), m_inlined);
        QCOMPARE(framesOf(symbolized(recordedElsewhere(), {.binaries = {m_probe.path}})), m_inlined);
        QCOMPARE(framesOf(symbolized(recordedElsewhere(), {.binaries = {renamed}})), m_inlined);
        QVERIFY(warnsOnceOf(symbolized(m_probe, {.binaries = {m_scratch.path("bin/shop.cpp")}}), "no ELF file"));
    }

    void aBinaryNamedLikeALibraryIsTheLastToStandForTheMainExecutable()
    {
        const std::filesystem::path library = m_scratch.write("renamed.so", contentOf(m_probe.path));
        const std::filesystem::path program = m_scratch.write("program", contentOf(m_probe.path));
        const Profile alone = symbolized(recordedElsewhere(), {.binaries = {library}});
        QCOMPARE(framesOf(alone), m_inlined);
        QVERIFY(warnsOnceOf(alone, "stands for shop"));
        QVERIFY(warnsOnceOf(symbolized(recordedElsewhere(), {.binaries = {library, program}}), "or build ID."));
    }

    void aWrongBinaryGivesNoNames()
    {
        ProbeProgram otherBuild = m_probe;
        otherBuild.mapping.buildId = "abcdef";
        Profile profile = symbolized(otherBuild);
        QCOMPARE(framesOf(profile), offsetFrame());
        QVERIFY(warnsOnceOf(profile, "not abcdef"));

        profile = symbolized(m_probe, {.isRecordedCode = [](const Location &, std::string_view) { return false; }});
        QCOMPARE(framesOf(profile), offsetFrame());
        QVERIFY(warnsOnceOf(profile, "code differs"));
    }

    void aBinaryThatDoesNotFitIsUsedOnlyIfGiven()
    {
        ProbeProgram otherLayout = m_probe;
        otherLayout.mapping.end += 1 << 20;
        QCOMPARE(framesOf(symbolized(otherLayout)), offsetFrame());
        QCOMPARE(framesOf(symbolized(otherLayout, {.binaries = {m_probe.path}})), m_inlined);
        QVERIFY(warnsOnceOf(symbolized(otherLayout), "another size"));
        otherLayout.mapping.start -= 1 << 20;
        otherLayout.mapping.offset = 0;
        QVERIFY(warnsOnceOf(symbolized(otherLayout), "outside its code"));
    }

    void aBinaryThatIsNewerThanTheProfileIsRefused()
    {
        const auto built = std::filesystem::last_write_time(m_probe.path);
        QVERIFY(symbolized(m_probe, {.inputModified = built}).warnings.empty());
        const Profile profile = symbolized(m_probe, {.inputModified = built - std::chrono::seconds(1)});
        QVERIFY(warnsOnceOf(profile, "newer"));
        QCOMPARE(framesOf(profile), offsetFrame());
    }

    void anAddressIsResolvedOnce()
    {
        using Addresses = std::vector<std::uint64_t>;
        Addresses asked;
        const auto linesOf = [&](const char *key, const Addresses &addresses) {
            Addresses lines;
            for (const SourceFrames &frames :
                 rememberedFrames(key, addresses, [&](std::span<const std::uint64_t> unknown) {
                     std::vector<SourceFrames> resolved;
                     for (const std::uint64_t address : unknown)
                         resolved.push_back({{.line = std::uint32_t(asked.emplace_back(address) * 10)}});
                     return resolved;
                 }))
                lines.push_back(frames.at(0).line);
            return lines;
        };
        QCOMPARE(linesOf("one", {2, 4}), (Addresses{20, 40}));
        QCOMPARE(linesOf("one", {1, 2, 3}), (Addresses{10, 20, 30}));
        QCOMPARE(linesOf("one", {3, 4}), (Addresses{30, 40}));
        QCOMPARE(linesOf("other", {4}), Addresses{40});
        QCOMPARE(asked, (Addresses{2, 4, 1, 3, 4}));
    }

    void aDebugFileMustHaveTheLinkedChecksum()
    {
        ProbeProgram stripped = m_probe;
        const std::string debug = m_scratch.write("stripped/.debug/shop.debug", "");
        stripped.mapping.path = m_scratch.path("stripped/shop");
        outputOf({"objcopy", "--only-keep-debug", m_probe.path, debug});
        outputOf({"objcopy", "--strip-debug", "--add-gnu-debuglink=" + debug, m_probe.path, stripped.mapping.path});
        QCOMPARE(framesOf(symbolized(stripped)), m_inlined);

        ProbeProgram onlyDebugFile = recordedElsewhere();
        onlyDebugFile.mapping.buildId = ElfFile::open(m_probe.path)->buildId();
        QCOMPARE(framesOf(symbolized(onlyDebugFile, {.binaries = {debug}})), m_inlined);

        m_scratch.write(debug, contentOf(debug) + "changed");
        const Profile profile = symbolized(stripped);
        QCOMPARE(framesOf(profile), "shop::sell:0");
        QVERIFY(warnsOnceOf(profile, "another build"));
    }

    void theNearestSymbolIsNotTaken()
    {
        ProbeProgram stripped = m_probe;
        stripped.mapping.path = m_scratch.write("few/shop", "");
        outputOf(
            {"objcopy", "--strip-debug", "--wildcard", "--strip-symbol=*sell*", m_probe.path, stripped.mapping.path});
        const Profile profile = symbolized(stripped);
        QVERIFY(framesOf(profile).startsWith("shop+0x"));
        QCOMPARE(framesOf(profile, 1), "shop::(anonymous namespace)::tally:0");
    }

    void aDamagedBinaryStillGivesEveryLocationAFrame()
    {
        const std::string whole = contentOf(m_probe.path);
        std::mt19937 random(4);
        ProbeProgram damaged = m_probe;
        for (int round = 0; round < 300; ++round) {
            std::string bytes = whole.substr(0, round % 10 == 0 ? 1 + random() % whole.size() : whole.size());
            for (int change = 0; change < 20; ++change)
                bytes[random() % bytes.size()] = char(random());
            damaged.mapping.path = m_scratch.write("damaged" + std::to_string(round), bytes);
            for (const Location &location : symbolized(damaged).locations)
                QVERIFY(!location.frames.empty());
        }
    }

    void dwarfThatCannotBeReadLeavesTheSymbolsAndAWarning()
    {
        ProbeProgram damaged = m_probe;
        damaged.mapping.path = m_scratch.path("empty-dwarf");
        outputOf({"objcopy", "--strip-debug", m_probe.path, damaged.mapping.path});
        outputOf(
            {"objcopy", "--add-section", ".debug_info=" + m_scratch.write("empty", "").string(), damaged.mapping.path});
        for (int round = 0; round < 2; ++round) {
            const Profile profile = symbolized(damaged);
            QCOMPARE(framesOf(profile), "shop::sell:0");
            QVERIFY(warnsOnceOf(profile, "DWARF cannot be read"));
        }
    }

    void aBinaryMayShrinkWhileItIsOpen()
    {
        const std::filesystem::path path = m_scratch.write("shrinking", contentOf(m_probe.path));
        const ModuleFile file(ElfFile::open(path), {}, {});
        std::filesystem::resize_file(path, 0);
        const ModuleFile::Answer answer =
            file.frames({m_probe.localFunction - m_probe.loadBias}, ModuleFile::Source::DwarfOrSymbols, {});
        QVERIFY(answer.frames.at(0).empty());
        QVERIFY(answer.warning.find("changed while") != std::string::npos);
    }

    void sectionsThatOverlapWithoutEndAreNoElfFile()
    {
        std::string bytes = contentOf(m_probe.path);
        Elf64_Ehdr header;
        std::memcpy(&header, bytes.data(), sizeof header);
        const Elf64_Shdr everything{.sh_type = SHT_NOTE, .sh_size = bytes.size()};
        for (std::size_t index = 1; index < header.e_shnum; ++index)
            std::memcpy(&bytes[header.e_shoff + index * sizeof everything], &everything, sizeof everything);
        QVERIFY(!ElfFile::open(m_scratch.write("overlapping", bytes)));
    }

    void laterMappingsCoverEarlierOnes()
    {
        std::mt19937 random(1);
        AddressSpace space;
        std::vector<std::uint32_t> expected(64, Mapping::none);
        for (std::uint32_t mapping = 0; mapping < 200; ++mapping) {
            const std::uint64_t start = random() % 50;
            const std::uint64_t end = start + random() % 14;
            space.map(start, end, mapping);
            std::fill(&expected[start], &expected[end], mapping);
            for (std::size_t address = 0; address < expected.size(); ++address)
                QCOMPARE(space.mappingAt(address), expected[address]);
        }
    }
};

const Suite<TestSymbolize> symbolizeSuite;

} // namespace corelane::test

#include "tst_symbolize.moc"
