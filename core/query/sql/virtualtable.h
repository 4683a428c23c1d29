#pragma once

#include "core/base/job.h"
#include "core/query/sql/source.h"

struct sqlite3;

namespace corelane::sql {

/// What the virtual tables of one database share. It must outlive the database.
struct Connection {
    const Job &job;
    /// Called when a statement first names the table.
    std::function<Source(std::string_view name)> open;
    /// No exception can pass through SQLite, so it waits here.
    std::exception_ptr failure;
    /// How many items of all tables were read.
    std::int64_t itemsRead = 0;
};

void addVirtualTable(sqlite3 *database, const std::string &name, Connection &connection);

} // namespace corelane::sql
