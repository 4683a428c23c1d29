#include "core/formats/otf/definitions.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/namelimit.h"
#include "core/base/text.h"
#include "core/formats/otf/textfile.h"
#include "core/io/textscanner.h"

#include <bit>

namespace corelane::otf {
namespace {

/// The id of a definition, and those of its further fields that matter.
struct Defined {
    std::uint64_t id = 0;
    std::optional<std::string_view> name;
    std::string_view unit;
    std::uint64_t parent = 0;
    std::uint64_t group = 0;
    std::uint64_t properties = 0;
};

std::optional<Defined> readDefined(Fields &fields)
{
    Defined defined;
    if (!fields.number(defined.id))
        return std::nullopt;
    // Past the name, a field of an unknown shape ends the record without spoiling it.
    for (std::string_view key = fields.keyword(); !key.empty(); key = fields.keyword()) {
        std::string_view text;
        std::uint64_t number = 0;
        if (fields.peek() == '"' ? !fields.string(text) : !fields.number(number))
            return defined.name ? std::optional(defined) : std::nullopt;
        if (key == "NM" || key == "NAME")
            defined.name = text;
        else if (key == "U" || key == "UNIT")
            defined.unit = text;
        else if (key == "PT" || key == "PARENT")
            defined.parent = number;
        else if (key == "G" || key == "GROUP")
            defined.group = number;
        else if (key == "P" || key == "PROPERTIES")
            defined.properties = number;
    }
    return defined.name || fields.atLineEnd() ? std::optional(defined) : std::nullopt;
}

/// `ppaml thread PROCESS PID TID` or `ppaml clock ID TIME VALUE`, in decimal and in nanoseconds.
void readComment(std::string_view comment, Definitions &definitions)
{
    TextScanner scanner(comment);
    const bool isThread = scanner.skip("ppaml thread");
    if (!isThread && !scanner.skip("ppaml clock"))
        return;
    std::array<std::int64_t, 3> numbers{};
    for (std::int64_t &number : numbers) {
        if (!scanner.skip(" ") || !scanner.number(number) || number < 0 || number > limits::time)
            return;
    }
    if (isThread)
        definitions.systemIds[std::uint64_t(numbers[0])] = {numbers[1], numbers[2]};
    else
        definitions.clocks.push_back({SystemClock(numbers[0]), numbers[1], numbers[2]});
}

bool readDefinition(Fields &fields, Definitions &definitions)
{
    if (fields.peek() == '#')
        return true;
    const std::string_view keyword = fields.keyword();
    if (std::string_view comment; (keyword == "DCMT" || keyword == "DEFCOMMENT") && fields.string(comment))
        readComment(comment, definitions);
    if (std::uint64_t id = 0; (keyword == "DUI" || keyword == "DEFUNIQUEID") && fields.number(id))
        definitions.uniqueId = id;
    if (const bool isKey = keyword == "DK" || keyword == "DEFKEYVALUE";
        isKey || keyword == "DFG" || keyword == "DEFFUNCTIONGROUP") {
        if (const std::optional<Defined> defined = readDefined(fields))
            (isKey ? definitions.keys : definitions.groups)[defined->id] =
                validUtf8(limitedName(defined->name.value_or("")));
        return true;
    }
    const bool isResolution = keyword == "DTR" || keyword == "DEFTIMERRESOLUTION";
    const bool isProcess = keyword == "DP" || keyword == "DEFPROCESS";
    const bool isFunction = keyword == "DF" || keyword == "DEFFUNCTION";
    const bool isCounter = keyword == "DCNT" || keyword == "DEFCOUNTER";
    if (!isResolution && !isProcess && !isFunction && !isCounter)
        return !keyword.empty();
    const std::optional<Defined> defined = readDefined(fields);
    if (!defined || ((isFunction || isCounter) && !defined->name))
        return false;

    std::string name = validUtf8(defined->name.value_or(""));
    if (isResolution) {
        definitions.ticksPerSecond = defined->id != 0 ? defined->id : Definitions().ticksPerSecond;
    } else if (isProcess) {
        definitions.processes[defined->id] = {std::move(name), defined->parent};
    } else if (isFunction) {
        definitions.functions[defined->id] = std::move(name);
        definitions.groupOfFunction[defined->id] = defined->group;
    } else {
        definitions.counters[defined->id] = {std::move(name), std::string(defined->unit),
                                             (defined->properties & 3) == 0};
        definitions.counterProperties[defined->id] = defined->properties;
    }
    return true;
}

} // namespace

void Definitions::read(const std::filesystem::path &file, DamageLog &damage, const Job &job)
{
    readRecords(file, damage, job, [&](Fields &fields) {
        checkThreadCount(processes.size(), file);
        return readDefinition(fields, *this);
    });
}

double Definitions::counterValue(std::uint64_t counter, std::uint64_t bits) const
{
    enum ValueType : std::uint64_t { Signed8 = 1, Signed4 = 3, Signed2 = 5, Float = 8, Double = 9 };
    const auto properties = counterProperties.find(counter);
    switch (properties == counterProperties.end() ? 0 : properties->second >> 5 & 15) {
    case Signed8:
        return double(std::int64_t(bits));
    case Signed4:
        return std::int32_t(bits);
    case Signed2:
        return std::int16_t(bits);
    case Float:
        return std::bit_cast<float>(std::uint32_t(bits));
    case Double:
        return std::bit_cast<double>(bits);
    default:
        return double(bits);
    }
}

void checkThreadCount(std::size_t count, const std::filesystem::path &file)
{
    if (count > limits::threads)
        throw FileError(file, {}, "the trace has more than " + formatCount(limits::threads) + " threads",
                        "Record fewer of them.");
}

} // namespace corelane::otf
