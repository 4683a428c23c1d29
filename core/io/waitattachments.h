#pragma once

#include "core/io/attachments.h"

namespace corelane {

/// The bytes that `core/tracer/waits/log.h` describes.
inline constexpr AttachmentKind waitLogAttachment{"waits", 1};
/// For each `MachineReading`, its three fields and the CPU time of perf and Corelane since the first, as little-endian
/// 64-bit numbers.
inline constexpr AttachmentKind readingsAttachment{"readings", 1};

} // namespace corelane
