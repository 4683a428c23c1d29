#include "core/output/tabletext.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane {
namespace {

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
    std::vector<std::string> keys;
    keys.reserve(table.columns.size());
    for (const Column &column : table.columns)
        keys.push_back((keys.empty() ? "" : ",") + jsonText(column.name) + ':');
    std::string line;
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        line = row == 0 ? "\n{" : ",\n{";
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            line += keys[column];
            appendJson(line, table.cell(row, column));
        }
        sink(line += '}');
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

} // namespace corelane
