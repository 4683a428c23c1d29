#pragma once

#include "tests/support/randomschedule.h"

#include <string>

// An FXT trace is `magic()` and further records, joined with +.
namespace corelane::test::fuchsia {

[[nodiscard]] std::string words(const std::vector<std::uint64_t> &values);
[[nodiscard]] std::string padded(std::string_view text);
/// The ref of a text that comes inline.
[[nodiscard]] std::uint64_t inlineRef(std::string_view text);
/// `header` lacks only the size. An argument has the same shape.
[[nodiscard]] std::string record(std::uint64_t header, std::string_view body = {});
[[nodiscard]] std::string magic();
[[nodiscard]] std::string integerArgument(std::string_view name, std::int64_t value);

/// In the newer form. Koids below `firstKoid` are marked as idle.
[[nodiscard]] std::string switchRecord(Time time, std::uint64_t cpu, std::uint64_t from, std::uint64_t state,
                                       std::uint64_t to);
inline constexpr std::uint64_t firstKoid = 1000;

/// The legacy form has no wakes.
[[nodiscard]] std::string fxtTrace(const std::vector<KernelEvent> &events, bool isLegacy);

} // namespace corelane::test::fuchsia
