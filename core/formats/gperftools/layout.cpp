#include "core/formats/gperftools/layout.h"

#include <charconv>

namespace corelane::gperftools {
namespace {

/// Each function moves past what it names, or returns false.
struct LineScanner {
    std::string_view rest;

    bool text(std::string_view expected)
    {
        if (!rest.starts_with(expected))
            return false;
        rest.remove_prefix(expected.size());
        return true;
    }

    bool spaces()
    {
        const std::size_t count = std::min(rest.find_first_not_of(" \t"), rest.size());
        rest.remove_prefix(count);
        return count > 0;
    }

    bool number(std::uint64_t &value, int base = 16)
    {
        const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value, base);
        rest.remove_prefix(std::size_t(end - rest.data()));
        return error == std::errc();
    }
};

} // namespace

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
    LineScanner scan{line};
    const bool isIndented = scan.spaces();
    if (scan.text("build="))
        return {TextLine::Kind::Build, scan.rest};
    TextLine mapping{TextLine::Kind::Code};
    if (!scan.number(mapping.start) || !scan.text("-") || !scan.number(mapping.end))
        return {};
    if (!scan.text(":")) {
        constexpr std::size_t permissionLetters = 4;
        if (isIndented || !scan.spaces() || scan.rest.size() < permissionLetters)
            return {};
        const std::string_view permissions = scan.rest.substr(0, permissionLetters);
        std::uint64_t ignored = 0;
        const bool isWhole = scan.text(permissions) && scan.spaces() && scan.number(mapping.offset) && scan.spaces()
            && scan.number(ignored) && scan.text(":") && scan.number(ignored) && scan.spaces()
            && scan.number(ignored, 10) && (scan.rest.empty() || scan.spaces());
        if (!isWhole)
            return {};
        if (permissions.find('x') == std::string_view::npos)
            mapping.kind = TextLine::Kind::Data;
    }
    scan.spaces();
    mapping.text = scan.rest;
    if (constexpr std::string_view deleted = " (deleted)"; mapping.text.ends_with(deleted))
        mapping.text.remove_suffix(deleted.size());
    return mapping;
}

} // namespace corelane::gperftools
