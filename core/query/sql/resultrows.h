#pragma once

#include "core/base/stringpool.h"
#include "core/query/query.h"
#include "core/query/table.h"

#include <deque>

struct sqlite3_stmt;

namespace corelane::sql {

/// Keeps the rows of a statement, in 9 bytes a cell and each distinct text once.
class ResultRows {
public:
    explicit ResultRows(sqlite3_stmt *statement);

    /// Throws `UsageError` once the result is too large.
    void addRow();
    [[nodiscard]] Table finish(const Query &query) &&;

private:
    struct Cells {
        /// SQLite's type, and the number's bits or the text's index.
        std::deque<std::uint8_t> types;
        std::deque<std::int64_t> contents;
        StringPool texts;
    };

    sqlite3_stmt *m_statement;
    std::vector<Column> m_columns;
    std::shared_ptr<Cells> m_cells = std::make_shared<Cells>();
    std::size_t m_rows = 0;
    std::size_t m_bytes = 0;
};

} // namespace corelane::sql
