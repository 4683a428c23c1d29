#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace corelane {

/// The arguments of all slices. Each set is the members of a JSON object, without its braces: `"size":4,"at":[1,2]`.
/// That keeps their nesting, takes no more room than the input did, and costs nothing until somebody looks.
struct ArgumentSets {
    struct Place {
        std::uint32_t block = 0;
        std::uint32_t offset = 0;
        std::uint32_t size = 0;

        bool operator==(const Place &) const = default;
    };

    /// Many blocks rather than one, which would be copied whenever it grew.
    std::vector<std::string> blocks{std::string()};
    /// The first set is empty and stands for none.
    std::vector<Place> places{Place()};

    /// Returns the index of the new set, or 0 if `members` is empty.
    std::uint32_t add(std::string_view members);

    [[nodiscard]] std::string_view operator[](std::uint32_t set) const
    {
        return std::string_view(blocks[places[set].block]).substr(places[set].offset, places[set].size);
    }

    bool operator==(const ArgumentSets &) const = default;
};

using ArgumentValue = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

struct SliceArgument {
    /// The path to a nested value: "data.sizes[2]".
    std::string key;
    ArgumentValue value;

    bool operator==(const SliceArgument &) const = default;
};

/// One for each plain value of a set, in order. An integer past 63 bits, such as an address, is the text of its digits.
[[nodiscard]] std::vector<SliceArgument> flattenArguments(std::string_view members);
/// "null", "true", the number, or the text without quotes.
[[nodiscard]] std::string textOf(const ArgumentValue &value);

} // namespace corelane
