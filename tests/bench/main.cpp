#include "core/io/isolated.h"
#include "tests/bench/bench.h"
#include "tests/bench/drmemtracegenerator.h"

#include <QApplication>
#include <QCommandLineParser>
#include <fmt/format.h>

using namespace corelane;
using namespace corelane::bench;

int main(int argc, char **argv)
{
    serveChildrenIfAsked(argc, argv);
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const QString names = QString::fromStdString(fmt::to_string(fmt::join(Registered<Benchmark>::names(), ", ")));
    QCommandLineParser parser;
    parser.addHelpOption();
    parser.addPositionalArgument("trace", "A drmemtrace to measure on, instead of a generated one.", "[trace]");
    parser.addOption({"only", "Run only this one; may repeat: " + names, "name"});
    parser.process(application);
    for (const QString &name : parser.values("only")) {
        if (!Registered<Benchmark>::find(name.toStdString()))
            parser.showHelp(2);
    }

    test::Scratch inputs;
    std::filesystem::path trace = parser.positionalArguments().value(0).toStdString();
    const auto drmemtrace = [&] {
        if (trace.empty()) {
            trace = inputs.path("trace");
            generateDrmemtrace(trace, {});
        }
        return trace;
    };
    int failures = 0;
    for (const Benchmark &benchmark : Registered<Benchmark>::all()) {
        const bool isNamed =
            parser.values("only").contains(QLatin1String(benchmark.name.data(), qsizetype(benchmark.name.size())));
        if (!isNamed && (parser.isSet("only") || benchmark.isLarge))
            continue;
        fmt::print("{}\n", benchmark.name);
        test::Scratch scratch;
        Context context{drmemtrace, scratch};
        try {
            benchmark.run(context);
        } catch (const std::exception &error) {
            fmt::print("  failed: {}\n", error.what());
            ++failures;
        }
        std::ignore = std::fflush(stdout);
    }
    return failures == 0 && !wasTargetMissed() ? 0 : 1;
}
