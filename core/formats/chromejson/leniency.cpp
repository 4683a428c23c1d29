#include "core/formats/chromejson/leniency.h"

#include <algorithm>

namespace corelane::chromejson {
namespace {

constexpr std::size_t escapeBytes = 6;

enum class Half { None, High, Low };

Half surrogateStarting(std::string_view text)
{
    if (text.size() < escapeBytes || !text.starts_with("\\u"))
        return Half::None;
    unsigned unit = 0;
    std::from_chars(text.data() + 2, text.data() + escapeBytes, unit, 16);
    if (unit < 0xd800 || unit > 0xdfff)
        return Half::None;
    return unit < 0xdc00 ? Half::High : Half::Low;
}

} // namespace

std::size_t mendSurrogates(std::span<char> text, bool isAll)
{
    const std::string_view view(text.data(), text.size());
    for (std::size_t at = view.find('\\'); at != std::string_view::npos; at = view.find('\\', at + 2)) {
        if (!isAll && view.size() - at < 2 * escapeBytes)
            return at;
        const Half half = surrogateStarting(view.substr(at));
        if (half == Half::High && surrogateStarting(view.substr(at + escapeBytes)) == Half::Low)
            at += escapeBytes;
        else if (half != Half::None)
            std::ranges::copy(std::string_view("fffd"), &text[at + 2]);
    }
    return text.size();
}

} // namespace corelane::chromejson
