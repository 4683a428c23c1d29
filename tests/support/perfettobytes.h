#pragma once

#include "tests/support/randomschedule.h"

#include <string>

namespace corelane::test::proto {

// A message is its fields, joined with +.
[[nodiscard]] std::string number(std::uint32_t field, std::int64_t value);
[[nodiscard]] std::string bytes(std::uint32_t field, std::string_view value);
[[nodiscard]] std::string packed(std::uint32_t field, const std::vector<std::int64_t> &values);

/// A Perfetto trace is packets, joined with +.
[[nodiscard]] std::string packet(std::string_view fields);
[[nodiscard]] std::string bundlePacket(int cpu, std::string_view fields);
/// A field of a bundle.
[[nodiscard]] std::string switchEvent(Time time, TargetId from, std::int64_t state, TargetId to);

/// In bundles of a few events, all of one core before the next, and so far from time order.
[[nodiscard]] std::string perfettoTrace(const std::vector<KernelEvent> &events, bool isCompact);

} // namespace corelane::test::proto
