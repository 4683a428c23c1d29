#include "models/tables/tablecolumns.h"

#include <algorithm>
#include <numeric>

namespace corelane {
namespace {

Table withColumns(const Table &table, const std::vector<std::size_t> &columns)
{
    Table result = table;
    result.columns.clear();
    for (const std::size_t column : columns)
        result.columns.push_back(table.columns[column]);
    result.cell = [cell = table.cell, columns](std::size_t row, std::size_t column) {
        return cell(row, columns[column]);
    };
    return result;
}

} // namespace

Table withColumnsFirst(const Table &table, const std::vector<std::string> &names)
{
    std::vector<std::size_t> order(table.columns.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t column) { return std::ranges::find(names, table.columns[column].name); });
    return withColumns(table, order);
}

Table withOnlyColumns(const Table &table, const std::vector<std::string> &names)
{
    std::vector<std::size_t> kept;
    for (const std::string &name : names) {
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            if (table.columns[column].name == name || table.columns[column].source == name)
                kept.push_back(column);
        }
    }
    return withColumns(table, kept);
}

} // namespace corelane
