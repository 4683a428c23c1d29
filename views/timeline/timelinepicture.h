#pragma once

#include "core/query/query.h"

namespace corelane {

/// `TableKind::whyUnavailable` for the timeline: it needs cores, slices or counters.
[[nodiscard]] std::string whyNoTimeline(const Query &query);

/// What a reader of the lanes must know about how the schedule came to be; may be empty.
[[nodiscard]] std::vector<std::string> scheduleCaveats(const Query &query);

} // namespace corelane
