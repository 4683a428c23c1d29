#pragma once

#include "core/query/table.h"

namespace corelane {

/// The same table with those of these columns that it has in front.
[[nodiscard]] Table withColumnsFirst(const Table &table, const std::vector<std::string> &names);
/// The same table with only the columns of these names or, in a comparison, those that were made from them.
[[nodiscard]] Table withOnlyColumns(const Table &table, const std::vector<std::string> &names);

} // namespace corelane
