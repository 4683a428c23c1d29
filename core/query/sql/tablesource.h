#pragma once

#include "core/query/sql/source.h"
#include "core/query/table.h"

namespace corelane::sql {

/// A list or an object is its JSON text, and an integer past 63 bits the text of its digits.
[[nodiscard]] Source sourceOfTable(Table table);

} // namespace corelane::sql
