#pragma once

#include "tests/support/schedulebuilder.h"

namespace corelane::test {

/// One thing that a modelled thread does.
struct Step {
    enum Kind : std::uint8_t { Work, Sleep, Lock, Unlock, Barrier, Spawn, Join };

    Kind kind = Work;
    /// How long it works or sleeps, or how many threads meet at the barrier.
    Time amount = 0;
};

using Script = std::vector<Step>;

/// A program whose main thread creates all the others at its `Spawn`, and waits for them at its `Join`.
struct Program {
    std::size_t cores = 4;
    /// Threads may use only the first so many cores; 0 means all.
    std::size_t allowedCores = 0;
    Script main{{Step::Work, 100'000}, {Step::Spawn}, {Step::Join}, {Step::Work, 100'000}};
    std::vector<Script> workers;
    /// False gives what perf records of one process: creations but no wake-ups, and no idle.
    bool recordsWakes = true;
};

/// `script`, `times` over.
[[nodiscard]] Script repeated(const Script &script, int times);

/// Runs it under a round-robin kernel with a fair lock. The seed varies every length by a few percent.
[[nodiscard]] SmallSchedule runProgram(const Program &program, unsigned seed = 1);

} // namespace corelane::test
