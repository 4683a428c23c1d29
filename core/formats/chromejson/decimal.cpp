#include "core/formats/chromejson/decimal.h"

#include "core/base/limits.h"

#include <algorithm>
#include <charconv>

namespace corelane::chromejson {
namespace {

std::string_view takeDigits(std::string_view &text)
{
    std::size_t count = 0;
    while (count < text.size() && text[count] >= '0' && text[count] <= '9')
        ++count;
    const std::string_view digits(text.data(), count);
    text.remove_prefix(count);
    return digits;
}

bool takeCharacter(std::string_view &text, char expected)
{
    const bool isThere = text.starts_with(expected);
    text.remove_prefix(std::size_t(isThere));
    return isThere;
}

} // namespace

std::optional<std::int64_t> scaledDecimal(std::string_view text, int scale)
{
    const bool isNegative = takeCharacter(text, '-');
    const std::string_view whole = takeDigits(text);
    const std::string_view fraction = takeCharacter(text, '.') ? takeDigits(text) : std::string_view();
    std::int16_t exponent = 0;
    if (takeCharacter(text, 'e') || takeCharacter(text, 'E')) {
        takeCharacter(text, '+');
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
        if (error != std::errc())
            return std::nullopt;
        text.remove_prefix(std::size_t(end - text.data()));
    }
    const std::int64_t digits = std::ssize(whole) + std::ssize(fraction);
    if (!text.empty() || digits == 0)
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
