#pragma once

#include <cstddef>
#include <cstdint>

/// Bounds that every reader shares, set well above real use. Input past one is refused.
namespace corelane::limits {

inline constexpr std::size_t cores = 16'384;
inline constexpr std::size_t threads = 2'000'000;
/// Frames in a call stack, and slices open at once on a thread.
inline constexpr std::size_t depth = 65'536;
/// One line of text, or one record or packet of a binary format.
inline constexpr std::size_t recordBytes = std::size_t(64) << 20;
/// The inflated size of a file that has to be held in memory whole.
inline constexpr std::size_t heldBytes = std::size_t(1) << 30;
/// The magnitude of a time, so that the difference of any two fits in 64 bits.
inline constexpr std::int64_t time = (std::int64_t(1) << 62) - 1;
/// Either side of an exported picture.
inline constexpr int exportPixels = 16'384;

} // namespace corelane::limits
