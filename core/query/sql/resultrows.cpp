#include "core/query/sql/resultrows.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <set>

namespace corelane::sql {
namespace {

std::optional<Time> timeIn(const Table &table, std::size_t row, std::string_view name)
{
    const std::optional<std::size_t> column = table.findColumn(name);
    const std::optional<long double> number = column ? table.cell(row, *column).number() : std::nullopt;
    constexpr Time farthest = limits::time / 2;
    return number && *number >= -farthest && *number <= farthest ? std::optional(Time(*number)) : std::nullopt;
}

/// The names of a result's columns are all that tells where a row lies.
Evidence evidenceIn(const Table &table, std::size_t row, const std::multimap<TargetId, ThreadIndex> &threads)
{
    Evidence evidence;
    const std::optional<Time> start =
        table.findColumn("start") ? timeIn(table, row, "start") : timeIn(table, row, "time");
    if (start) {
        const Time end = timeIn(table, row, "end").value_or(*start + timeIn(table, row, "duration").value_or(0));
        evidence.span = {*start, std::max(*start, end)};
    }
    if (const std::optional<TargetId> tid = timeIn(table, row, "tid")) {
        for (auto [thread, end] = threads.equal_range(*tid); thread != end; ++thread)
            evidence.threads.push_back(thread->second);
    }
    return evidence;
}

} // namespace

ResultRows::ResultRows(sqlite3_stmt *statement) : m_statement(statement)
{
    std::set<std::string> taken;
    for (int index = 0; index < sqlite3_column_count(statement); ++index) {
        // JSON would keep only one of two columns of the same name.
        const std::string given = validUtf8(sqlite3_column_name(statement, index));
        std::string name = given;
        for (int repeat = 1; !taken.insert(name).second; ++repeat)
            name = fmt::format("{}:{}", given, repeat);
        // Numbers are shown exactly, so that they can go into the next query.
        m_columns.push_back({.name = name, .title = printable(name), .unit = Unit::Id});
    }
}

void ResultRows::addRow()
{
    for (int column = 0; column < std::ssize(m_columns); ++column) {
        const int type = sqlite3_column_type(m_statement, column);
        std::int64_t content = 0;
        if (type == SQLITE_INTEGER) {
            content = sqlite3_column_int64(m_statement, column);
        } else if (type == SQLITE_FLOAT) {
            content = std::bit_cast<std::int64_t>(sqlite3_column_double(m_statement, column));
        } else if (type != SQLITE_NULL) {
            const auto *bytes = static_cast<const char *>(sqlite3_column_blob(m_statement, column));
            const std::string_view text(bytes, std::size_t(sqlite3_column_bytes(m_statement, column)));
            const std::size_t known = m_cells->texts.size();
            content = m_cells->texts.intern(text);
            constexpr std::size_t overhead = 64;
            m_bytes += m_cells->texts.size() > known ? text.size() + overhead : 0;
            m_columns[std::size_t(column)].unit = Unit::Text;
        }
        m_cells->types.push_back(std::uint8_t(type));
        m_cells->contents.push_back(content);
        m_bytes += sizeof content + 1;
    }
    ++m_rows;
    if (constexpr std::size_t largest = 2 * limits::heldBytes; m_bytes > largest)
        throw UsageError("The result is larger than " + formatBytes(largest) + ". Add WHERE, GROUP BY or LIMIT.");
}

Table ResultRows::finish(const Query &query) &&
{
    Table table{.columns = m_columns, .rowCount = m_rows, .axis = query.axis(), .origin = query.extent().begin};
    table.cell = [cells = std::move(m_cells), width = m_columns.size()](std::size_t row, std::size_t column) -> Cell {
        const std::int64_t content = cells->contents[row * width + column];
        switch (cells->types[row * width + column]) {
        case SQLITE_NULL:
            return {};
        case SQLITE_INTEGER:
            return content;
        case SQLITE_FLOAT:
            return std::bit_cast<double>(content);
        default:
            return std::string(cells->texts[std::uint32_t(content)]);
        }
    };
    const auto threads = std::make_shared<std::multimap<TargetId, ThreadIndex>>();
    for (ThreadIndex thread = 0; table.findColumn("tid") && thread < query.trace->threads.size(); ++thread)
        threads->emplace(query.trace->threads[thread].tid, thread);
    table.evidence = [plain = table, threads](std::size_t row) { return evidenceIn(plain, row, *threads); };
    return table;
}

} // namespace corelane::sql
