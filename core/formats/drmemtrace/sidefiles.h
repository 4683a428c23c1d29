#pragma once

#include "core/formats/drmemtrace/history.h"
#include "core/formats/drmemtrace/workload.h"
#include "core/trace/slices.h"

// The parts of a trace that also need a file from beside its inputs.
namespace corelane::drmemtrace {

/// Fills `replayCpus` from each workload's `cpu_schedule.bin.zip`, or else `whyNoReplay`.
void addReplay(SchedulingEvents &events, const std::vector<Workload> &workloads, const std::vector<Input> &inputs,
               const std::vector<Thread> &threads, const Job &job);

/// The calls that function markers record, named by each workload's `funclist.log`. Null if there are none.
[[nodiscard]] std::shared_ptr<const Slices> callSlices(const std::vector<ThreadHistory> &histories,
                                                       const std::vector<Workload> &workloads, Trace &trace,
                                                       const Job &job);

} // namespace corelane::drmemtrace
