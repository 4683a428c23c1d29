#pragma once

#include "core/base/job.h"
#include "core/trace/profile.h"
#include "core/trace/schedule.h"

namespace corelane {

struct ThreadInstructions {
    ThreadIndex thread = noThread;
    InstructionRange range;

    bool operator==(const ThreadInstructions &) const = default;
};

/// Makes exact profiles from an instruction trace, by reading its records again. Any thread may call it.
class InstructionProfiler {
public:
    InstructionProfiler() = default;
    virtual ~InstructionProfiler() = default;
    InstructionProfiler(const InstructionProfiler &) = delete;
    InstructionProfiler &operator=(const InstructionProfiler &) = delete;

    /// A symbolized profile in "instructions", in which every instruction of `parts` is a sample of value 1. Parts
    /// may come in any order, overlap, or reach past their thread's end.
    [[nodiscard]] virtual Profile profile(const std::vector<ThreadInstructions> &parts, const Job &job) const = 0;
    /// Enough of that to find a function that takes over half by itself. A stack is only the instruction, which needs
    /// no earlier chunk, and modules with no more than half may count as address 0, which spares reading their symbols.
    [[nodiscard]] virtual Profile majorityProfile(const std::vector<ThreadInstructions> &parts,
                                                  const Job &job) const = 0;
};

} // namespace corelane
