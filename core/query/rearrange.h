#pragma once

#include "core/base/job.h"
#include "core/query/table.h"

namespace corelane {

/// The same table with only these rows, in this order.
[[nodiscard]] Table withRows(const Table &table, std::vector<std::uint32_t> rows);
/// Equal rows keep their order. Nulls come before numbers, and those before text.
[[nodiscard]] Table sortedBy(const Table &table, std::size_t column, bool descending, const Job &job);
/// The rows in which a text or id column holds `text`, in any letter case.
[[nodiscard]] Table filteredBy(const Table &table, std::string_view text, const Job &job);

} // namespace corelane
