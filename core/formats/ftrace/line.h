#pragma once

#include "core/import/kernelevent.h"

namespace corelane::ftrace {

/// Fills a new `event` from a line of text without its line end. False if it is neither an event nor a gap.
[[nodiscard]] bool parseLine(std::string_view text, KernelEvent &event);

} // namespace corelane::ftrace
