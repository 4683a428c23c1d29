#pragma once

#include "core/symbols/symbolize.h"

namespace corelane {

/// Symbolizes the trace's profiles together with the stacks of its waits, and then completes those. It adds the blocks
/// outside logged calls, with the stacks that the kernel sampled at them, and the spinning that only samples show. It
/// names the objects, and gives the schedule's blocks those names as their causes.
void symbolizeWithWaits(Trace &trace, const SymbolOptions &options, const Job &job);

} // namespace corelane
