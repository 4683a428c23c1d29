#include "tests/bench/bench.h"
#include "tests/support/namedstacks.h"
#include "views/profile/flamepainter.h"

#include <QImage>
#include <QPainter>
#include <fmt/format.h>

#include <random>

namespace corelane::bench {
namespace {

/// Stacks of 20 frames whose likely paths are the same at every count, so that the pictures look alike.
Profile branchingProfile(std::size_t count)
{
    std::mt19937 random(1);
    std::geometric_distribution<int> callee(0.6);
    std::vector<test::NamedStack> stacks(count);
    for (std::size_t index = 0; index < count; ++index) {
        for (int depth = 0; depth < 18; ++depth)
            stacks[index].frames += fmt::format("level{}::call{}|", depth, callee(random));
        stacks[index].frames += fmt::format("leaf{}|leaf{}", index / 1000, index % 1000);
    }
    return test::profileOfNamedStacks(stacks);
}

/// A frame after a zoom or resize: both the layout and the paint.
double flameFrameSeconds(const CallTree &tree, int width)
{
    QImage image(width, 600, QImage::Format_RGB32);
    const auto frame = [&] {
        QPainter painter(&image);
        FlamePainter{tree, {}, Theme::light()}.paint(painter, image.rect(), layOutFlames(tree, 0, width, 256), 0);
    };
    return measure(frame, 30).cpuSeconds;
}

void measureFlameGraph(Context & /*context*/)
{
    std::vector<double> frames;
    std::vector<double> builds;
    for (const std::size_t stacks : {30'000, 300'000}) {
        const Profile profile = branchingProfile(stacks);
        CallTree tree;
        builds.push_back(
            measure([&] { tree = callTreeOf(profile, nullptr, CallDirection::TopDown, {}); }, 3).cpuSeconds);
        frames.push_back(flameFrameSeconds(tree, 1600));
        printFigure(fmt::format("call tree of {} stacks", stacks), builds.back() * 1e3, "ms");
        printFigure(fmt::format("frame of {} stacks, 1600 px wide", stacks), frames.back() * 1e3, "ms");
    }
    printAtMost("frame: ten times the stacks", frames.back() / frames.front(), 1.5);
}

const Registered<Benchmark> flameBenchmark({.name = "flamegraph", .order = 45, .run = measureFlameGraph});

} // namespace
} // namespace corelane::bench
