#pragma once

#include "core/base/job.h"
#include "core/query/sql/source.h"

namespace corelane::sql {

/// What is known of the wanted rows. SQLite tests each row again, so finding too many is no error.
struct RowFilter {
    std::optional<std::int64_t> id;
    /// One of the columns that are the same throughout a group, and its value.
    std::optional<std::pair<Lookup, std::int64_t>> group;
    /// Both are included.
    Time earliest = INT64_MIN;
    Time latest = INT64_MAX;
    /// Any other column, and the value that it must have.
    std::optional<std::pair<int, Value>> equality;
    /// They must come in the order of the column with `Lookup::Rank`.
    bool isByRank = false;
};

struct ItemPlace {
    std::uint32_t group = 0;
    std::uint32_t item = 0;
};

/// The stretches, and then the single items.
struct FoundItems {
    struct Stretch {
        std::uint32_t group = 0;
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
    };

    std::vector<Stretch> stretches;
    std::vector<ItemPlace> singles;
};

/// Finds a source's items for one filter after another.
class RowFinder {
public:
    RowFinder(const Source &source, const Job &job);

    [[nodiscard]] FoundItems find(const RowFilter &filter);
    [[nodiscard]] std::size_t itemCount() const { return m_itemCount; }

private:
    struct HashedItem {
        std::size_t hash = 0;
        ItemPlace place;
    };

    void addStretch(std::uint32_t group, const RowFilter &filter, FoundItems &found) const;
    [[nodiscard]] std::vector<HashedItem> indexOf(int column) const;
    [[nodiscard]] std::vector<ItemPlace> sortedByRank(const FoundItems &found) const;

    const Source &m_source;
    const Job &m_job;
    std::size_t m_itemCount = 0;
    std::multimap<std::pair<Lookup, std::int64_t>, std::uint32_t> m_groups;
    /// By column. The first search for a value scans. A second shows that this is a join, which gets an index.
    std::map<int, std::optional<std::vector<HashedItem>>> m_indexes;
};

} // namespace corelane::sql
