#pragma once

#include "core/base/registry.h"
#include "core/query/query.h"

#include <variant>

// What SQL sees of a trace, in terms that know nothing of SQLite.
namespace corelane::sql {

/// Text lasts until the reader that gave it is asked again.
using Value = std::variant<std::monostate, std::int64_t, double, std::string_view>;

/// How a filter on a column finds its rows without a scan.
enum class Lookup : std::uint8_t {
    None,
    /// It is `Group::firstId` plus the item's index.
    Id,
    /// These three are the same throughout a group. No reader is asked for `Thread`.
    Tid,
    Track,
    Thread,
    /// It ascends within a group, as `Source::timeOf` gives it.
    Time,
    /// It has few distinct values, which `Source::rankOf` numbers in order.
    Rank,
};

struct SourceColumn {
    std::string name;
    Lookup lookup = Lookup::None;
    /// `SELECT *` leaves it out.
    bool isHidden = false;
};

/// The items `begin` to `end` of one array in the trace, such as a track's slices.
struct Group {
    /// Which array, in the source's own terms.
    std::uint32_t array = 0;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::int64_t firstId = 0;
    std::optional<std::int64_t> tid;
    std::int64_t track = 0;
    ThreadIndex thread = noThread;
};

class ItemReader {
public:
    ItemReader() = default;
    virtual ~ItemReader() = default;
    ItemReader(const ItemReader &) = delete;
    ItemReader &operator=(const ItemReader &) = delete;

    /// Returns how many rows the item makes: a slice has a row for each argument, and none if it is out of the range.
    virtual std::size_t moveTo(const Group &group, std::uint32_t item) = 0;
    [[nodiscard]] virtual Value value(std::size_t row, int column) = 0;
};

/// A table whose rows are read in place.
struct Source {
    std::vector<SourceColumn> columns;
    /// In ascending order of `firstId`.
    std::vector<Group> groups;
    std::function<std::unique_ptr<ItemReader>()> makeReader;
    std::function<Time(const Group &, std::uint32_t item)> timeOf;
    std::function<std::uint32_t(const Group &, std::uint32_t item)> rankOf;
    std::size_t rankCount = 0;
    std::vector<std::string> notes;
};

/// A table of the trace's own events. Registering one makes it a table in SQL.
struct RawTable {
    std::string_view name;
    std::vector<SourceColumn> columns;
    /// Fills all but the columns. The query outlives the source.
    Source (*open)(const Query &query) = nullptr;
    int order = 0;
};

} // namespace corelane::sql
