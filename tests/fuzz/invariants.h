#pragma once

#include "core/trace/schedule.h"
#include "core/trace/trace.h"

// What core/trace promises, and the window takes for granted. Each throws `std::logic_error` for a broken promise.
namespace corelane::fuzz {

void checkInvariants(const Trace &trace);
void checkInvariants(const Schedule &schedule, std::size_t threads);

} // namespace corelane::fuzz
