#pragma once

#include <string>
#include <string_view>

// Producers that print their JSON by hand write raw control characters, single backslashes, inner quotes and `nan`.
namespace corelane::chromejson {

struct Mending {
    /// What was most likely meant, or nothing if there is no telling.
    std::string json;
    /// How much of the text that is.
    std::size_t length = 0;
    /// The text ended first.
    bool isCut = false;
};

/// `text` starts with an element that does not parse.
[[nodiscard]] Mending mendElement(std::string_view text);
/// The first place from `from` at which an object with a `ph` starts, or a line with the array's `]`. Else `npos`.
[[nodiscard]] std::size_t findNextEvent(std::string_view text, std::size_t from);

} // namespace corelane::chromejson
