#pragma once

#include "core/import/kernelevent.h"

namespace corelane::ftrace {

/// Reads what follows the time in a line: the event's name and its fields. Those of an `Other` stay as printed.
void parseEventBody(std::string_view text, KernelEvent &event);

} // namespace corelane::ftrace
