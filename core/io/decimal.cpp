#include "core/io/decimal.h"

#include "core/base/limits.h"
#include "core/io/textscanner.h"

#include <algorithm>

namespace corelane {

std::optional<std::int64_t> scaledDecimal(std::string_view text, int scale)
{
    TextScanner scanner(text);
    const bool isNegative = scanner.skip("-");
    const std::string_view whole = scanner.digitText();
    const std::string_view fraction = scanner.skip(".") ? scanner.digitText() : std::string_view();
    std::int16_t exponent = 0;
    if (scanner.skip("e") || scanner.skip("E")) {
        scanner.skip("+");
        if (!scanner.number(exponent))
            return std::nullopt;
    }
    const std::int64_t digits = std::ssize(whole) + std::ssize(fraction);
    if (!scanner.rest().empty() || digits == 0)
        return std::nullopt;

    const auto digitAt = [&](std::int64_t place) {
        if (place < 0 || place >= digits)
            return 0;
        const auto index = std::size_t(place);
        return (index < whole.size() ? whole[index] : fraction[index - whole.size()]) - '0';
    };
    // Twenty zeros after the digits overflow anything but 0.
    const std::int64_t kept = std::min(std::ssize(whole) + exponent + scale, digits + 20);
    std::int64_t value = 0;
    for (std::int64_t place = 0; place < kept; ++place) {
        if (value > limits::time / 10)
            return std::nullopt;
        value = value * 10 + digitAt(place);
    }
    value += std::int64_t(digitAt(kept) >= 5);
    if (value > limits::time)
        return std::nullopt;
    return isNegative ? -value : value;
}

} // namespace corelane
