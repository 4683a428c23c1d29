#pragma once

#include "core/formats/otf/definitions.h"

namespace corelane::otf {

/// By the number of the process.
using ThreadLogs = std::map<std::uint64_t, ThreadLog>;

/// Adds one stream's events to `logs`. `onProgress` gets the number of further bytes that are read.
void readEvents(const std::filesystem::path &file, const Definitions &definitions, ThreadLogs &logs, DamageLog &damage,
                const Job &job, const std::function<void(std::uint64_t bytes)> &onProgress);

} // namespace corelane::otf
