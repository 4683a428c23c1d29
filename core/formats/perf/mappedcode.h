#pragma once

#include "core/base/job.h"
#include "core/formats/perf/events.h"
#include "core/trace/profile.h"

#include <filesystem>

namespace corelane::perf {

inline constexpr std::size_t buildIdBytes = 20;

/// The kernel's own mapping has the name of a symbol after the module's.
[[nodiscard]] std::string modulePath(std::string_view path);
/// Reads on in an MMAP or MMAP2 record, after its pid and tid.
[[nodiscard]] Mapping readMapping(Record &record);

/// One mapping for each file with a build ID that a recording maps code from, and one for each process with code in
/// anonymous memory. It is much quicker than reading the samples.
[[nodiscard]] std::vector<Mapping> mappedCode(const std::filesystem::path &recording, const Job &job);

} // namespace corelane::perf
