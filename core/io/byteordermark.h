#pragma once

#include <string_view>

namespace corelane {

[[nodiscard]] inline std::string_view withoutByteOrderMark(std::string_view text)
{
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

} // namespace corelane
