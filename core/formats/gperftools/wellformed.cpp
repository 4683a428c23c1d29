#include "core/formats/gperftools/wellformed.h"

#include "core/formats/gperftools/layout.h"

#include <array>

namespace corelane::gperftools {
namespace {

std::optional<Fault> firstFaultInRecords(SlotReader &slots)
{
    while (!slots.skipTrailer()) {
        const std::size_t start = slots.offset();
        if (slots.slotsLeft() < 2)
            return Fault{start, "the trailer is missing"};
        const std::uint64_t count = slots.next();
        const std::uint64_t depth = slots.next();
        if (depth > slots.slotsLeft())
            return Fault{start, "a record runs past the end of the file"};
        if (count == 0 || depth == 0)
            return Fault{start, count == 0 ? "a record has a count of 0" : "a record has a depth of 0"};
        for (std::uint64_t frame = 0; frame < depth; ++frame) {
            if (slots.next() == 0)
                return Fault{start, "a record has an address of 0"};
        }
    }
    return std::nullopt;
}

std::optional<Fault> firstFaultInText(std::string_view bytes, std::size_t start)
{
    if (start == bytes.size())
        return Fault{start, "no text follows the trailer"};
    for (std::size_t end = 0; start < bytes.size(); start = end + 1) {
        end = bytes.find('\n', start);
        if (end == std::string_view::npos)
            return Fault{start, "the last line has no newline"};
        if (parseTextLine(bytes.substr(start, end - start)).kind == TextLine::Kind::Unknown)
            return Fault{start, "a line is of no known kind"};
    }
    return std::nullopt;
}

} // namespace

std::optional<Fault> firstFault(std::string_view bytes)
{
    if (bytes.empty())
        return Fault{0, "the file is empty"};
    std::optional<SlotReader> slots = SlotReader::of(bytes);
    if (!slots || slots->slotsLeft() < headerSlots)
        return Fault{0, "the header is missing or cut short"};
    const std::array header{slots->next(), slots->next(), slots->next(), slots->next(), slots->next()};
    if (header[2] != 0)
        return Fault{0, "the version is not 0"};
    if (header[4] != 0)
        return Fault{0, "the header does not end in 0"};
    if (std::optional<Fault> fault = firstFaultInRecords(*slots))
        return fault;
    return firstFaultInText(bytes, slots->offset());
}

} // namespace corelane::gperftools
