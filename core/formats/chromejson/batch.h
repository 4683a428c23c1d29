#pragma once

#include "core/trace/span.h"

#include <optional>
#include <string>
#include <string_view>

namespace corelane::chromejson {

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

struct JsonEvent {
    std::optional<Time> time;
    std::optional<Time> duration;
    Id pid;
    Id tid;
    Text name;
    Text category;
    /// The members of `args`, as valid JSON.
    Text arguments;
    /// `id`, or that inside `id2`.
    Text id;
    Text scope;
    Text bindId;
    /// `sf`: a key of `stackFrames`.
    Text stackFrame;
    /// `corelane_slice`, by which Corelane's own files tie a flow to exactly one slice.
    Text sliceId;
    char phase = 0;
    /// `s`
    char instantScope = 't';
    bool isIdLocal = false;
    bool bindsToEnclosing = false;
    bool flowsIn = false;
    bool flowsOut = false;
    /// `corelane_whole`: an asynchronous pair stands for a slice that its begin gives in full, for viewers that cannot
    /// show it otherwise.
    bool isWhole = false;
    /// `corelane_unended`
    bool isUnended = false;
    /// Its pid or tid is there, but is neither a whole number nor a string.
    bool hasOddId = false;
    bool hasOddDuration = false;
};

/// An element that is no valid JSON.
struct Fault {
    /// In the text.
    std::size_t offset = 0;
    bool wasMended = false;
};

/// The events in a stretch of the array, apart from the text that they came from. Workers fill neighbours at once,
/// so no two share a cache line.
struct alignas(128) Batch {
    enum class Stop : std::uint8_t {
        /// At the first element past the stretch, or at the end of the text.
        Between,
        /// After the `]`.
        Closed,
        /// At an element that more text may complete.
        Incomplete,
        /// At a malformed element that no event follows.
        Invalid,
        TooDeep,
    };

    std::vector<JsonEvent> events;
    std::vector<Fault> faults;
    /// Valid UTF-8.
    std::string strings;
    /// Where the text is in the file.
    std::uint64_t fileOffset = 0;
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
