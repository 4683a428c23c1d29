#pragma once

#include "core/formats/perf/events.h"
#include "core/io/streamwindow.h"

#include <bitset>

namespace corelane::perf {

struct Section {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    [[nodiscard]] std::uint64_t end() const { return offset + std::min(size, UINT64_MAX - offset); }
};

struct Header {
    std::endian order = std::endian::little;
    /// Attrs and features come among the records, and `data` has no size.
    bool isPipe = false;
    Section data;
    /// Their sections are listed right after the data, in this order.
    std::bitset<64> features;
};

/// Unset unless `head` starts with the magic.
[[nodiscard]] std::optional<std::endian> byteOrderOf(std::string_view head);

/// Also reads the attrs of the file form into `events`. Throws `Overrun` if either is cut short or makes no sense.
[[nodiscard]] Header readHeader(StreamWindow &window, Events &events);

[[nodiscard]] Section readSection(Cursor &cursor);
/// Throws `Overrun` if it passes the end of the file or `limits::recordBytes`.
[[nodiscard]] std::string contentOf(Section section, StreamWindow &window);

} // namespace corelane::perf
