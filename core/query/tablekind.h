#pragma once

#include "core/base/registry.h"
#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

/// The tab of the window that lists a table or panel.
enum class TableGroup : std::uint8_t { Findings, Schedule, Waits, Profile, Slices, Query };
inline constexpr std::array tableGroupTitles{"Findings", "Schedule", "Waits", "Profile", "Slices", "Query"};

/// An analysis. Registering one makes it a `corelane table`, a tab in the window and a part of reports.
struct TableKind {
    /// A comparison leaves out single events, since those of two runs have nothing to do with each other.
    enum class InReports : std::uint8_t { Always, UnlessComparing, Never };

    std::string_view name;
    std::string_view title;
    /// What a row is, such as "a thread".
    std::string_view rowIs;
    int order = 0;
    /// Empty if the input can fill the table; else what it lacks and how to record that. It must be quick.
    std::string (*whyUnavailable)(const Query &query) = nullptr;
    Table (*make)(const Query &query, const Job &job) = nullptr;
    /// False if a panel of its own shows it instead.
    bool hasTab = true;
    /// It reads every record again or simulates many times, so it is made only when asked for by name.
    bool isCostly = false;
    /// Its times are the trace's own nanoseconds, whatever the schedule's axis.
    bool isOnOwnClock = false;
    /// It simulates each of `AnalysisOptions::sweepCores`, whatever the query's schedule, range and threads.
    bool sweepsCores = false;
    /// A row stands for all that has its name, so its evidence is only an example.
    bool rowsAreNames = false;
    /// Having no rows is a result, as for findings, rather than a lack of data.
    bool mayBeEmpty = false;
    InReports inReports = InReports::Always;
    /// The columns that its tab has room for in a comparison. Empty means all.
    std::vector<std::string> comparedColumns;
    /// The same without a comparison. Saving and copying its rows still gives all.
    std::vector<std::string> tabColumns;
    TableGroup group = TableGroup::Schedule;
};

/// The table on the query's axis. Where the input cannot fill it, it has no rows and a note that says why.
[[nodiscard]] Table makeTable(const TableKind &kind, const Query &query, const Job &job);
/// Throws `UsageError` for an unknown name.
[[nodiscard]] Table makeTable(std::string_view name, const Query &query, const Job &job);

[[nodiscard]] bool hasCores(const Query &query);
/// `TableKind::whyUnavailable` for whatever needs a schedule.
[[nodiscard]] std::string whyNoSchedule(const Query &query);

} // namespace corelane
