#include "core/formats/drmemtrace/modules.h"

#include "core/io/cursor.h"

#include <charconv>
#include <map>

// The first line gives the version and the count, and the second names the columns. Then a segment is its numbers,
// each with a comma after it; `v#1,LENGTH,` and that many raw bytes; a space, the path and a newline.
namespace corelane::drmemtrace {
namespace {

// A byte or two of the file can become an entry of many more.
constexpr std::size_t mostModuleColumns = 64;
constexpr std::size_t mostModuleSegments = 1'000'000;

std::string_view withoutBlanks(std::string_view text)
{
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

/// Moves past the next `separator`, and returns what came before it.
std::string_view takeField(Cursor &cursor, char separator)
{
    const std::string_view field = cursor.bytes(std::min(cursor.rest().find(separator), cursor.left()));
    cursor.skip(std::min<std::size_t>(1, cursor.left()));
    return withoutBlanks(field);
}

std::uint64_t numberIn(std::string_view field, int base)
{
    if (field.starts_with("0x"))
        field.remove_prefix(2);
    std::uint64_t number = 0;
    const auto [end, failure] = std::from_chars(field.data(), field.data() + field.size(), number, base);
    if (failure != std::errc() || end != field.data() + field.size())
        throw Overrun();
    return number;
}

/// Those that hold numbers.
std::vector<std::string_view> readColumns(Cursor &cursor)
{
    constexpr std::string_view heading = "Columns:";
    cursor.skip(cursor.rest().find(heading));
    cursor.skip(heading.size());
    std::vector<std::string_view> columns;
    for (Cursor line(takeField(cursor, '\n')); line.left() > 0;) {
        const std::string_view name = takeField(line, ',');
        if (name != "path" && !name.starts_with('('))
            columns.push_back(name);
        if (columns.size() > mostModuleColumns)
            throw Overrun();
    }
    return columns;
}

Mapping readSegment(Cursor &cursor, const std::vector<std::string_view> &columns, const std::vector<Mapping> &before,
                    std::uint64_t pageSize)
{
    std::map<std::string_view, std::uint64_t> values;
    for (const std::string_view column : columns)
        values[column == "base" ? "start" : column] =
            numberIn(takeField(cursor, ','), column.ends_with("id") ? 10 : 16);
    if (withoutBlanks(cursor.rest().substr(0, 8)).starts_with("v#")) {
        takeField(cursor, ',');
        cursor.skip(numberIn(takeField(cursor, ','), 10));
    }
    Mapping mapping{.start = values["start"], .end = values["end"], .path = std::string(takeField(cursor, '\n'))};
    if (values.contains("offset"))
        mapping.offset = values["offset"] - values["offset"] % pageSize;
    else if (values.contains("containing_id") && values["containing_id"] < before.size())
        mapping.offset = mapping.start - before[values["containing_id"]].start;
    return mapping;
}

} // namespace

ModuleTable parseModuleTable(std::string_view text, const std::filesystem::path &file, std::uint64_t pageSize)
{
    ModuleTable table;
    Cursor cursor(text);
    std::size_t soundBytes = 0;
    try {
        constexpr std::string_view countLabel = ", count ";
        cursor.skip(cursor.rest().find(countLabel));
        cursor.skip(countLabel.size());
        const std::uint64_t count = numberIn(takeField(cursor, '\n'), 10);
        const std::vector<std::string_view> columns = readColumns(cursor);
        while (table.mappings.size() < count) {
            soundBytes = cursor.offset();
            if (columns.empty() || table.mappings.size() == mostModuleSegments)
                throw Overrun();
            table.mappings.push_back(readSegment(cursor, columns, table.mappings, pageSize));
        }
    } catch (const Overrun &) {
        table.damage = fileMessage(file, soundBytes, "the module table is cut short or damaged",
                                   "Code in the modules after that is shown by address; copy the file again.");
    }
    return table;
}

} // namespace corelane::drmemtrace
