#pragma once

#include "core/trace/trace.h"

namespace corelane {

/// Throws `UsageError` if writing `output` would replace one of the trace's paths, a file that belongs to one, or a
/// file of another kind. The kind is the trace `format` if there is one, and else what the name's ending says.
void refuseToOverwrite(const Trace &trace, const std::filesystem::path &output, std::string_view format = {});

} // namespace corelane
