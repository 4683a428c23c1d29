#include "core/query/table.h"

namespace corelane {

std::optional<long double> Cell::number() const
{
    if (const auto *value = std::get_if<std::int64_t>(this))
        return *value;
    if (const auto *value = std::get_if<std::uint64_t>(this))
        return *value;
    if (const auto *value = std::get_if<double>(this))
        return *value;
    return std::nullopt;
}

std::optional<std::size_t> Table::findColumn(std::string_view name) const
{
    const auto found = std::ranges::find(columns, name, &Column::name);
    return found == columns.end() ? std::nullopt : std::optional<std::size_t>(found - columns.begin());
}

std::optional<std::size_t> Table::findColumn(ColumnRole role) const
{
    const auto found = std::ranges::find(columns, role, &Column::role);
    return found == columns.end() ? std::nullopt : std::optional<std::size_t>(found - columns.begin());
}

} // namespace corelane
