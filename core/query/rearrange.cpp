#include "core/query/rearrange.h"

#include "core/base/stringpool.h"
#include "core/query/celltext.h"

#include <QString>

#include <cmath>
#include <numeric>

namespace corelane {
namespace {

constexpr std::size_t rowsBetweenStopChecks = 1 << 14;

/// A long double holds every 64-bit integer exactly. Text is ranked once, so that sorting compares no strings.
std::vector<long double> sortKeys(const Table &table, std::size_t column, const Job &job)
{
    constexpr long double firstText = 0x1p70L;
    constexpr long double textStep = 0x1p10L;
    std::vector<long double> keys(table.rowCount);
    StringPool texts;
    for (std::size_t row = 0; row < keys.size(); ++row) {
        if (row % rowsBetweenStopChecks == 0)
            job.checkStop();
        const Cell cell = table.cell(row, column);
        if (const auto number = cell.number(); number && std::abs(*number) < firstText)
            keys[row] = *number;
        else if (std::holds_alternative<std::monostate>(cell))
            keys[row] = -firstText;
        else
            keys[row] = firstText + textStep * texts.intern(displayText(table, column, cell));
    }
    std::vector<std::uint32_t> alphabetical(texts.size());
    std::iota(alphabetical.begin(), alphabetical.end(), 0);
    std::ranges::sort(alphabetical, {}, [&](std::uint32_t text) -> const std::string & { return texts[text]; });
    std::vector<std::uint32_t> rankOf(texts.size());
    for (std::uint32_t rank = 0; rank < rankOf.size(); ++rank)
        rankOf[alphabetical[rank]] = rank;
    for (long double &key : keys) {
        if (key >= firstText)
            key = firstText + textStep * rankOf[std::size_t((key - firstText) / textStep)];
    }
    return keys;
}

} // namespace

Table withRows(const Table &table, std::vector<std::uint32_t> rows)
{
    Table result = table;
    result.rowCount = rows.size();
    const auto shared = std::make_shared<const std::vector<std::uint32_t>>(std::move(rows));
    result.cell = [shared, cell = table.cell](std::size_t row, std::size_t column) {
        return cell((*shared)[row], column);
    };
    if (table.evidence)
        result.evidence = [shared, evidence = table.evidence](std::size_t row) { return evidence((*shared)[row]); };
    return result;
}

Table sortedBy(const Table &table, std::size_t column, bool descending, const Job &job)
{
    const std::vector<long double> keys = sortKeys(table, column, job);
    std::vector<std::uint32_t> rows(table.rowCount);
    std::iota(rows.begin(), rows.end(), 0);
    std::size_t comparisons = 0;
    std::ranges::stable_sort(rows, [&](std::uint32_t left, std::uint32_t right) {
        if (++comparisons % rowsBetweenStopChecks == 0)
            job.checkStop();
        return descending ? keys[right] < keys[left] : keys[left] < keys[right];
    });
    return withRows(table, std::move(rows));
}

Table filteredBy(const Table &table, std::string_view text, const Job &job)
{
    const QString wanted = QString::fromUtf8(text.data(), qsizetype(text.size()));
    const auto matches = [&](std::size_t row) {
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            const Unit unit = table.columns[column].unit;
            if ((unit == Unit::Text || unit == Unit::Id)
                && QString::fromStdString(displayText(table, column, table.cell(row, column)))
                       .contains(wanted, Qt::CaseInsensitive))
                return true;
        }
        return false;
    };
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < table.rowCount; ++row) {
        if (row % rowsBetweenStopChecks == 0)
            job.checkStop();
        if (matches(row))
            rows.push_back(row);
    }
    return withRows(table, std::move(rows));
}

} // namespace corelane
