#include "core/query/sql/virtualtable.h"

#include "core/query/sql/rowfinder.h"

#include <fmt/format.h>
#include <sqlite3.h>

namespace corelane::sql {
namespace {

struct VirtualTable : sqlite3_vtab {
    VirtualTable(Connection &owner, Source opened)
        : sqlite3_vtab(), connection(owner), source(std::move(opened)), finder(source, owner.job)
    {
        for (const Group &group : source.groups)
            firstItems.push_back(firstItems.back() + group.end);
    }

    /// One for each value that SQLite passes to `filterRows`.
    struct Constraint {
        int column = 0;
        int operation = 0;
    };

    struct Plan {
        std::vector<Constraint> constraints;
        bool isByRank = false;
    };

    Connection &connection;
    Source source;
    RowFinder finder;
    /// By group, a number below those of all later groups' items.
    std::vector<std::uint64_t> firstItems{0};
    /// All that were offered to the planner, which names the one that it chose by its index.
    std::vector<Plan> plans;
};

struct RowCursor : sqlite3_vtab_cursor {
    explicit RowCursor(VirtualTable &owner) : sqlite3_vtab_cursor(), table(owner), reader(owner.source.makeReader()) {}

    /// Moves to the next item that has a row. At the end, `rows` is 0.
    void nextItem()
    {
        for (row = 0, rows = 0; rows == 0;) {
            if (stretch < found.stretches.size()) {
                FoundItems::Stretch &left = found.stretches[stretch];
                place = {left.group, left.begin++};
                stretch += left.begin == left.end ? 1 : 0;
            } else if (single < found.singles.size()) {
                place = found.singles[single++];
            } else {
                return;
            }
            ++table.connection.itemsRead;
            rows = reader->moveTo(table.source.groups[place.group], place.item);
        }
    }

    VirtualTable &table;
    std::unique_ptr<ItemReader> reader;
    FoundItems found;
    std::size_t stretch = 0;
    std::size_t single = 0;
    ItemPlace place;
    std::size_t row = 0;
    std::size_t rows = 0;
};

template<class Work>
int guarded(Connection &connection, Work work) noexcept
try {
    work();
    return SQLITE_OK;
} catch (...) {
    connection.failure = std::current_exception();
    return SQLITE_ERROR;
}

VirtualTable &tableOf(sqlite3_vtab *table)
{
    return *static_cast<VirtualTable *>(table);
}

RowCursor &cursorOf(sqlite3_vtab_cursor *cursor)
{
    return *static_cast<RowCursor *>(cursor);
}

int connectTable(sqlite3 *database, void *shared, int /*count*/, const char *const *names, sqlite3_vtab **made,
                 char ** /*error*/)
{
    Connection &connection = *static_cast<Connection *>(shared);
    return guarded(connection, [&] {
        auto table = std::make_unique<VirtualTable>(connection, connection.open(names[0]));
        // Without types, SQLite converts no value before comparing it.
        std::vector<std::string> columns;
        for (const SourceColumn &column : table->source.columns)
            columns.push_back('"' + column.name + (column.isHidden ? "\" HIDDEN" : "\""));
        if (sqlite3_declare_vtab(database, fmt::format("CREATE TABLE x({})", fmt::join(columns, ",")).c_str())
            != SQLITE_OK)
            throw std::logic_error(sqlite3_errmsg(database));
        *made = table.release();
    });
}

/// The part of the rows that a constraint is expected to leave. 1 if it is of no use.
double selectivityOf(Lookup lookup, int operation, const VirtualTable &table)
{
    const bool isBound = operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE
        || operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE;
    if (operation != SQLITE_INDEX_CONSTRAINT_EQ)
        return lookup == Lookup::Time && isBound ? 1.0 / 16 : 1;
    if (lookup == Lookup::Id || lookup == Lookup::Time)
        return 1 / double(table.finder.itemCount() + 2);
    return lookup == Lookup::Tid || lookup == Lookup::Track || lookup == Lookup::Thread
        ? 1 / double(table.source.groups.size() + 4)
        : 1.0 / 4;
}

void planSearch(VirtualTable &table, sqlite3_index_info &search)
{
    const auto lookupOf = [&](int column) {
        return column < 0 ? Lookup::None : table.source.columns[std::size_t(column)].lookup;
    };
    VirtualTable::Plan plan;
    std::optional<int> plainEquality;
    double rows = double(table.finder.itemCount());
    const auto use = [&](int index) {
        const auto &constraint = search.aConstraint[index];
        plan.constraints.push_back({constraint.iColumn, constraint.op});
        search.aConstraintUsage[index].argvIndex = int(plan.constraints.size());
        rows *= selectivityOf(lookupOf(constraint.iColumn), constraint.op, table);
    };
    for (int index = 0; index < search.nConstraint; ++index) {
        const auto &constraint = search.aConstraint[index];
        const Lookup lookup = lookupOf(constraint.iColumn);
        if (constraint.usable == 0 || constraint.iColumn < 0 || selectivityOf(lookup, constraint.op, table) == 1)
            continue;
        // One whose value is not known yet comes from a join, which is what an index is for.
        sqlite3_value *constant = nullptr;
        if (lookup != Lookup::None && lookup != Lookup::Rank)
            use(index);
        else if (sqlite3_stricmp(sqlite3_vtab_collation(&search, index), "BINARY") == 0
                 && (!plainEquality || sqlite3_vtab_rhs_value(&search, index, &constant) != SQLITE_OK))
            plainEquality = index;
    }
    if (plan.constraints.empty() && plainEquality)
        use(*plainEquality);
    plan.isByRank =
        search.nOrderBy == 1 && search.aOrderBy[0].desc == 0 && lookupOf(search.aOrderBy[0].iColumn) == Lookup::Rank;
    search.orderByConsumed = int(plan.isByRank);
    search.estimatedRows = sqlite3_int64(rows) + 1;
    search.estimatedCost = rows + 1;
    search.idxNum = int(table.plans.size());
    table.plans.push_back(std::move(plan));
}

Value valueFrom(sqlite3_value *given)
{
    switch (sqlite3_value_type(given)) {
    case SQLITE_INTEGER:
        return std::int64_t(sqlite3_value_int64(given));
    case SQLITE_FLOAT:
        return sqlite3_value_double(given);
    case SQLITE_TEXT: {
        const auto *text = reinterpret_cast<const char *>(sqlite3_value_text(given));
        return std::string_view(text, std::size_t(sqlite3_value_bytes(given)));
    }
    default:
        return {};
    }
}

/// False if no row can meet the constraint.
bool narrow(RowFilter &filter, Lookup lookup, VirtualTable::Constraint constraint, sqlite3_value *given)
{
    const int type = sqlite3_value_type(given);
    if (type == SQLITE_NULL)
        return false;
    if (lookup == Lookup::None || lookup == Lookup::Rank) {
        filter.equality = {constraint.column, valueFrom(given)};
        return true;
    }
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return constraint.operation != SQLITE_INDEX_CONSTRAINT_EQ;
    // Cutting off a fraction never moves a bound past an integer that meets it.
    const std::int64_t number = sqlite3_value_int64(given);
    if (lookup == Lookup::Id)
        filter.id = number;
    else if (lookup != Lookup::Time)
        filter.group = {lookup, number};
    if (lookup == Lookup::Time && constraint.operation != SQLITE_INDEX_CONSTRAINT_LT
        && constraint.operation != SQLITE_INDEX_CONSTRAINT_LE)
        filter.earliest = std::max(filter.earliest, number);
    if (lookup == Lookup::Time && constraint.operation != SQLITE_INDEX_CONSTRAINT_GT
        && constraint.operation != SQLITE_INDEX_CONSTRAINT_GE)
        filter.latest = std::min(filter.latest, number);
    return true;
}

int filterRows(sqlite3_vtab_cursor *handle, int planIndex, const char * /*planText*/, int /*count*/,
               sqlite3_value **values)
{
    RowCursor &cursor = cursorOf(handle);
    return guarded(cursor.table.connection, [&] {
        const VirtualTable::Plan &plan = cursor.table.plans[std::size_t(planIndex)];
        RowFilter filter{.isByRank = plan.isByRank};
        bool isPossible = true;
        for (const VirtualTable::Constraint constraint : plan.constraints)
            isPossible &= narrow(filter, cursor.table.source.columns[std::size_t(constraint.column)].lookup, constraint,
                                 *values++);
        cursor.found = isPossible ? cursor.table.finder.find(filter) : FoundItems();
        cursor.stretch = cursor.single = 0;
        cursor.nextItem();
    });
}

int nextRow(sqlite3_vtab_cursor *handle)
{
    RowCursor &cursor = cursorOf(handle);
    return ++cursor.row < cursor.rows ? SQLITE_OK : guarded(cursor.table.connection, [&] { cursor.nextItem(); });
}

int giveColumn(sqlite3_vtab_cursor *handle, sqlite3_context *result, int column)
{
    RowCursor &cursor = cursorOf(handle);
    return guarded(cursor.table.connection, [&] {
        const Source &source = cursor.table.source;
        Value value;
        if (source.columns[std::size_t(column)].lookup != Lookup::Thread)
            value = cursor.reader->value(cursor.row, column);
        else if (const ThreadIndex thread = source.groups[cursor.place.group].thread; thread != noThread)
            value = std::int64_t(thread);
        if (const auto *integer = std::get_if<std::int64_t>(&value))
            sqlite3_result_int64(result, *integer);
        else if (const auto *real = std::get_if<double>(&value))
            sqlite3_result_double(result, *real);
        else if (const auto *text = std::get_if<std::string_view>(&value))
            sqlite3_result_text(result, text->empty() ? "" : text->data(), int(text->size()), SQLITE_TRANSIENT);
    });
}

/// SQLite tells rows apart by it when it combines the searches for `a OR b`.
int giveRowId(sqlite3_vtab_cursor *handle, sqlite3_int64 *id)
{
    const RowCursor &cursor = cursorOf(handle);
    constexpr int rowBits = 26;
    const std::uint64_t item = cursor.table.firstItems[cursor.place.group] + cursor.place.item;
    const std::uint64_t number = (item << rowBits) + cursor.row;
    *id = sqlite3_int64(number);
    return SQLITE_OK;
}

// Without `xCreate`, a module is a table of its own name, and without `xUpdate` it cannot be changed.
const sqlite3_module readOnlyModule{
    .xConnect = connectTable,
    .xBestIndex =
        [](sqlite3_vtab *table, sqlite3_index_info *search) {
            return guarded(tableOf(table).connection, [&] { planSearch(tableOf(table), *search); });
        },
    .xDisconnect =
        [](sqlite3_vtab *table) {
            delete &tableOf(table);
            return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
            return guarded(tableOf(table).connection, [&] { *cursor = new RowCursor(tableOf(table)); });
        },
    .xClose =
        [](sqlite3_vtab_cursor *cursor) {
            delete &cursorOf(cursor);
            return SQLITE_OK;
        },
    .xFilter = filterRows,
    .xNext = nextRow,
    .xEof = [](sqlite3_vtab_cursor *cursor) { return int(cursorOf(cursor).rows == 0); },
    .xColumn = giveColumn,
    .xRowid = giveRowId,
};

} // namespace

void addVirtualTable(sqlite3 *database, const std::string &name, Connection &connection)
{
    if (sqlite3_create_module(database, name.c_str(), &readOnlyModule, &connection) != SQLITE_OK)
        throw std::bad_alloc();
}

} // namespace corelane::sql
