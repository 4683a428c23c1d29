#pragma once

#include "core/predict/whatif.h"
#include "core/trace/schedule.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace corelane {

struct Cell;
struct Field;
using CellList = std::vector<Cell>;
using CellObject = std::vector<Field>;

/// An exact value: the shapes of JSON. The default is null.
struct Cell
    : std::variant<std::monostate, std::int64_t, std::uint64_t, double, bool, std::string, CellList, CellObject> {
    using variant::variant;

    /// Unset unless it holds a number.
    [[nodiscard]] std::optional<long double> number() const;
};

struct Field {
    std::string name;
    Cell value;

    bool operator==(const Field &) const = default;
};

/// How a column is shown to people. Files always get the exact value.
enum class Unit : std::uint8_t {
    Text,
    /// A number that names something, and is neither grouped nor added up.
    Id,
    Count,
    /// A length of time, and a moment, on the table's axis.
    Duration,
    Instant,
    /// From 0 to 1.
    Share,
    Bytes,
    Ratio,
};

/// What a column says about its row, for code that works on any table.
enum class ColumnRole : std::uint8_t {
    Value,
    /// The id of a thread that the row concerns.
    Thread,
    /// The same, and the row is that thread's own: two inputs' rows match if the first threads of their evidence do.
    ThreadKey,
    /// How long the row lasts. Where only some rows fit, the longest are kept.
    Length,
};

/// Which part of a comparison a column is.
enum class ColumnSide : std::uint8_t { Both, A, B, Change };

struct Column {
    /// The public name in JSON and CSV.
    std::string name;
    /// The heading in the window and reports.
    std::string title;
    Unit unit = Unit::Count;
    /// Part of what identifies a row when two inputs are compared.
    bool isKey = false;
    /// The window draws a bar behind the value, relative to the column's largest.
    bool hasBar = false;
    ColumnRole role = ColumnRole::Value;
    /// Its lists run from the outside in, unlike a call stack.
    bool isOutermostFirst = false;
    ColumnSide side = ColumnSide::Both;
    /// In a comparison, the name of the column that this one was made from.
    std::string source;
    /// Set if the input has no data for it, so that no condition can be tested on it.
    std::string whyNoData;
};

struct SourceLine {
    /// Empty if there is none.
    std::string file;
    std::uint32_t line = 0;

    bool operator==(const SourceLine &) const = default;
};

/// Where a row can be seen on the timeline. Any part may be missing.
struct Evidence {
    std::optional<Span> span;
    std::vector<ThreadIndex> threads;
    /// A slice or function.
    std::string name;
    /// A place in that function.
    SourceLine place;
    /// The lock that it is about, by name.
    std::string lock;
    /// What would remove the cause, for a prediction.
    WhatIf change;
};

/// What every analysis returns and every output takes. Cells are made on demand, by functions that own what they
/// read and may be called from any thread.
struct Table {
    std::vector<Column> columns;
    std::size_t rowCount = 0;
    std::function<Cell(std::size_t row, std::size_t column)> cell;
    /// May be null.
    std::function<Evidence(std::size_t row)> evidence;
    /// The axis of durations and instants, and the instant that people see as 0.
    Axis axis = Axis::Nanoseconds;
    Time origin = 0;
    /// What a reader must know to trust the rows. They go to stderr, or under the table.
    std::vector<std::string> notes;

    [[nodiscard]] std::optional<std::size_t> findColumn(std::string_view name) const;
    [[nodiscard]] std::optional<std::size_t> findColumn(ColumnRole role) const;
};

/// Makes a `Table` from rows of any type, a column at a time.
template<class Row>
class TableBuilder {
public:
    TableBuilder &column(Column column, std::function<Cell(const Row &)> value)
    {
        m_table.columns.push_back(std::move(column));
        m_values.push_back(std::move(value));
        return *this;
    }

    TableBuilder &evidence(std::function<Evidence(const Row &)> locate)
    {
        m_locate = std::move(locate);
        return *this;
    }

    [[nodiscard]] Table build(std::vector<Row> rows) const
    {
        Table table = m_table;
        table.rowCount = rows.size();
        const auto shared = std::make_shared<const std::vector<Row>>(std::move(rows));
        table.cell = [shared, values = m_values](std::size_t row, std::size_t column) {
            return values[column]((*shared)[row]);
        };
        if (m_locate)
            table.evidence = [shared, locate = m_locate](std::size_t row) { return locate((*shared)[row]); };
        return table;
    }

private:
    Table m_table;
    std::vector<std::function<Cell(const Row &)>> m_values;
    std::function<Evidence(const Row &)> m_locate;
};

} // namespace corelane
