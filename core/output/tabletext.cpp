#include "core/output/tabletext.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>

namespace corelane {
namespace {

using JsonWriter = rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>>;

struct JsonEmitter {
    JsonWriter &json;

    void operator()(std::monostate /*null*/) const { json.Null(); }
    void operator()(std::int64_t value) const { json.Int64(value); }
    void operator()(std::uint64_t value) const { json.Uint64(value); }
    void operator()(double value) const { std::isfinite(value) ? json.Double(value) : json.Null(); }
    void operator()(bool value) const { json.Bool(value); }

    void operator()(const std::string &bytes) const
    {
        const std::string text = validUtf8(bytes);
        // All but ASCII is escaped, since a terminal would act on a C1 control character.
        json.String(text.data(), rapidjson::SizeType(text.size()));
    }

    void operator()(const CellList &list) const
    {
        json.StartArray();
        for (const Cell &item : list)
            std::visit(*this, item);
        json.EndArray();
    }

    void operator()(const CellObject &object) const
    {
        json.StartObject();
        for (const Field &field : object) {
            (*this)(field.name);
            std::visit(*this, field.value);
        }
        json.EndObject();
    }
};

/// A list is its items, leaf first as in a stack; an object is its first field, which names it.
std::string flatText(const Cell &cell)
{
    if (const auto *text = std::get_if<std::string>(&cell))
        return printable(*text);
    if (const auto *object = std::get_if<CellObject>(&cell))
        return object->empty() ? "" : flatText(object->front().value);
    if (const auto *list = std::get_if<CellList>(&cell)) {
        std::string joined;
        for (const Cell &item : *list) {
            if (&item != &list->front())
                joined += item.number() ? " " : " < ";
            joined += flatText(item);
        }
        return joined;
    }
    return std::holds_alternative<std::monostate>(cell) ? "" : jsonText(cell);
}

std::string separatedField(const Cell &cell, char separator)
{
    if (cell.number())
        return jsonText(cell);
    const bool isNested = std::holds_alternative<CellList>(cell) || std::holds_alternative<CellObject>(cell);
    std::string text = isNested ? printable(jsonText(cell)) : flatText(cell);
    // A spreadsheet would run it as a formula.
    const std::size_t firstMark = text.find_first_not_of(' ');
    if (firstMark != std::string::npos && std::string_view("=+-@").find(text[firstMark]) != std::string_view::npos)
        text = '\'' + text;
    if (text.find_first_of(std::string{separator, '"', ';'}) == std::string::npos)
        return text;
    std::string quoted = "\"";
    for (const char letter : text)
        quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

void writeSeparated(const Table &table, char separator, const TextSink &sink)
{
    const auto writeLine = [&](const auto &fieldAt) {
        std::string line;
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            line += fieldAt(column) + (column + 1 < table.columns.size() ? separator : '\n');
        sink(line);
    };
    writeLine([&](std::size_t column) { return table.columns[column].name; });
    for (std::size_t row = 0; row < table.rowCount; ++row)
        writeLine([&](std::size_t column) { return separatedField(table.cell(row, column), separator); });
}

void writeJsonRows(const Table &table, const TextSink &sink)
{
    sink("{\"rows\": [");
    rapidjson::StringBuffer buffer;
    JsonWriter json;
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        buffer.Clear();
        json.Reset(buffer);
        json.StartObject();
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            json.Key(table.columns[column].name.c_str());
            std::visit(JsonEmitter{json}, table.cell(row, column));
        }
        json.EndObject();
        sink(row == 0 ? "\n" : ",\n");
        sink({buffer.GetString(), buffer.GetSize()});
    }
    sink("\n]}\n");
}

void writeAligned(const Table &table, const TextSink &sink)
{
    // Wider or later cells push their line out instead of widening every other.
    constexpr std::size_t measuredRows = 10'000;
    constexpr std::size_t widestColumn = 60;
    const auto textAt = [&](std::size_t row, std::size_t column) {
        return displayText(table, column, table.cell(row, column));
    };
    std::vector<std::size_t> widths;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        std::size_t width = table.columns[column].name.size();
        for (std::size_t row = 0; row < table.rowCount; row += 1 + table.rowCount / measuredRows)
            width = std::max(width, textAt(row, column).size());
        widths.push_back(std::min(width, widestColumn));
    }
    const auto writeLine = [&](const auto &fieldAt) {
        std::string line;
        for (std::size_t column = 0; column < widths.size(); ++column) {
            line += table.columns[column].unit == Unit::Text ? fmt::format("{:<{}}  ", fieldAt(column), widths[column])
                                                             : fmt::format("{:>{}}  ", fieldAt(column), widths[column]);
        }
        line.erase(line.find_last_not_of(' ') + 1);
        sink(line + '\n');
    };
    if (!widths.empty())
        writeLine([&](std::size_t column) { return table.columns[column].name; });
    for (std::size_t row = 0; row < table.rowCount; ++row)
        writeLine([&](std::size_t column) { return textAt(row, column); });
}

/// Unrounded, since neighbouring rows often differ only in the last digits.
std::string instantText(Time sinceOrigin, Axis axis)
{
    if (axis == Axis::Steps)
        return formatCount(sinceOrigin);
    constexpr Time millisecond = 1'000'000;
    return fmt::format("{}{}.{:06} ms", sinceOrigin < 0 ? "-" : "", formatCount(std::abs(sinceOrigin / millisecond)),
                       std::abs(sinceOrigin % millisecond));
}

std::string roundedText(const Table &table, std::size_t column, const Cell &cell)
{
    const std::optional<long double> number = cell.number();
    if (!number || !(std::abs(*number) < 0x1p63L))
        return flatText(cell);
    const std::int64_t whole = std::llround(*number);
    switch (table.columns[column].unit) {
    case Unit::Text:
    case Unit::Id:
        break;
    case Unit::Count:
        return formatCount(whole);
    case Unit::Duration:
        return table.axis == Axis::Steps ? formatCount(whole) : formatNanoseconds(whole);
    case Unit::Instant:
        return instantText(whole - table.origin, table.axis);
    case Unit::Share:
        return formatShare(double(*number));
    case Unit::Bytes:
        return formatBytes(whole);
    case Unit::Ratio:
        return fmt::format("{:.2f}", double(*number));
    }
    return flatText(cell);
}

} // namespace

void writeTable(const Table &table, TextFormat format, const TextSink &sink)
{
    switch (format) {
    case TextFormat::Text:
        return writeAligned(table, sink);
    case TextFormat::Csv:
        return writeSeparated(table, ',', sink);
    case TextFormat::Tsv:
        return writeSeparated(table, '\t', sink);
    case TextFormat::Json:
        return writeJsonRows(table, sink);
    }
}

std::string displayText(const Table &table, std::size_t column, const Cell &cell)
{
    const bool isRise = table.columns[column].name.ends_with("_change") && cell.number().value_or(0) > 0;
    return isRise ? '+' + roundedText(table, column, cell) : roundedText(table, column, cell);
}

std::string jsonText(const Cell &cell)
{
    rapidjson::StringBuffer buffer;
    JsonWriter json(buffer);
    std::visit(JsonEmitter{json}, cell);
    return {buffer.GetString(), buffer.GetSize()};
}

} // namespace corelane
