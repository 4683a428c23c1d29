#include "core/query/condition.h"

#include "core/base/error.h"
#include "core/query/celltext.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <charconv>

namespace corelane {

Condition::Condition(std::string text) : m_text(std::move(text))
{
    static const QRegularExpression form(
        R"(^\s*(\w+)\s*([<>])(=?)\s*\+?(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*(%|ns|us|µs|ms|s)?\s*$)");
    static const QMap<QString, long double> nanosecondsIn{
        {"ns", 1}, {"us", 1e3L}, {"µs", 1e3L}, {"ms", 1e6L}, {"s", 1e9L}};
    const QRegularExpressionMatch match = form.match(QString::fromStdString(m_text));
    if (!match.hasMatch())
        throw UsageError(fmt::format("--fail-if takes 'COLUMN>VALUE' or 'COLUMN<VALUE' in quotes, such as 'share>10%' "
                                     "or 'cpu_ns>2ms', not \"{}\".",
                                     m_text));
    m_column = match.captured(1).toStdString();
    m_isAbove = match.captured(2) == ">";
    m_includesEqual = match.capturedLength(3) > 0;
    const std::string digits = match.captured(4).toStdString();
    std::from_chars(digits.data(), digits.data() + digits.size(), m_value);
    if (match.captured(5) == "%") {
        m_unit = Unit::Share;
        m_value /= 100;
    } else if (match.hasCaptured(5)) {
        m_unit = Unit::Duration;
        m_value = std::round(m_value * nanosecondsIn[match.captured(5)]);
    }
}

std::size_t Condition::columnIn(const Table &table) const
{
    const std::optional<std::size_t> found = table.findColumn(m_column);
    if (table.columns.empty())
        throw UsageError(fmt::format("--fail-if cannot test {}: the input cannot fill this table.", m_column));
    if (!found || table.columns[*found].unit == Unit::Text) {
        std::vector<std::string> names;
        for (const Column &column : table.columns) {
            if (column.unit != Unit::Text)
                names.push_back(column.name);
        }
        throw UsageError(fmt::format("--fail-if: the table has no column of numbers \"{}\". It has: {}.", m_column,
                                     fmt::join(names, ", ")));
    }
    if (m_unit && (m_unit != table.columns[*found].unit || (m_unit == Unit::Duration && table.axis == Axis::Steps)))
        throw UsageError(fmt::format("--fail-if: {} is no {} here. Give the value as --format csv prints it.", m_column,
                                     m_unit == Unit::Share ? "share" : "length of time"));
    if (const std::string &why = table.columns[*found].whyNoData; !why.empty())
        throw Error(fmt::format("--fail-if cannot test {}: {}.", m_column, why));
    return *found;
}

std::vector<std::size_t> Condition::rowsMeeting(const Table &table) const
{
    const std::size_t column = columnIn(table);
    std::vector<std::size_t> rows;
    bool hasNumber = false;
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        const Cell cell = table.cell(row, column);
        // A share that prints as 0.1 equals the 0.1 that the user typed only at its own precision.
        const long double limit = std::holds_alternative<double>(cell) ? double(m_value) : m_value;
        const std::optional<long double> number = cell.number();
        hasNumber = hasNumber || number;
        if (number && ((m_isAbove ? *number > limit : *number < limit) || (m_includesEqual && *number == limit)))
            rows.push_back(row);
    }
    // In a comparison, rows that only the other side has are empty by right.
    if (table.rowCount > 0 && !hasNumber && table.columns[column].side == ColumnSide::Both)
        throw Error(fmt::format("--fail-if cannot test {}: no row has a value for it.", m_column));
    return rows;
}

std::string Condition::describeRow(const Table &table, std::size_t row) const
{
    std::vector<std::string> names{fmt::format("row {}", row + 1)};
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const Column &heading = table.columns[column];
        const std::string value = displayText(table, column, table.cell(row, column));
        const bool isThread = heading.role == ColumnRole::Thread || heading.role == ColumnRole::ThreadKey;
        if ((heading.isKey || isThread) && !value.empty())
            names.push_back(heading.name + ' ' + value);
    }
    const std::size_t column = columnIn(table);
    return fmt::format("{}: {} is {}", fmt::join(names, ", "), m_column,
                       displayText(table, column, table.cell(row, column)));
}

} // namespace corelane
