#pragma once

#include "core/query/query.h"
#include "core/trace/profile.h"

namespace corelane {

/// The events that are made from the waits, for a trace that `hasWaitStacks`.
inline constexpr std::string_view offCpuEvent = "off-cpu";
inline constexpr std::string_view wallEvent = "wall";

[[nodiscard]] bool hasWaitStacks(const Trace &trace);

/// The time that the query's threads were blocked, by stack. For `wallEvent`, their CPU time and their time in the
/// queue for a core are added.
[[nodiscard]] Profile profileOfWaits(const Query &query, std::string_view event);

} // namespace corelane
