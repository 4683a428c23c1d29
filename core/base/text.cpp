#include "core/base/text.h"

#include <QString>
#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace corelane {
namespace {

bool isPlainAscii(std::string_view bytes)
{
    return std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

QString printableText(std::string_view bytes)
{
    constexpr char16_t controlPictures = 0x2400;
    QString text = QString::fromUtf8(bytes.data(), qsizetype(bytes.size()));
    for (QChar &letter : text) {
        const char16_t code = letter.unicode();
        const bool reordersOrBreaks = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
        if (code < ' ')
            letter = QChar(controlPictures + code);
        else if (letter.category() == QChar::Other_Control || reordersOrBreaks || letter.isNonCharacter())
            letter = QChar::ReplacementCharacter;
    }
    return text;
}

std::string shellWord(const std::string &word)
{
    constexpr std::string_view bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (!word.empty() && word.find_first_not_of(bare) == std::string::npos)
        return word;
    const bool needsEscapes = printable(word) != word;
    std::string quoted = needsEscapes ? "$'" : "'";
    for (const char byte : word) {
        if (needsEscapes && (byte < ' ' || byte > '~' || byte == '\'' || byte == '\\'))
            quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
        else if (byte == '\'')
            quoted += "'\\''";
        else
            quoted += byte;
    }
    return quoted + "'";
}

std::string scaledQuantity(std::int64_t amount, double step, std::span<const std::string_view> units)
{
    auto value = double(amount);
    std::size_t unit = 0;
    for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit)
        value /= step;
    const int decimals = unit == 0 ? 0 : int(std::abs(value) < 99.95) + int(std::abs(value) < 9.995);
    return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

} // namespace

std::string validUtf8(std::string_view bytes)
{
    return QString::fromUtf8(bytes.data(), qsizetype(bytes.size())).toStdString();
}

std::string printable(std::string_view bytes)
{
    return isPlainAscii(bytes) ? std::string(bytes) : printableText(bytes).toStdString();
}

std::string htmlEscaped(std::string_view bytes)
{
    return printableText(bytes).toHtmlEscaped().replace(u'\'', QStringLiteral("&#39;")).toStdString();
}

std::string jsonEscaped(std::string_view bytes)
{
    const std::string text = validUtf8(bytes);
    rapidjson::StringBuffer quoted;
    rapidjson::Writer<rapidjson::StringBuffer>(quoted).String(text.data(), rapidjson::SizeType(text.size()));
    return {quoted.GetString() + 1, quoted.GetSize() - 2};
}

std::string shellCommand(const std::vector<std::string> &words)
{
    std::string line;
    for (const std::string &word : words)
        line += (line.empty() ? "" : " ") + shellWord(word);
    return line;
}

std::string formatCount(std::int64_t count)
{
    const std::uint64_t magnitude = count < 0 ? 0 - std::uint64_t(count) : std::uint64_t(count);
    return fmt::format("{}{}", count < 0 ? "-" : "", fmt::group_digits(magnitude));
}

std::string formatCount(std::int64_t count, std::string_view noun)
{
    const std::string_view plural = noun.ends_with("s") || noun.ends_with("ch") ? "es" : "s";
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : plural);
}

std::string formatNanoseconds(std::int64_t nanoseconds)
{
    constexpr std::array<std::string_view, 4> units{"ns", "µs", "ms", "s"};
    return scaledQuantity(nanoseconds, 1000, units);
}

std::string formatInstant(std::int64_t nanoseconds)
{
    if (std::abs(nanoseconds / 1000) < 1000)
        return formatNanoseconds(nanoseconds);
    const std::int64_t microseconds = std::abs(nanoseconds / 1000) + int(std::abs(nanoseconds % 1000) >= 500);
    return fmt::format("{}{}.{:03} ms", nanoseconds < 0 ? "-" : "", formatCount(microseconds / 1000),
                       microseconds % 1000);
}

std::string formatBytes(std::int64_t bytes)
{
    constexpr std::array<std::string_view, 5> units{"B", "KiB", "MiB", "GiB", "TiB"};
    return scaledQuantity(bytes, 1024, units);
}

std::string formatShare(double share)
{
    if (share < 0)
        return '-' + formatShare(-share);
    const double percent = share * 100;
    if (percent > 0 && percent < 0.05)
        return "<0.1%";
    if (percent < 100 && percent >= 99.95)
        return ">99.9%";
    const bool nearAnEnd = (percent != 0 && percent < 9.95) || (percent >= 99.5 && percent < 100);
    return fmt::format("{:.{}f}%", percent, nearAnEnd ? 1 : 0);
}

} // namespace corelane
