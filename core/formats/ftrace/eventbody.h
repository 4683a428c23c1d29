#pragma once

#include "core/formats/ftrace/event.h"

namespace corelane::ftrace {

/// Unset for an event that is no wake.
[[nodiscard]] std::optional<WakeKind> wakeKindOf(std::string_view name);
/// Reads what follows the time in a line: the event's name and its fields.
void parseEventBody(std::string_view text, Event &event);

} // namespace corelane::ftrace
