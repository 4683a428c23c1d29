#include "core/formats/folded/reader.h"

#include "core/base/damagelog.h"
#include "core/base/limits.h"
#include "core/import/format.h"
#include "core/io/decompress.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"
#include "core/symbols/profilebuilder.h"

#include <cmath>
#include <optional>

// A line is a stack, from the root to the leaf, and its value: "main;load file;parse 12".
namespace corelane::folded {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view lineForm = "A folded stack ends in a space and a number.";
constexpr Damage badLine{"a line was skipped", lineForm, "malformed_line"};

struct FoldedLine {
    std::string_view stack;
    /// The digits of its value, before and after the point.
    std::string_view whole;
    std::string_view fraction;
};

/// Moves past the next line that is not blank, and returns it without the blanks after it. Empty at the end.
std::string_view takeFilledLine(std::string_view &text)
{
    while (!text.empty()) {
        text = withoutByteOrderMark(text);
        const std::string_view line = takeLine(text);
        if (const std::size_t last = line.find_last_not_of(blanks); last != std::string_view::npos)
            return line.substr(0, last + 1);
    }
    return {};
}

/// The same, past comments too.
std::string_view takeStackLine(std::string_view &text)
{
    std::string_view line = takeFilledLine(text);
    while (!line.empty() && line[line.find_first_not_of(blanks)] == '#')
        line = takeFilledLine(text);
    return line;
}

std::optional<FoldedLine> parseLine(std::string_view line)
{
    const std::size_t space = line.find_last_of(" \t");
    if (space == std::string_view::npos)
        return std::nullopt;
    TextScanner number(line.substr(space + 1));
    FoldedLine parsed{line.substr(0, space), number.digitText()};
    if (number.skip("."))
        parsed.fraction = number.digitText();
    if (!number.rest().empty() || !TextScanner::whole<std::int64_t>(parsed.whole))
        return std::nullopt;
    parsed.stack = parsed.stack.substr(0, parsed.stack.find_last_not_of(blanks) + 1);
    parsed.stack.remove_prefix(std::min(parsed.stack.find_first_not_of(blanks), parsed.stack.size()));
    parsed.fraction = parsed.fraction.substr(0, parsed.fraction.find_last_not_of('0') + 1);
    return parsed;
}

/// What must be known of all lines before the first can be read.
struct Layout {
    std::int64_t stacks = 0;
    std::int64_t others = 0;
    /// As in a differential file, whose second number counts.
    bool hasTwoNumbers = true;
    /// Values are counted in units of 10 to the minus this, so that fractions keep their weight.
    std::size_t decimals = 0;

    Layout(std::string_view text, const Job &job)
    {
        constexpr std::size_t mostDecimals = 6;
        const bool isCut = !text.ends_with('\n');
        for (std::string_view line = takeStackLine(text); !line.empty(); line = takeStackLine(text)) {
            job.checkStop();
            const std::optional<FoldedLine> parsed = parseLine(line);
            // A line that may be cut short says nothing of the others.
            const bool isWhole = !isCut || !text.empty() || stacks == 0;
            others += std::int64_t(!parsed && isWhole);
            if (!parsed)
                continue;
            ++stacks;
            hasTwoNumbers = hasTwoNumbers && (!isWhole || parseLine(parsed->stack) || isNumber(parsed->stack));
            decimals = std::max(decimals, std::min((parsed->fraction.size() + 2) / 3 * 3, mostDecimals));
        }
    }

    [[nodiscard]] static bool isNumber(std::string_view text)
    {
        return !text.empty() && std::ranges::all_of(text, isDigit);
    }

    [[nodiscard]] std::optional<FoldedLine> read(std::string_view line) const
    {
        std::optional<FoldedLine> parsed = parseLine(line);
        if (!parsed || !hasTwoNumbers)
            return parsed;
        const std::optional<FoldedLine> first = parseLine(parsed->stack);
        if (!first && !isNumber(parsed->stack))
            return std::nullopt;
        parsed->stack = first ? first->stack : "";
        return parsed;
    }

    [[nodiscard]] std::int64_t valueOf(const FoldedLine &line) const
    {
        std::string digits(line.whole);
        digits.append(line.fraction).resize(line.whole.size() + decimals, '0');
        const std::optional<std::int64_t> value = TextScanner::whole<std::int64_t>(digits);
        if (!value)
            throw Error("a value is more than 63 bits can hold");
        return *value
            + std::int64_t(line.fraction.size() > decimals && line.fraction[decimals] >= '5' && *value < INT64_MAX);
    }
};

bool isFolded(const Probe &probe)
{
    const std::string_view head = probe.head;
    std::string_view rest = head;
    const std::string_view first = takeStackLine(rest);
    if (std::ranges::any_of(first, [](unsigned char letter) { return letter < ' ' && letter != '\t'; }))
        return false;
    if (head.size() == Probe::headBytes && rest.empty())
        return first.find(';') != std::string_view::npos;
    const Layout layout(head, {});
    return layout.stacks > layout.others;
}

void addStack(std::string_view stack, std::int64_t value, ProfileBuilder &builder)
{
    if (stack.empty())
        stack = unknownName;
    std::vector<std::uint32_t> locations;
    Location location;
    // One frame past the limit is enough for the builder to refuse.
    for (std::size_t start = 0, end = 0; start <= stack.size() && locations.size() <= limits::depth; start = end + 1) {
        end = std::min(stack.find(';', start), stack.size());
        location.frames = {builder.frame(stack.substr(start, end - start))};
        locations.push_back(builder.location(location));
    }
    std::ranges::reverse(locations);
    builder.add({.value = value, .stack = builder.stack(locations)});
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
    if (!rest.empty() && !rest.ends_with('\n'))
        trace.warnings.push_back(fileMessage(file, rest.rfind('\n') + 1,
                                             "the last line has no line end, so the file may be truncated",
                                             "If it is, stacks are missing and the last value may have lost digits."));
    const Layout layout(rest, job);
    if (layout.stacks == 0 || layout.stacks < layout.others)
        throw FileError(file, {}, "most of its lines are no folded stacks", lineForm);
    ProfileBuilder builder({.hasAddresses = false});
    if (layout.decimals > 0) {
        builder.profile().unit = layout.decimals == 3 ? "thousandths" : "millionths";
        builder.profile().warnings = {"The values have fractions, so they are counted in " + builder.profile().unit
                                      + '.'};
    }
    std::int64_t records = 0;
    std::int64_t total = 0;
    DamageLog damage;
    for (std::string_view text = takeStackLine(rest); !text.empty(); text = takeStackLine(rest)) {
        job.checkStop();
        const auto offset = std::size_t(text.data() - content.bytes.data());
        checkLineLength(text.size(), file, offset);
        const std::optional<FoldedLine> line = layout.read(text);
        if (!line) {
            damage.note(badLine, file, offset);
            continue;
        }
        try {
            const std::int64_t value = layout.valueOf(*line);
            addStack(line->stack, value, builder);
            total += value;
        } catch (const Error &error) {
            throw FileError(file, offset, error.what());
        }
        if (++records % 4096 == 0)
            job.report("Reading stacks", offset, content.bytes.size());
    }
    if (layout.decimals > 0)
        total = std::llround(double(total) / std::pow(10.0, double(layout.decimals)));
    damage.appendTo(trace.warnings);
    trace.profiles = {std::make_shared<const Profile>(builder.finish())};
    trace.counts = {{"records", records}, {"stacks", std::ssize(trace.defaultProfile()->stacks)}, {"total", total}};
    return trace;
}

// Much other text has lines that end in a number, so the other text formats go first.
const Registered<Format> foldedFormat({"folded", Signature::Guess, isFolded, readFolded});

} // namespace

bool startsWithStack(std::string_view text)
{
    return parseLine(takeFilledLine(text)).has_value();
}

} // namespace corelane::folded
