#include "core/formats/load.h"
#include "tests/fuzz/target.h"
#include "tests/support/otf2archive.h"

namespace corelane::fuzz {
namespace {

constexpr std::array otfParts{"t.otf", "t.0.def", "t.1.events", "t.2.events", "t.2.events.z"};
constexpr std::array otf2Parts{"t.otf2", "t.def", "t/7.evt", "t/1007.def", "t/1007.evt"};

/// The first name is the one to open.
void openParts(std::string_view input, std::span<const char *const> names)
{
    const std::vector<std::string_view> parts = splitParts(input, names.size());
    for (std::size_t index = 0; index < names.size(); ++index)
        place(names[index], parts[index]);
    examine(loadTrace({workFolder().path(names.front())}, {}, serialJob()));
}

Seeds otfSeeds()
{
    const std::string master = "1:1\n2:2\n";
    const std::string definitions = "DTR3b9aca00\nDP1NM\"main\"\nDEFPROCESS 2 PARENT 1\nDF1G1NM\"a\"\nDFaG1NM\"b\"X3\n"
                                    "DCNT1G0NM\"ops\"P0U\"#\"\nDCNT2G0NM\"heat\"P121\n";
    const std::string first = "10\n*1\nE1\nCNT1V0\n14\nEaX3\nS2L10T1C0\n18\nL1\nCNT1V8\nCNT2V4000\n20\nL\n";
    const std::string second = "*2\n15\nENTER a SCL 3\nRECEIVE 1 LEN 10 TAG 1 COMM 0\n#\"x\"\n19\nLEAVE 0\n";
    return {joinParts({master, definitions, first, second}),
            joinParts({master, definitions, first, "", zlibCompressed(second)})};
}

Seeds otf2Seeds()
{
    const test::Scratch scratch;
    test::writeOtf2Archive(scratch.path(), 2);
    std::vector<std::string> parts;
    parts.reserve(otf2Parts.size());
    for (const char *name : otf2Parts)
        parts.push_back(test::contentOf(scratch.path(name)));
    return {joinParts(parts)};
}

const Registered<Target> otfTarget({
    .name = "otf",
    .seeds = otfSeeds,
    .run = [](std::string_view input) { openParts(input, otfParts); },
});
const Registered<Target> otf2Target({
    .name = "otf2",
    .seeds = otf2Seeds,
    .run = [](std::string_view input) { openParts(input, otf2Parts); },
});

} // namespace
} // namespace corelane::fuzz
