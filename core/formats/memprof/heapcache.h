#pragma once

#include "core/trace/trace.h"

#include <optional>

namespace corelane::memprof {

/// A cache entry: the heap profile in its portable form, and the rest of the trace as for any format.
[[nodiscard]] std::string packHeapTrace(Trace trace);
/// Nothing unless `bytes` hold a trace whose heap profile and stacks agree.
[[nodiscard]] std::optional<Trace> unpackHeapTrace(std::string_view bytes);

} // namespace corelane::memprof
