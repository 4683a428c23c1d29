#pragma once

#include "core/trace/span.h"

#include <string_view>

namespace corelane {

class Importer;

/// Applies a text that a thread wrote to `trace_marker`. One that is in none of atrace's forms makes an instant.
/// `thread` is `noThread` for a core's idle task.
void applyMarker(Importer &importer, Time time, std::int64_t cpu, ThreadIndex thread, std::string_view text);

} // namespace corelane
