#pragma once

#include "core/base/job.h"
#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

struct SqlResult {
    /// Its evidence comes from the columns `start` or `time`, `duration` or `end`, and `tid`.
    Table table;
    /// The columns of the tables that the statement named.
    std::vector<std::string> sourceColumns;
    /// How many items of those tables had to be read.
    std::int64_t itemsRead = 0;
};

/// Runs one statement that only reads, over the query's schedule, range and threads. Throws `UsageError` with SQLite's
/// message for a bad one.
[[nodiscard]] SqlResult runSql(std::string_view statement, const Query &query, const Job &job);

/// The raw tables, and then every `TableKind` with `_` for `-`.
[[nodiscard]] std::vector<std::string> sqlTableNames();
/// Those, the raw tables' columns, and SQLite's keywords, for completion.
[[nodiscard]] std::vector<std::string> sqlWords();

} // namespace corelane
