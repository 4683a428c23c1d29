#include "core/formats/gperftools/layout.h"

#include "core/io/textscanner.h"

namespace corelane::gperftools {

std::optional<SlotReader> SlotReader::of(std::string_view bytes)
{
    for (const std::size_t width : {8, 4}) {
        for (const std::endian order : {std::endian::little, std::endian::big}) {
            const SlotReader start(Cursor(bytes, order), width);
            if (SlotReader trial = start; trial.slotsLeft() >= 2 && trial.next() == 0 && trial.next() == 3)
                return start;
        }
    }
    return std::nullopt;
}

bool SlotReader::skipTrailer()
{
    SlotReader ahead = *this;
    if (ahead.slotsLeft() < 3 || ahead.next() != 0 || ahead.next() != 1 || ahead.next() != 0)
        return false;
    *this = ahead;
    return true;
}

TextLine parseTextLine(std::string_view line)
{
    constexpr int hex = 16;
    TextScanner scan(line);
    const bool isIndented = scan.skipBlanks();
    if (scan.skip("build="))
        return {TextLine::Kind::Build, scan.rest()};
    TextLine mapping{TextLine::Kind::Code};
    if (!scan.number(mapping.start, hex) || !scan.skip("-") || !scan.number(mapping.end, hex))
        return {};
    if (!scan.skip(":")) {
        constexpr std::size_t permissionLetters = 4;
        if (isIndented || !scan.skipBlanks() || scan.rest().size() < permissionLetters)
            return {};
        const std::string_view permissions = scan.rest().substr(0, permissionLetters);
        std::uint64_t ignored = 0;
        const bool isWhole = scan.skip(permissions) && scan.skipBlanks() && scan.number(mapping.offset, hex)
            && scan.skipBlanks() && scan.number(ignored, hex) && scan.skip(":") && scan.number(ignored, hex)
            && scan.skipBlanks() && scan.number(ignored) && (scan.rest().empty() || scan.skipBlanks());
        if (!isWhole)
            return {};
        if (permissions.find('x') == std::string_view::npos)
            mapping.kind = TextLine::Kind::Data;
    }
    scan.skipBlanks();
    mapping.text = scan.rest();
    if (constexpr std::string_view deleted = " (deleted)"; mapping.text.ends_with(deleted))
        mapping.text.remove_suffix(deleted.size());
    return mapping;
}

} // namespace corelane::gperftools
