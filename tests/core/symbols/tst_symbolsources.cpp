#include "core/base/error.h"
#include "core/symbols/elffile.h"
#include "core/symbols/gotable.h"
#include "core/symbols/kernelsymbols.h"
#include "core/symbols/symbolize.h"
#include "core/symbols/symbolstores.h"
#include "tests/support/dumpedprogram.h"
#include "tests/support/probeprogram.h"
#include "tests/support/suite.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <thread>

namespace corelane::test {
namespace {

/// Answers HTTP requests on the loopback address with the files of a map, by their paths.
class LoopbackServer {
public:
    explicit LoopbackServer(std::map<std::string, std::string> files) : m_files(std::move(files))
    {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto *general = reinterpret_cast<sockaddr *>(&address);
        if (::bind(m_socket, general, size) != 0 || ::listen(m_socket, 8) != 0
            || ::getsockname(m_socket, general, &size) != 0)
            throw Error("no port could be opened");
        url = "http://127.0.0.1:" + QByteArray::number(ntohs(address.sin_port));
        m_thread = std::thread([this] { serve(); });
    }

    ~LoopbackServer()
    {
        ::shutdown(m_socket, SHUT_RDWR);
        m_thread.join();
        ::close(m_socket);
    }

    LoopbackServer(const LoopbackServer &) = delete;
    LoopbackServer &operator=(const LoopbackServer &) = delete;

    QByteArray url;
    std::atomic<int> requests = 0;

private:
    void serve()
    {
        for (int client = 0; (client = ::accept4(m_socket, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; ::close(client)) {
            std::string request;
            for (char letter = 0; !request.ends_with("\r\n\r\n") && ::read(client, &letter, 1) == 1;)
                request += letter;
            ++requests;
            const auto file = m_files.find(QString::fromStdString(request).section(' ', 1, 1).toStdString());
            const std::string body = file == m_files.end() ? "" : file->second;
            const std::string answer = fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}",
                                                   body.empty() ? "404 Not Found" : "200 OK", body.size(), body);
            ::send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
        }
    }

    std::map<std::string, std::string> m_files;
    int m_socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    std::thread m_thread;
};

} // namespace

class TestSymbolSources : public QObject {
    Q_OBJECT
    static constexpr std::uint64_t kernelStart = 0xffffffff9a000000;
    static constexpr std::uint64_t moduleStart = 0xffffffffc0100000;

    static QString namesAt(const Mapping &mapping, const std::vector<std::uint64_t> &addresses,
                           const SymbolSearch &search = {})
    {
        Profile profile{.mappings = {mapping}};
        for (const std::uint64_t address : addresses)
            profile.locations.push_back({address, 0});
        symbolize(profile, search, {});
        QStringList names;
        for (const Location &location : profile.locations)
            names << profile.functions[location.frames.back().function].name.c_str();
        return names.join(' ') + QString("!").repeated(std::ssize(profile.warnings));
    }

    /// The program, as if it had been rebuilt since it was recorded.
    [[nodiscard]] DumpedProgram rebuilt()
    {
        DumpedProgram program = m_program;
        std::string other = contentOf(m_program.path);
        other[ElfFile::open(m_program.path)->section(".note.gnu.build-id").value().fileOffset + 16] ^= 1;
        program.path = program.mappings[0].path = m_scratch.write("rebuilt/dumper", other);
        return program;
    }

    /// "whole" if the stack was unwound and named without a warning, else the number of warnings.
    QString outcomeOf(const std::string &folder, const SymbolOptions &options = {})
    {
        const Query query =
            openQuery(m_scratch.write(folder + "/perf.data", rebuilt().recording().bytes()), {.symbols = options});
        const QStringList functions = rowsOf("functions", query, {"function"});
        if (functions.contains("main") && query.trace->warnings.empty())
            return "whole";
        return functions.contains("capture") ? "named" : QString::number(query.trace->warnings.size());
    }

    [[nodiscard]] std::string idPath() const
    {
        const std::string &id = m_program.mappings[0].buildId;
        return ".build-id/" + id.substr(0, 2) + '/' + id.substr(2);
    }

    [[nodiscard]] std::uint64_t mappedAddress(std::uint64_t elfAddress) const
    {
        const LoadSegment segment = *ElfFile::open(m_program.path)->segmentAtAddress(elfAddress);
        return elfAddress - segment.address + segment.fileOffset - m_program.mappings[0].offset
            + m_program.mappings[0].start;
    }

    Scratch m_scratch;
    DumpedProgram m_program;

private Q_SLOTS:
    void initTestCase() { m_program = buildDumpedProgram(m_scratch, "bin/dumper"); }

    void init()
    {
        qunsetenv("DEBUGINFOD_URLS");
        qunsetenv("PERF_BUILDID_DIR");
    }

    void aRebuiltProgramGivesOneWarningAndNoName() { QCOMPARE(outcomeOf("plain"), "1"); }

    void theRecordedBuildIsFoundInACacheAnArchiveOrASysroot()
    {
        m_scratch.write("cache/" + idPath() + "/elf", contentOf(m_program.path));
        outputOf({"tar", "-cf", m_scratch.write("archived/perf.data.tar.bz2", ""), "-C", m_scratch.path("cache"),
                  ".build-id"});
        QCOMPARE(outcomeOf("archived"), "whole");
        m_scratch.write("root" + rebuilt().path.native(), contentOf(m_program.path));
        for (const Mapping &mapping : m_program.mappings) {
            if (mapping.path.find("libc") != std::string::npos)
                m_scratch.write("root" + mapping.path, contentOf(mapping.path));
        }
        QCOMPARE(outcomeOf("plain", {.sysroot = m_scratch.path("root")}), "whole");
        qputenv("PERF_BUILDID_DIR", m_scratch.path("cache").c_str());
        QCOMPARE(outcomeOf("plain"), "whole");
    }

    void debuginfodIsAskedOnlyIfTheUserNamesAServer()
    {
        const std::string &id = m_program.mappings[0].buildId;
        LoopbackServer server(
            std::map<std::string, std::string>{{"/buildid/" + id + "/executable", contentOf(m_program.path)}});
        qputenv("no_proxy", "*");
        qputenv("DEBUGINFOD_CACHE_PATH", m_scratch.path("downloads").c_str());
        QCOMPARE(outcomeOf("plain"), "1");
        QCOMPARE(server.requests, 0);

        qputenv("DEBUGINFOD_URLS", server.url);
        std::stop_source stop;
        const auto cancel = [&](std::string_view activity, double /*fraction*/) {
            if (activity == "Downloading symbols")
                stop.request_stop();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 std::ignore = fetchBinary(id, {}, {.stop = stop.get_token(), .onProgress = cancel}));
        QCOMPARE(outcomeOf("plain"), "whole");
    }

    void aFileThatTookTheRecordedOnesPlaceIsRefused()
    {
        Mapping mapping = m_program.mappings[0];
        mapping.buildId.clear();
        mapping.fileId = ElfFile::open(m_program.path)->fileId();
        QCOMPARE(namesAt(mapping, {m_program.instruction}), "capture");
        ++mapping.fileId.inode;
        QVERIFY(QRegularExpression(R"(^dumper\+0x\w+!$)").match(namesAt(mapping, {m_program.instruction})).hasMatch());
        QCOMPARE(namesAt(mapping, {m_program.instruction}, {.binaries = {m_program.path}}), "capture");
    }

    void strippedCodeIsGroupedByFunctionAndStubsAreNamed()
    {
        const std::unique_ptr<ElfFile> file = ElfFile::open(m_program.path);
        Mapping mapping = m_program.mappings[0];
        mapping.path = m_scratch.path("bin/stripped");
        outputOf({"strip", "-o", mapping.path, m_program.path});
        const std::uint64_t start = mappedAddress(file->addressOfSymbol("capture").value());
        const QString name = QString("stripped+0x%1").arg(start - mapping.start + mapping.offset, 0, 16);
        QCOMPARE(namesAt(mapping, {start, start + 4, m_program.instruction}), name + ' ' + name + ' ' + name);

        const ElfSection stubs = file->section(file->section(".plt.sec") ? ".plt.sec" : ".plt").value();
        std::vector<std::uint64_t> addresses;
        for (std::uint64_t offset = 4; offset < stubs.size; offset += 16)
            addresses.push_back(mappedAddress(stubs.address + offset));
        const QStringList names = namesAt(mapping, addresses).split(' ');
        QVERIFY(names.count("raise@plt") == 1 && names.count("getcontext@plt") == 1);
    }

    void aStrippedGoProgramKeepsItsNames()
    {
        // One function of 16 bytes, at the start of the code.
        const std::filesystem::path source = m_scratch.write("go.s",
                                                             ".text\n.globl _start\n_start: .zero 32\n"
                                                             ".section .gopclntab,\"a\"\n"
                                                             "head: .long 0xfffffff1, 0x08010000\n"
                                                             ".quad 1, 0, _start, names - head, 0, 0, 0, index - head\n"
                                                             "names: .asciz \"other\", \"main.spin\"\n"
                                                             "index: .long 0, 12, 16, 0, 6\n");
        outputOf({"cc", "-nostdlib", "-static", "-s", "-o", m_scratch.path("go"), source});
        const std::unique_ptr<ElfFile> file = ElfFile::open(m_scratch.path("go"));
        const std::uint64_t start = file->entryAddress();
        QCOMPARE(goFunctionsAt(*file, std::array{start - 1, start + 15, start + 16}),
                 std::vector<std::string>({"", "main.spin", ""}));
    }

    void kallsymsNamesAMovedKernelAndOnlyModulesThatDidNotMove()
    {
        const SymbolSearch search{.kallsyms = m_scratch.write("kallsyms",
                                                              "ffffffff81000000 T _text\r\n"
                                                              "ffffffff81000200 t schedule.part.0\r\n"
                                                              "ffffffff81000100 T __memcpy\r\n"
                                                              "ffffffff81000100 T memcpy\r\n"
                                                              "ffffffff81000300 D jiffies\r\n"
                                                              "ffffffffc0100010 t play\t[snd_pcm]\r\n")};
        const Mapping kernel{.start = kernelStart,
                             .end = kernelStart + 0x1000,
                             .offset = kernelStart,
                             .path = std::string(kernelPath),
                             .pid = -1,
                             .symbol = "_text"};
        QCOMPARE(namesAt(kernel, {kernelStart + 0x1ff, kernelStart + 0x200, kernelStart + 0x300}, search),
                 "memcpy schedule [kernel.kallsyms]+0xffffffff9a000300");
        QCOMPARE(namesAt(kernel, {kernelStart}), "[kernel.kallsyms]+0xffffffff9a000000!");
        Mapping module{.start = moduleStart, .end = moduleStart + 0x2000, .path = "/none/snd-pcm.ko.xz", .pid = -1};
        QCOMPARE(namesAt(module, {moduleStart + 0x20}, search), "play");
        module.start -= 0x1000;
        QCOMPARE(namesAt(module, {moduleStart + 0x20}, search), "snd-pcm.ko.xz+0x1020!");
        const SymbolSearch hidden{.kallsyms = m_scratch.write("hidden", "0000000000000000 T _text\n")};
        QVERIFY_THROWS_EXCEPTION(FileError, namesAt(kernel, {kernelStart}, hidden));
    }

    void aVmlinuxAndAModulesFileNameTheirCode()
    {
        const std::unique_ptr<ElfFile> file = ElfFile::open(m_program.path);
        const std::uint64_t anchor = kernelStart + 0x8000;
        const Mapping kernel{.start = kernelStart,
                             .end = kernelStart + 0x10000,
                             .offset = anchor,
                             .path = std::string(kernelPath),
                             .pid = -1,
                             .symbol = "main"};
        const std::uint64_t address =
            anchor + file->addressOfSymbol("outer").value() - file->addressOfSymbol("main").value();
        QCOMPARE(namesAt(kernel, {address}, {.binaries = {m_scratch.write("vmlinux-6.1", contentOf(m_program.path))}}),
                 "outer");

        const Mapping module{
            .start = moduleStart, .end = moduleStart + 0x1000, .path = m_scratch.path("driver.ko"), .pid = -1};
        outputOf({"cc", "-c", "-g", "-o", module.path,
                  m_scratch.write("driver.c",
                                  "void serve(void) {}\n__attribute__((section(\".init.text\"))) void up(void) {}")});
        QCOMPARE(namesAt(module, {moduleStart}), "serve");
    }

    void theVdsoIsNamedOnlyIfItIsThisKernels()
    {
        const std::unique_ptr<ElfFile> vdso = ElfFile::open(runningVdso());
        if (!vdso || vdso->buildId().empty())
            QSKIP("this kernel has no vDSO with a build ID");
        const ElfSection code = vdso->section(".text").value();
        std::vector<std::uint64_t> addresses;
        for (std::uint64_t offset = 0; offset < code.size; offset += 4)
            addresses.push_back(0x10000 + code.fileOffset + offset);
        Mapping mapping{.start = 0x10000, .end = 0x20000, .path = "[vdso]", .buildId = vdso->buildId()};
        QVERIFY(namesAt(mapping, addresses).contains("clock_gettime"));
        mapping.buildId = "abcdef";
        QVERIFY(!namesAt(mapping, addresses).contains("clock_gettime"));
    }

    void aJitsMapNamesItsProcesssCode()
    {
        m_scratch.write("jit/perf-4190001.map", "1000 100 old\n0x1000 0x80 JS:*mix a.js:1\r\nbroken\n2000 10 last");
        const SymbolSearch search{.folders = {m_scratch.path("jit")}};
        Mapping mapping{.start = 0x1000, .end = 0x3000, .path = "//anon", .pid = 4'190'001};
        QCOMPARE(namesAt(mapping, {0x1010, 0x1090, 0x1100, 0x2000}, search), "JS:*mix a.js:1 old anon+0x100 last");
        ++mapping.pid;
        QCOMPARE(namesAt(mapping, {0x1010}, search), "anon+0x10!");
    }

    void aJitDumpNamesCodeByWhenItWasThere()
    {
        constexpr Time second = 1'000'000'000;
        PerfWriter writer;
        const auto record = [&](std::uint32_t kind, Time time, const std::string &body) {
            return writer.number(kind, 4) + writer.number(body.size() + 32, 4) + writer.number(std::uint64_t(time))
                + std::string(16, '\0') + body;
        };
        const std::string place = writer.number(0x1000) + writer.number(0x100);
        m_scratch.write(
            "dumped/jit-7.dump",
            "DTiJ" + writer.number(1, 4) + writer.number(40, 4) + std::string(28, '\0')
                + record(0, 50 * second, place + writer.number(1) + "early")
                + record(1, 52 * second,
                         writer.number(0x1000) + writer.number(0x2000) + writer.number(0x100) + writer.number(1))
                + record(0, 52 * second, place + writer.number(2) + "late"));
        writer.map({second, 0, 7}, 0x9000, 0x1000, "/none/jit-7.dump");
        writer.map({second + 5, 0, 7}, 0x1000, 0x2000, "//anon");
        writer.sample({2 * second, 0, 7}, 0x1010);
        writer.sample({4 * second, 0, 7}, 0x1010);
        writer.sample({4 * second, 0, 7}, 0x2010);
        const Query query = openQuery(m_scratch.write("dumped/perf.data", writer.bytes()));
        QCOMPARE(rowsOf("functions", query, {"function", "module", "self"}),
                 QStringList({"early [JIT] 2", "late [JIT] 1"}));
        QVERIFY(warnsOf(*openQuery(m_scratch.write("plain/perf.data", writer.bytes())).trace, "jit-7.dump"));
    }
};

const Suite<TestSymbolSources> symbolSourcesSuite;

} // namespace corelane::test

#include "tst_symbolsources.moc"
