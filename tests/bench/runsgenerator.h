#pragma once

#include "core/trace/trace.h"

#include <memory>

namespace corelane::bench {

inline constexpr std::uint32_t generatedCores = 128;

/// Ten seconds on cores that are about 70% busy, each shared by threads that queue before they run.
[[nodiscard]] std::shared_ptr<const Trace> traceOfRuns(std::size_t runs, std::uint32_t threadsOnCore = 40);

} // namespace corelane::bench
