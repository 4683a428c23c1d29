#pragma once

#include <string_view>

namespace corelane::folded {

/// A frame may have any name, so formats that are tried earlier ask this before they claim a text on slight evidence.
[[nodiscard]] bool startsWithStack(std::string_view text);

} // namespace corelane::folded
