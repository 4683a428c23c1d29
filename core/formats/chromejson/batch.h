#pragma once

#include "core/trace/span.h"

#include <optional>
#include <string>
#include <string_view>

namespace corelane::chromejson {

/// The `cat` of an asynchronous begin that stands for a slice which does not nest, and has its `dur`.
inline constexpr std::string_view overlapCategory = "corelane.overlap";

/// Some bytes of a batch's `strings`.
struct Text {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
};

/// A pid or tid: a number unless it has a name.
struct Id {
    std::int64_t number = 0;
    Text name;
};

/// A member of `args` that may be a counter's value.
struct Argument {
    Text key;
    Text value;
};

struct JsonEvent {
    std::optional<Time> time;
    std::optional<Time> duration;
    Id pid;
    Id tid;
    Text name;
    Text id;
    /// `args.name`
    std::optional<Text> givenName;
    /// Its `Batch::arguments` end here, and begin where those of the event before it end.
    std::uint32_t argumentsEnd = 0;
    char phase = 0;
    bool overlaps = false;
    /// Its pid or tid is there, but is neither a whole number nor a string.
    bool hasOddId = false;
    bool hasOddDuration = false;
};

/// The events in a stretch of the array, apart from the text that they came from.
struct Batch {
    enum class Stop : std::uint8_t {
        /// At the first element past the stretch, or at the end of the text.
        Between,
        /// After the `]`.
        Closed,
        /// At an element that more text may complete.
        Incomplete,
        Invalid,
        TooDeep,
    };

    std::vector<JsonEvent> events;
    std::vector<Argument> arguments;
    /// Valid UTF-8.
    std::string strings;
    /// Offsets in the text.
    std::size_t begin = 0;
    std::size_t end = 0;
    Stop stop = Stop::Between;

    [[nodiscard]] std::string_view operator[](Text text) const { return {strings.data() + text.offset, text.size}; }

    /// Replaces the content with the elements that start in [from, until). A NUL follows `text`, which reaches to the
    /// end of the file if `isAll`.
    void parse(std::string_view text, std::size_t from, std::size_t until, bool isAll);
};

} // namespace corelane::chromejson
