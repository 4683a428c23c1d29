#pragma once

#include "core/trace/trace.h"

namespace corelane {

/// Checks all that other code takes for granted when it indexes or subtracts, in the parts that the cache stores.
[[nodiscard]] bool isInRange(const Trace &trace);

} // namespace corelane
