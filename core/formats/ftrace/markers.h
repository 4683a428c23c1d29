#pragma once

#include "core/import/tracebuilder.h"

namespace corelane::ftrace {

/// Applies a text that a thread wrote to `trace_marker`: `B|pid|name` and `E` make slices in the thread's main
/// channel, and `C|pid|name|value` sets a counter. Other texts, and a final newline, are ignored.
void applyMarker(TraceBuilder &builder, Time time, ThreadIndex thread, std::string_view text);

} // namespace corelane::ftrace
