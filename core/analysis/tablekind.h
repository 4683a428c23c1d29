#pragma once

#include "core/analysis/query.h"
#include "core/analysis/table.h"
#include "core/base/registry.h"

namespace corelane {

/// An analysis. Registering one makes it a `corelane table`, a tab in the window and a part of reports.
struct TableKind {
    std::string_view name;
    std::string_view title;
    /// What a row is, such as "a thread".
    std::string_view rowIs;
    int order = 0;
    /// Empty if the input can fill the table; else what it lacks and how to record that. It must be quick.
    std::string (*lacks)(const Query &query) = nullptr;
    Table (*make)(const Query &query, const Job &job) = nullptr;
    /// False if a panel of its own shows it instead.
    bool hasTab = true;
    /// It reads every record again or simulates many times, so it is made only when asked for by name.
    bool isCostly = false;
    /// Its times are the trace's own nanoseconds, whatever the schedule's axis.
    bool isOnOwnClock = false;
};

/// The table on the query's axis. Where the input cannot fill it, it has no rows and a note that says why.
[[nodiscard]] Table makeTable(const TableKind &kind, const Query &query, const Job &job);
/// Throws `UsageError` for an unknown name.
[[nodiscard]] Table makeTable(std::string_view name, const Query &query, const Job &job);

/// `TableKind::lacks` for whatever needs a schedule.
[[nodiscard]] std::string lacksSchedule(const Query &query);

} // namespace corelane
