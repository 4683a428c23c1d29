#include "core/formats/chromejson/decimal.h"

#include "core/base/limits.h"
#include "core/io/textscanner.h"

#include <algorithm>
#include <array>

namespace corelane::chromejson {

namespace {

/// For the usual number: a few digits, with no sign, exponent or need to round.
std::optional<std::int64_t> scaledPlainDecimal(std::string_view text, int scale)
{
    constexpr std::array<std::int64_t, 4> powers{1, 10, 100, 1000};
    TextScanner scanner(text);
    std::int64_t whole = 0;
    std::int64_t fraction = 0;
    if (std::size_t(scale) >= powers.size() || !scanner.digits(whole) || whole >= limits::time / powers.back())
        return std::nullopt;
    const std::size_t decimals = scanner.rest().empty() ? 0 : scanner.rest().size() - 1;
    if (decimals > std::size_t(scale) || (scanner.skip(".") && !scanner.digits(fraction)) || !scanner.rest().empty())
        return std::nullopt;
    return whole * powers[std::size_t(scale)] + fraction * powers[std::size_t(scale) - decimals];
}

} // namespace

std::optional<std::int64_t> scaledDecimal(std::string_view text, int scale)
{
    if (const std::optional<std::int64_t> plain = scaledPlainDecimal(text, scale))
        return plain;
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

} // namespace corelane::chromejson
