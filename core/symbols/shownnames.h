#pragma once

#include "core/base/job.h"
#include "core/trace/profile.h"

namespace corelane {

/// For a profile whose input names the functions, mangled or not: shortens the names as if they came from a binary, and
/// merges the functions that then have the same one. A JIT's names stay as they are.
void giveShownNames(Profile &profile, const Job &job);

} // namespace corelane
