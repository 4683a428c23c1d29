#pragma once

#include "core/base/limits.h"
#include "core/io/textscanner.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace corelane {

/// A JSON number times 10 to the `scale`, rounded from its digits: a double would lose the nanoseconds of a time since
/// 1970. Unset if the text is no number, or the result is past `limits::time`.
[[nodiscard]] std::optional<std::int64_t> scaledDecimal(std::string_view text, int scale);

/// `scaledDecimal` with a scale of 3, and quicker for the usual time: a few digits, with no sign or need to round.
[[gnu::always_inline]] inline void readNanoseconds(std::string_view microseconds, std::optional<std::int64_t> &result)
{
    constexpr std::array<std::int64_t, 4> powers{1000, 100, 10, 1};
    TextScanner scanner(microseconds);
    std::int64_t whole = 0;
    std::int64_t fraction = 0;
    if (scanner.digits(whole) && whole < limits::time / 1000) {
        const std::size_t decimals = scanner.rest().empty() ? 0 : scanner.rest().size() - 1;
        if (decimals < powers.size() && (!scanner.skip(".") || scanner.digits(fraction)) && scanner.rest().empty()) {
            result = whole * 1000 + fraction * powers[decimals];
            return;
        }
    }
    result = scaledDecimal(microseconds, 3);
}

} // namespace corelane
