#pragma once

#include "core/symbols/symbolsearch.h"
#include "core/trace/trace.h"

namespace corelane {

/// Gives frames to every location that has none, and adds to the profile's `warnings` and `missingModules`. If no
/// mapping `isMainExecutable`, the first of a file that is no shared library is taken for it.
void symbolize(Profile &profile, const SymbolSearch &search, const Job &job);

/// The same for all the profiles of a trace at once, by `trace.paths`. New warnings also go to the trace's.
void symbolizeTrace(Trace &trace, const SymbolOptions &options, const Job &job);

} // namespace corelane
