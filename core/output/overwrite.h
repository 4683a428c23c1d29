#pragma once

#include "core/trace/trace.h"

namespace corelane {

/// Throws `UsageError` if writing `output` would replace one of the trace's paths, a file that belongs to one, or a
/// program.
void refuseToOverwrite(const Trace &trace, const std::filesystem::path &output);

} // namespace corelane
