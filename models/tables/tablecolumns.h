#pragma once

#include "core/query/table.h"

namespace corelane {

/// The same table with those of these columns that it has in front.
[[nodiscard]] Table withColumnsFirst(const Table &table, const std::vector<std::string> &names);
/// A comparison with only the columns that were made from those of these names.
[[nodiscard]] Table withComparedColumns(const Table &table, const std::vector<std::string> &names);

} // namespace corelane
