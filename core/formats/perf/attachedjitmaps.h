#pragma once

#include "core/io/attachments.h"
#include "core/trace/profile.h"

namespace corelane::perf {

/// Names the locations in generated code, where `corelane record` has attached the
/// process's perf-PID.map.
void applyAttachedJitMaps(Attachments &attachments, Profile &profile, const Job &job);

} // namespace corelane::perf
