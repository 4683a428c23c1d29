#include "core/formats/perf/jitdump.h"
#include "core/symbols/jitmap.h"
#include "core/symbols/kernelsymbols.h"
#include "core/symbols/namelesscode.h"
#include "core/symbols/unwinder.h"
#include "tests/fuzz/target.h"
#include "tests/support/dumpedprogram.h"

#include <map>

namespace corelane::fuzz {
namespace {

const test::DumpedProgram &dumpedProgram()
{
    static const test::DumpedProgram program =
        test::buildDumpedProgram(workFolder(), "dumper", {"-Wl,-z,noseparate-code,-z,norelro"});
    return program;
}

/// A binary and a stack, unwound in this process so that its coverage and faults show. Any address stands for one of
/// the binary's first page, which holds its code.
void runUnwindTable(std::string_view input)
{
    constexpr std::uint64_t page = 0x1000;
    const std::vector<std::string_view> parts = splitParts(input, 2);
    std::unique_ptr<ElfFile> file = ElfFile::open(place("unwound", parts[0]), ElfFile::Access::Mapped);
    if (!file)
        return;
    std::vector<std::uint64_t> addresses;
    for (std::uint64_t address = 0x600; address < page; address += 12)
        addresses.push_back(address);
    std::ignore = std::pair(stubTargetsAt(*file, addresses), functionStartsAt(*file, addresses));
    const Machine &machine = input.size() % 4 == 0 ? arm64Machine : x86Machine;
    UnwindTable table(std::move(file), machine);
    std::map<std::uint64_t, UnwindRule> rules;
    const auto ruleAt = [&](std::uint64_t address) {
        const auto [entry, isNew] = rules.try_emplace(address % page);
        if (isNew)
            entry->second = table.ruleAt(address % page);
        return &entry->second;
    };
    StackDump dump{.stack = parts[1].substr(0, 512)};
    dump.registers.fill(0x8000);
    std::vector<std::uint64_t> callers;
    for (const std::uint64_t address : addresses) {
        dump.instruction = address;
        unwind(dump, machine, ruleAt, callers);
    }
}

void runSymbolList(std::string_view input)
{
    const std::filesystem::path file = place("jit-7.dump", input);
    const std::vector<std::uint64_t> addresses{0x1010, 0x2000, UINT64_MAX};
    std::vector<std::string> warnings;
    std::ignore = perf::readJitDump({.moment = {1}, .mapping = {.path = file}}, false, {}, warnings, serialJob());
    std::ignore = jitNamesAt(*openMemory(input), file, addresses, serialJob());
    const Mapping kernel{.offset = 0x1000, .path = std::string(kernelPath), .symbol = "_text"};
    const KernelSymbols symbols(kernel, {.kallsyms = file}, serialJob());
    std::ignore =
        std::pair(symbols.symbolsAt(kernel, addresses), symbols.symbolsAt({.start = 0x2000, .path = "[m]"}, addresses));
}

Seeds symbolListSeeds()
{
    const test::PerfWriter numbers;
    return {"1000 T _text\n1100 t schedule\n2000 t play\t[m]\n", "1000 100 JS:*mix a.js:1\n0x2000 0x10 last",
            "DTiJ" + numbers.number(1, 4) + numbers.number(40, 4) + std::string(32, '\0') + numbers.number(60, 4)
                + std::string(24, '\1') + numbers.number(0x1000) + numbers.number(0x100) + numbers.number(1) + "name"};
}

const Registered<Target> unwindTableTarget({
    .name = "unwind-table",
    .seeds =
        [] {
            return Seeds{joinParts({test::contentOf(dumpedProgram().path), dumpedProgram().stack})};
        },
    .run = runUnwindTable,
});
const Registered<Target> stackDumpTarget({
    .name = "perf-stack-dump",
    .seeds =
        [] {
            return Seeds{dumpedProgram().recording().bytes(), dumpedProgram().recording(2).bytes({true, 81})};
        },
    .run =
        [](std::string_view input) {
            // The binary must lie beside the input, also where the seeds were made by another process.
            std::ignore = dumpedProgram();
            openAsFile(input);
        },
});
const Registered<Target> perfScriptTarget({
    .name = "perf-script",
    .seeds =
        [] {
            return Seeds{
                "a b 7/8 [001] 50.000001: 300 cycles:u: \n\t1100 f<int>()+0x4 (inlined)\n\t1100 _Z1gv+0x10 "
                "(/opt/a)\n\t2 [unknown] ([unknown])\n\n"
                "a 8 [001] 50.1: sched:sched_switch: a:8 [120] S ==> b:9 [120]\nb 9 [001] 50.2: "
                "PERF_RECORD_FORK(9:10):(9:9)\n"
                "b 9 [001] 50.3: PERF_RECORD_SWITCH OUT preempt\nb 9 50.4: 1 page-faults: 401000 main (/opt/b)\n"};
        },
    .run = openAsFile,
});
const Registered<Target> symbolListTarget({.name = "symbol-list", .seeds = symbolListSeeds, .run = runSymbolList});

} // namespace
} // namespace corelane::fuzz
