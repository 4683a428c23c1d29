#pragma once

#include "core/formats/memprof/resolver.h"
#include "core/trace/trace.h"

namespace corelane::memprof {

/// Names a function in every build, whatever suffix the optimizer gave it.
[[nodiscard]] std::uint64_t guidOf(std::string_view linkageName);

/// The profile, heap profile, counts and warnings of `raw`, with the frames that `resolve` gives. Throws `Error` if
/// the sizes add up to more than 63 bits.
[[nodiscard]] Trace traceOf(const RawProfile &raw, const Resolver &resolve, const Job &job);

} // namespace corelane::memprof
