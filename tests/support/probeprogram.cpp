#include "tests/support/probeprogram.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/gperftools/layout.h"

#include <QProcess>

#include <sstream>

namespace corelane::test {
namespace {

constexpr std::string_view probeSource = R"(#include <link.h>
#include <stdio.h>
void *seen; int sold;
__attribute__((noinline)) int mark() { seen = __builtin_return_address(0); return sold; }
namespace shop { struct Till { __attribute__((always_inline)) static int count() {
    return mark()
        + 1; } };
namespace { __attribute__((noinline)) int tally(int n) { return sold += n; } }
int (*volatile tallyAddress)(int) = tally;
template<class T> __attribute__((noinline))
T sell(T n) {
    sold = n;
    return Till::count() * 3; }
}
extern "C" int __restore(int n) { return sold * n; }
int main(int count, char **) {
    sold = shop::sell(count);
    printf("%lu %lu %lu %lu\n", (size_t)seen, (size_t)shop::tallyAddress, (size_t)__restore, _r_debug.r_map->l_addr);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int letter; (letter = getc(maps)) != EOF;) putchar(letter);
}
)";

} // namespace

std::string outputOf(const std::vector<std::string> &command)
{
    QStringList words;
    for (const std::string &word : command)
        words << QString::fromStdString(word);
    const QString program = words.takeFirst();
    QProcess process;
    process.start(program, words);
    if (!process.waitForFinished(-1) || process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
        throw Error(shellCommand(command) + " failed: " + process.readAllStandardError().toStdString());
    return process.readAllStandardOutput().toStdString();
}

ProbeProgram buildProbe(Scratch &scratch, const std::filesystem::path &name, std::vector<std::string> compiler)
{
    ProbeProgram probe{scratch.path(name)};
    const std::filesystem::path source = scratch.write(name.parent_path() / "shop.cpp", probeSource);
    compiler.insert(compiler.end(), {"-O1", "-Wl,--build-id", source, "-o", probe.path});
    outputOf(compiler);
    std::istringstream output(outputOf({probe.path}));
    output >> probe.returnAddress >> probe.localFunction >> probe.signalFunction >> probe.loadBias;
    for (std::string text; std::getline(output, text);) {
        const gperftools::TextLine line = gperftools::parseTextLine(text);
        if (line.start <= probe.returnAddress && probe.returnAddress < line.end)
            probe.mapping = {.start = line.start, .end = line.end, .offset = line.offset, .path = probe.path};
    }
    return probe;
}

} // namespace corelane::test
