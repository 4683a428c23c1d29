#pragma once

#include "core/base/limits.h"

#include <algorithm>
#include <chrono>

// What the two ends of `runInChild` agree on. The parent sends the task's name and a NUL, `bytesAtOnce` and the
// request, and shuts its side down. The child answers in frames: a 32-bit length with flags, and that many bytes.
namespace corelane::isolated {

/// The last frame holds an error's text or, after success, nothing.
inline constexpr std::uint32_t lastFrameFlag = 1U << 31;
inline constexpr std::uint32_t hungFlag = 1U << 30;
inline constexpr std::size_t blockBytes = std::size_t(64) << 10;
/// The watchdog's ticks are of CPU time, so that a busy machine does not look like a hang.
inline constexpr std::chrono::milliseconds tick(100);

[[nodiscard]] inline int silentTicksAllowed(std::uint64_t bytesAtOnce)
{
    return 20 + int(std::min<std::uint64_t>(bytesAtOnce >> 20, 1'000'000));
}

/// Confines this process, and does the task that arrives on `socket`.
[[noreturn]] void beChild(int socket);

} // namespace corelane::isolated
