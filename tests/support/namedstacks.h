#pragma once

#include "core/trace/heapprofile.h"
#include "core/trace/profile.h"
#include "core/trace/trace.h"

namespace corelane::test {

struct NamedStack {
    /// Outermost first, such as "main|work@12": a function, perhaps with its line.
    std::string frames;
    std::int64_t value = 1;
    Time time = 0;
    ThreadIndex thread = noThread;
};

/// All lines are in `file`. It is timed if the first stack has a thread.
[[nodiscard]] Profile profileOfNamedStacks(const std::vector<NamedStack> &stacks, std::string_view file = {});

struct NamedAllocation {
    std::string frames;
    std::uint64_t count = 1;
    /// These three are totals.
    std::uint64_t bytes = 0;
    std::uint64_t milliseconds = 0;
    std::uint64_t accesses = 0;
};

/// Sets the trace's `profile` and `heap`. The stacks must differ.
void addNamedAllocations(Trace &trace, const std::vector<NamedAllocation> &allocations);

} // namespace corelane::test
