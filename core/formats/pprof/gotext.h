#pragma once

#include <string_view>

namespace corelane::pprof {

/// Whether a file that begins so is a profile that Go's runtime printed for people to read.
[[nodiscard]] bool isGoText(std::string_view head);

} // namespace corelane::pprof
