#pragma once

#include "core/formats/ftrace/line.h"

namespace corelane::ftrace {

/// Reads what follows the time in a line: the event's name and its fields.
void parseEventBody(std::string_view text, Line &line);

} // namespace corelane::ftrace
