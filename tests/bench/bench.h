#pragma once

#include "core/base/registry.h"
#include "tests/support/scratch.h"

#include <functional>

namespace corelane::bench {

struct Cost {
    double wallSeconds = 0;
    /// User and system time of all threads.
    double cpuSeconds = 0;
    /// Only for a program that was run.
    std::int64_t peakBytes = 0;
};

/// The least of each figure over the repeats, since noise only ever adds.
[[nodiscard]] Cost measure(const std::function<void()> &work, int repeats = 5);
/// The same for a program, whose output is dropped. Throws `Error` unless it exits with 0.
[[nodiscard]] Cost measureProgram(const std::vector<std::string> &command, int repeats = 5);

struct Context {
    /// The drmemtrace that the user named, or else a generated one.
    std::function<std::filesystem::path()> drmemtrace;
    test::Scratch &scratch;
};

void printFigure(std::string_view what, double value, std::string_view unit);
/// Prints a ratio beside its target, and whether that is met.
void printAtMost(std::string_view what, double ratio, double target);
void printAtLeast(std::string_view what, double ratio, double target);
[[nodiscard]] bool wasTargetMissed();

struct Benchmark {
    std::string_view name;
    int order = 0;
    void (*run)(Context &context) = nullptr;
    /// It takes minutes or gigabytes, so it runs only when named.
    bool isLarge = false;
};

} // namespace corelane::bench
