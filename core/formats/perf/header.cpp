#include "core/formats/perf/header.h"

#include "core/base/limits.h"

#include <map>

namespace corelane::perf {
namespace {

constexpr std::size_t pipeHeaderBytes = 16;
constexpr std::size_t sectionBytes = 16;

void readAttrs(Cursor entries, std::uint64_t entryBytes, std::endian order, StreamWindow &window, Events &events)
{
    if (entryBytes <= sectionBytes || entries.left() == 0)
        throw Overrun();
    std::map<std::uint64_t, std::pair<Section, std::size_t>> idsByOffset;
    while (entries.left() > 0) {
        Cursor attr = entries.take(entryBytes - sectionBytes);
        events.add(attr, order);
        if (const Section ids = readSection(entries); ids.size > 0)
            idsByOffset.try_emplace(ids.offset, ids, events.size() - 1);
    }
    // Front to back and no byte twice, whatever a damaged file claims.
    std::uint64_t readUpTo = 0;
    for (const auto &[offset, listed] : idsByOffset) {
        if (offset < readUpTo)
            continue;
        readUpTo = listed.first.end();
        events.addIds(listed.second, Cursor(contentOf(listed.first, window), order));
    }
}

} // namespace

std::optional<std::endian> byteOrderOf(std::string_view head)
{
    if (head.starts_with("PERFILE2"))
        return std::endian::little;
    return head.starts_with("2ELIFREP") ? std::optional(std::endian::big) : std::nullopt;
}

Header readHeader(StreamWindow &window, Events &events)
{
    constexpr std::size_t fileHeaderBytes = 104;
    const std::string bytes(window.peek(fileHeaderBytes));
    Header header{.order = byteOrderOf(bytes).value_or(std::endian::little)};
    Cursor fields(bytes, header.order);
    fields.skip(8);
    const auto size = fields.read<std::uint64_t>();
    header.isPipe = size == pipeHeaderBytes;
    if (header.isPipe) {
        header.data.offset = pipeHeaderBytes;
        return header;
    }
    const auto entryBytes = fields.read<std::uint64_t>();
    const Section attrs = readSection(fields);
    header.data = readSection(fields);
    if (size < fileHeaderBytes || header.data.offset < size)
        throw Overrun();
    fields.skip(sectionBytes);
    // The bits are an array of `long`. Every perf records the host name, which shows if those had 32 bits.
    constexpr std::uint64_t hostName = 1U << 3;
    const auto bits = fields.read<std::uint64_t>();
    const bool isInHalves =
        header.order == std::endian::big && (bits & hostName) == 0 && ((bits >> 32) & hostName) != 0;
    header.features = isInHalves ? std::rotl(bits, 32) : bits;
    readAttrs(Cursor(contentOf(attrs, window), header.order), entryBytes, header.order, window, events);
    return header;
}

Section readSection(Cursor &cursor)
{
    return {cursor.read<std::uint64_t>(), cursor.read<std::uint64_t>()};
}

std::string contentOf(Section section, StreamWindow &window)
{
    if (section.size > limits::recordBytes)
        throw Overrun();
    window.seek(section.offset);
    return std::string(Cursor(window.peek(section.size)).bytes(section.size));
}

} // namespace corelane::perf
