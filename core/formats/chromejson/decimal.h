#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace corelane::chromejson {

/// A JSON number times 10 to the `scale`, rounded from its digits: a double would lose the nanoseconds of a time since
/// 1970. Unset if the text is no number, or the result is past `limits::time`.
[[nodiscard]] std::optional<std::int64_t> scaledDecimal(std::string_view text, int scale);

} // namespace corelane::chromejson
