#pragma once

#include "core/formats/perf/events.h"
#include "core/trace/profile.h"

namespace corelane::perf {

/// The name that the file gives the event, or else the one that perf has for its type and config.
[[nodiscard]] std::string nameOf(const Attr &attr);

/// "cycles:u" for "cpu_atom/cycles/u", which a hybrid CPU counts once for each type of core. Any other name stays.
[[nodiscard]] std::string withoutCoreType(std::string_view name);

/// The name and unit of an event's profile.
[[nodiscard]] Profile headingOfEvent(std::string_view name, bool countsNanoseconds);

} // namespace corelane::perf
