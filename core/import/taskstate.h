#pragma once

#include "core/trace/schedule.h"

namespace corelane {

/// Why a thread left its core, from the `prev_state` of a `sched_switch` as letters, such as "R+" or "D|K".
[[nodiscard]] EndReason reasonOfLetters(std::string_view state);
/// The same from the number. Bit 64 meant a dead task until Linux 4.14, and means a parked one since.
[[nodiscard]] EndReason reasonOfNumber(std::int64_t state, bool isLinux414OrLater);
/// From a release such as "5.10.107-android13". False if it is no such text.
[[nodiscard]] bool isLinux414OrLater(std::string_view release);

} // namespace corelane
