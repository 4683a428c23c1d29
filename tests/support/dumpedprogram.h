#pragma once

#include "core/trace/profile.h"
#include "tests/support/perfwriter.h"
#include "tests/support/scratch.h"

namespace corelane::test {

/// A program that was compiled with -O2, and reported its own registers and stack as the kernel would for a sample. It
/// was in `capture`, called by the signal handler `onSignal`, which interrupted `raise` in `inner`, `outer` and `main`.
struct DumpedProgram {
    static constexpr std::int64_t pid = 4'190'000;

    std::filesystem::path path;
    /// Of its code, with the program's own first.
    std::vector<Mapping> mappings;
    PerfEvent event;
    /// In perf's order.
    std::vector<std::uint64_t> registers;
    std::uint64_t instruction = 0;
    std::string stack;

    /// A recording with the mappings, the program's build ID, and so many of that sample.
    [[nodiscard]] PerfWriter recording(int samples = 1) const;
};

[[nodiscard]] DumpedProgram buildDumpedProgram(Scratch &scratch, const std::filesystem::path &name,
                                               const std::vector<std::string> &flags = {});

} // namespace corelane::test
