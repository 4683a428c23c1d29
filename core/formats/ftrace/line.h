#pragma once

#include "core/formats/ftrace/event.h"

namespace corelane::ftrace {

/// Fills a new `event` from a line of text without its line end. False if it is neither an event nor a gap.
[[nodiscard]] bool parseLine(std::string_view text, Event &event);

} // namespace corelane::ftrace
