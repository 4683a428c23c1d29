#pragma once

#include "core/query/query.h"

namespace corelane {

/// For each of the trace's threads, its entry in `Trace::processes`, or null if the input does not say.
[[nodiscard]] std::vector<const Process *> processesOfThreads(const Trace &trace);

/// What the chosen threads of one process did in the range. A thread whose process is not known stands for one.
struct ProcessTotals {
    Process process;
    /// Sorted, so they can be a query's `threads`.
    std::vector<ThreadIndex> threads;
    Time running = 0;
    Time runnable = 0;
};

/// Most CPU time first. A process without a name has that of its main thread.
[[nodiscard]] std::vector<ProcessTotals> busiestProcesses(const Query &query, const Job &job);

/// Whether unrelated processes share the schedule and no thread is chosen, so that it shows a machine, not a program.
[[nodiscard]] bool isWholeSystem(const Query &query);

inline constexpr std::string_view wholeSystemNote = "Unrelated processes share this trace, so the findings are those "
                                                    "of the machine. Choose a process (--pid) for its own.";

} // namespace corelane
