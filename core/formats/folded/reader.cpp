#include "core/formats/folded/reader.h"

#include "core/base/damagelog.h"
#include "core/base/limits.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"
#include "core/symbols/profilebuilder.h"

#include <optional>

// A line is a stack, from the root to the leaf, and its value: "main;load file;parse 12".
namespace corelane::folded {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr Damage badLine{"a line was skipped", "A folded stack ends in a space and a whole number."};

struct FoldedLine {
    std::string_view stack;
    std::int64_t value = 0;
};

/// Moves past the next line that is not blank, and returns it without the blanks around it. Empty at the end.
std::string_view takeFilledLine(std::string_view &text)
{
    text = withoutByteOrderMark(text);
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    const std::string_view line = takeLine(text);
    return line.substr(0, line.find_last_not_of(blanks) + 1);
}

std::optional<FoldedLine> parseLine(std::string_view line)
{
    const std::size_t space = line.rfind(' ');
    if (space == std::string_view::npos)
        return std::nullopt;
    const auto value = TextScanner::whole<std::int64_t>(line.substr(space + 1));
    return value && *value >= 0 ? std::optional(FoldedLine{line.substr(0, space), *value}) : std::nullopt;
}

bool isFolded(const Probe &probe)
{
    std::string_view rest = probe.head;
    const std::string_view line = takeFilledLine(rest);
    if (std::ranges::any_of(line, [](unsigned char letter) { return letter < ' ' && letter != '\t'; }))
        return false;
    const bool outrunsHead = rest.empty() && probe.head.size() == Probe::headBytes;
    return parseLine(line) || (outrunsHead && line.find(';') != std::string_view::npos);
}

void addLine(const FoldedLine &line, ProfileBuilder &builder)
{
    std::vector<std::uint32_t> locations;
    Location location;
    // One frame past the limit is enough for the builder to refuse.
    for (std::size_t start = 0, end = 0; start <= line.stack.size() && locations.size() <= limits::depth;
         start = end + 1) {
        end = std::min(line.stack.find(';', start), line.stack.size());
        location.frames = {builder.frame(line.stack.substr(start, end - start))};
        locations.push_back(builder.location(location));
    }
    std::ranges::reverse(locations);
    builder.add({.value = line.value, .stack = builder.stack(locations)});
}

Trace readFolded(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    const std::filesystem::path &file = paths.front();
    const WholeStream content = readWhole(*openDecompressed(file), file);
    Trace trace;
    std::string_view rest = content.bytes;
    if (!content.damage.empty()) {
        // The last line may have lost digits of its value.
        rest = rest.substr(0, rest.rfind('\n') + 1);
        trace.warnings.push_back(fileMessage(file, rest.size(), content.damage, "The lines before that are shown."));
    }
    ProfileBuilder builder({.hasAddresses = false});
    std::int64_t records = 0;
    std::int64_t total = 0;
    DamageLog damage;
    for (std::string_view text = takeFilledLine(rest); !text.empty(); text = takeFilledLine(rest)) {
        job.checkStop();
        const auto offset = std::size_t(text.data() - content.bytes.data());
        checkLineLength(text.size(), file, offset);
        const std::optional<FoldedLine> line = parseLine(text);
        if (!line) {
            damage.note(badLine, file, offset);
            continue;
        }
        try {
            addLine(*line, builder);
        } catch (const Error &error) {
            throw FileError(file, offset, error.what());
        }
        total += line->value;
        if (++records % 4096 == 0)
            job.report("Reading stacks", offset, content.bytes.size());
    }
    if (records == 0)
        throw FileError(file, {}, "no whole line is a folded stack", "Each must end in a space and a whole number.");
    damage.appendTo(trace.warnings);
    trace.profiles = {std::make_shared<const Profile>(builder.finish())};
    trace.counts = {{"records", records}, {"stacks", std::ssize(trace.defaultProfile()->stacks)}, {"total", total}};
    return trace;
}

// Much other text has a first line that ends in a number, so the other text formats go first.
const Registered<Format> foldedFormat({"folded", Signature::Guess, isFolded, readFolded});

} // namespace

bool startsWithStack(std::string_view text)
{
    return parseLine(takeFilledLine(text)).has_value();
}

} // namespace corelane::folded
