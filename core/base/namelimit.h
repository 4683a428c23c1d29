#pragma once

#include <string_view>

namespace corelane {

/// For a name that a file defines once and may then use any number of times, each at the cost of its length.
[[nodiscard]] constexpr std::string_view limitedName(std::string_view name)
{
    constexpr std::size_t longestName = std::size_t(64) << 10;
    return name.substr(0, longestName);
}

} // namespace corelane
