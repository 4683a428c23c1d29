#pragma once

#include "core/predict/taskgraph.h"
#include "core/trace/schedule.h"

namespace corelane::predict {

/// Times count from 0.
struct Outcome {
    Time span = 0;
    Time busy = 0;
    std::int64_t switches = 0;
    std::int64_t migrations = 0;

    // The rest is filled only with `Detail::Everything`.
    std::vector<std::vector<Run>> runs;
    /// A block's `detail` is the number of the step that it waits in.
    std::vector<std::vector<StateChange>> states;
    /// For each thread and each step that it took: from the end of the step's work until the thread went on.
    std::vector<std::vector<Span>> steps;
};

enum class Detail : std::uint8_t { Totals, Everything };

/// Runs the graph on that many equal cores, which share one queue. A lock goes to whoever asks for it. Where that
/// deadlocks, the locks in question are granted in their recorded order, which cannot.
[[nodiscard]] Outcome simulate(const TaskGraph &graph, std::uint32_t cores, Detail detail, const Job &job);

} // namespace corelane::predict
