#include "tests/support/dumpedprogram.h"

#include "core/symbols/elffile.h"
#include "tests/support/probeprogram.h"

#include <sstream>

namespace corelane::test {
namespace {

constexpr std::string_view dumpingSource = R"(
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
static unsigned char *top, copy[60000];
static ucontext_t context;
static unsigned long size;
#ifdef __x86_64__
#define MASK 0xff0fffUL
#define G context.uc_mcontext.gregs
#define SP G[REG_RSP]
#define PC G[REG_RIP]
#else
#define MASK 0x1ffffffffUL
#define SP context.uc_mcontext.sp
#define PC context.uc_mcontext.pc
#endif
#define KEPT __attribute__((noinline)) void
KEPT capture(void) {
    getcontext(&context);
    size = top - (unsigned char *)SP;
    memcpy(copy, (void *)SP, size);
    __asm__ volatile("");
}
KEPT onSignal(int number) { capture(); __asm__ volatile("" : : "r"(number)); }
KEPT inner(int count) { char *room = alloca(count); __asm__ volatile("" : : "r"(room)); raise(SIGUSR1); __asm__ volatile(""); }
KEPT outer(int count) { inner(count * 40); __asm__ volatile(""); }
int main(int argc, char **argv) {
    top = (unsigned char *)argv;
    signal(SIGUSR1, onSignal);
    outer(argc);
    printf("%lx %lx\n", MASK, (unsigned long)PC);
#ifdef __x86_64__
    const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP, REG_EFL,
                         REG_EFL, REG_EFL, REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (int index = 0; index < 20; ++index) printf("%llx ", G[order[index]]);
#else
    for (int index = 0; index < 31; ++index) printf("%llx ", context.uc_mcontext.regs[index]);
    printf("%llx %llx ", SP, PC);
#endif
    for (unsigned long index = 0; index < size; ++index) printf("%02x", copy[index]);
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[5000], rights[5], path[4097];
    unsigned long start, end, offset;
    while (fgets(line, sizeof line, maps))
        if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %4096s", &start, &end, rights, &offset, path) == 5 && rights[2] == 'x')
            printf("\n%lx %lx %lx %s", start, end, offset, path);
}
)";

} // namespace

PerfWriter DumpedProgram::recording(int samples) const
{
    PerfWriter writer({event});
    for (const Mapping &mapping : mappings)
        writer.map({0, 0, pid}, mapping.start, mapping.end - mapping.start, mapping.path, mapping.offset);
    writer.buildId(path, QByteArray::fromHex(mappings.front().buildId.c_str()).toStdString());
    for (int index = 0; index < samples; ++index)
        writer.dumpedSample({100 + index, 0, pid}, instruction, registers, stack);
    return writer;
}

DumpedProgram buildDumpedProgram(Scratch &scratch, const std::filesystem::path &name,
                                 const std::vector<std::string> &flags)
{
    DumpedProgram program{scratch.path(name)};
    std::vector<std::string> command{"cc",
                                     "-O2",
                                     "-D_GNU_SOURCE",
                                     "-Wl,--build-id",
                                     "-o",
                                     program.path,
                                     scratch.write(name.native() + ".c", dumpingSource)};
    command.insert(command.end(), flags.begin(), flags.end());
    outputOf(command);
    std::istringstream output(outputOf({program.path}));
    output >> std::hex >> program.event.userRegisters >> program.instruction;
    program.event.fields |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    program.registers.resize(std::size_t(std::popcount(program.event.userRegisters)));
    for (std::uint64_t &value : program.registers)
        output >> value;
    output >> program.stack;
    program.stack = QByteArray::fromHex(program.stack.c_str()).toStdString();
    for (Mapping mapping; output >> mapping.start >> mapping.end >> mapping.offset >> mapping.path;)
        program.mappings.push_back(mapping);
    program.mappings.at(0).buildId = ElfFile::open(program.path)->buildId();
    return program;
}

} // namespace corelane::test
