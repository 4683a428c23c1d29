#pragma once

#include "core/analysis/schedule/criticalpath.h"
#include "core/query/table.h"
#include "core/trace/synchronization.h"

namespace corelane {

/// `TableKind::whyUnavailable` for whatever needs the program's own calls.
[[nodiscard]] std::string whyNoWaitLog(const Query &query);

/// A place in the user's own code. All of it is empty where the input has no stacks.
struct CodePlace {
    std::string function;
    std::string file;
    std::uint32_t line = 0;

    /// "post_entry (ledger.c:13)"
    [[nodiscard]] std::string text() const;

    auto operator<=>(const CodePlace &) const = default;
};

/// For each stack, the innermost frame of the user's own code.
[[nodiscard]] std::vector<CodePlace> placesOf(const Profile &stacks);

/// The functions of one stack, leaf first. `stack` may be `noIndex`.
[[nodiscard]] std::vector<std::string> functionsOn(const Profile &stacks, std::uint32_t stack);

/// The waits of a query's schedule, with the places that they stand for.
class QueryWaits {
public:
    /// The query has a schedule.
    explicit QueryWaits(const Query &query);

    [[nodiscard]] const Synchronization &all() const { return *m_synchronization; }
    /// The innermost frame of the user's own code. `stack` may be `noIndex`.
    [[nodiscard]] const CodePlace &placeOf(std::uint32_t stack) const
    {
        return m_places[std::min<std::size_t>(stack, m_places.size() - 1)];
    }
    /// The part of `wait.waited()` that falls in the query's range and threads.
    [[nodiscard]] Time waitedWithin(const Wait &wait) const;

private:
    Query m_query;
    std::shared_ptr<const Synchronization> m_synchronization;
    /// By stack, and then an empty one.
    std::vector<CodePlace> m_places;
};

/// A wait that mostly kept a core busy is shown as a spin, whatever the call.
[[nodiscard]] WaitKind shownKindOf(const Wait &wait);

/// All waits of one kind on one object at one place.
struct WaitSite {
    CodePlace place;
    WaitKind kind = WaitKind::Other;
    std::string object;
    std::int64_t count = 0;
    Time waited = 0;
    Time critical = 0;
    /// A copy, which stands for them all.
    Wait longest;
};

/// Largest `critical` first, then largest `waited`.
[[nodiscard]] std::vector<WaitSite> waitSitesOf(const QueryWaits &waits, std::span<const PathStretch> criticalPath);

/// What a reader of either table must know.
[[nodiscard]] std::vector<std::string> waitNotes(const Query &query, const Synchronization &synchronization);

} // namespace corelane
