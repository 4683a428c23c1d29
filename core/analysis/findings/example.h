#pragma once

#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

/// The few chosen threads that spend most of `span` in a state for which `counts` holds, most first. `first` leads
/// them unless it is `noThread`.
[[nodiscard]] std::vector<ThreadIndex> threadsMostIn(const Query &query, Span span, bool (*counts)(ThreadState),
                                                     ThreadIndex first = noThread);

/// The function or slice that `threads` mostly run during `span`. Empty if the input does not say, if none stands
/// out, or if finding out would mean reading many records again.
[[nodiscard]] std::string functionMostRun(const Query &query, Span span, std::vector<ThreadIndex> threads,
                                          const Job &job);

} // namespace corelane
