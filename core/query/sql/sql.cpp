#include "core/query/sql/sql.h"

#include "core/base/error.h"
#include "core/query/sql/resultrows.h"
#include "core/query/sql/tablesource.h"
#include "core/query/sql/virtualtable.h"
#include "core/query/tablekind.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>

namespace corelane {
namespace {

using SqlStatement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt *)>;

std::string sqlNameOf(const TableKind &kind)
{
    std::string name(kind.name);
    std::ranges::replace(name, '-', '_');
    return name;
}

sql::Source openSource(std::string_view name, const Query &query, const Job &job)
{
    if (const sql::RawTable *raw = Registered<sql::RawTable>::find(name)) {
        sql::Source source = raw->open(query);
        source.columns = raw->columns;
        return source;
    }
    Table table = makeTable(*std::ranges::find(Registered<TableKind>::all(), name, sqlNameOf), query, job);
    if (table.columns.empty())
        throw UsageError(fmt::format("The table {} is not in this input. {}", name, fmt::join(table.notes, " ")));
    return sql::sourceOfTable(std::move(table));
}

int authorize(void * /*unused*/, int action, const char *first, const char *second, const char * /*database*/,
              const char * /*view*/)
{
    const bool isDenied = action == SQLITE_ATTACH || action == SQLITE_DETACH || action == SQLITE_TRANSACTION
        || action == SQLITE_SAVEPOINT || (action == SQLITE_PRAGMA && sqlite3_stricmp(first, "table_info") != 0)
        || (action == SQLITE_FUNCTION
            && (sqlite3_stricmp(second, "load_extension") == 0 || sqlite3_stricmp(second, "fts3_tokenizer") == 0));
    return isDenied ? SQLITE_DENY : SQLITE_OK;
}

/// The state of `percentile(VALUE, PERCENT)`, which SQLite has only as an extension.
struct Percentile {
    std::vector<double> values;
    double percent = 0;

    static bool isNumber(sqlite3_value *given)
    {
        const int type = sqlite3_value_numeric_type(given);
        return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    }

    static void add(sqlite3_context *context, int /*count*/, sqlite3_value **given) noexcept
    try {
        auto **state = static_cast<Percentile **>(sqlite3_aggregate_context(context, sizeof(void *)));
        const double wanted = sqlite3_value_double(given[1]);
        if (!isNumber(given[1]) || wanted < 0 || wanted > 100)
            return sqlite3_result_error(context, "the second argument of percentile() must be from 0 to 100", -1);
        if (!state || sqlite3_value_type(given[0]) == SQLITE_NULL)
            return;
        if (!isNumber(given[0]))
            return sqlite3_result_error(context, "the first argument of percentile() must be a number", -1);
        *state = *state ? *state : new Percentile{{}, wanted};
        (*state)->values.push_back(sqlite3_value_double(given[0]));
    } catch (const std::bad_alloc &) {
        sqlite3_result_error_nomem(context);
    }

    static void finish(sqlite3_context *context)
    {
        auto **slot = static_cast<Percentile **>(sqlite3_aggregate_context(context, 0));
        const std::unique_ptr<Percentile> state(slot ? *slot : nullptr);
        if (!state || state->values.empty())
            return;
        std::ranges::sort(state->values);
        const double place = state->percent / 100 * double(state->values.size() - 1);
        sqlite3_result_double(context,
                              std::lerp(state->values[std::size_t(place)], state->values[std::size_t(std::ceil(place))],
                                        place - std::floor(place)));
    }
};

/// An empty database in memory, with every table as a virtual one.
class SqlDatabase {
public:
    explicit SqlDatabase(sql::Connection &connection) : m_connection(connection)
    {
        sqlite3 *opened = nullptr;
        const int status = sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
        m_handle.reset(opened);
        if (status != SQLITE_OK)
            throw std::bad_alloc();
        sqlite3_exec(opened, "PRAGMA temp_store = MEMORY; PRAGMA query_only = ON", nullptr, nullptr, nullptr);
        sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
        // A misspelt column in double quotes would silently be a text.
        sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
        sqlite3_set_authorizer(opened, authorize, nullptr);
        constexpr int stepsBetweenChecks = 10'000;
        const auto isStopped = [](void *shared) {
            return int(static_cast<sql::Connection *>(shared)->job.stop.stop_requested());
        };
        sqlite3_progress_handler(opened, stepsBetweenChecks, isStopped, &connection);
        sqlite3_create_function(opened, "percentile", 2, SQLITE_UTF8, nullptr, nullptr, Percentile::add,
                                Percentile::finish);
        for (const std::string &name : sqlTableNames())
            sql::addVirtualTable(opened, name, connection);
    }

    /// Takes the first statement off `text`. Null if there are only blanks and comments.
    SqlStatement prepare(std::string_view &text)
    {
        sqlite3_stmt *statement = nullptr;
        while (!statement && !text.empty() && text.front() != '\0') {
            const char *rest = nullptr;
            check(sqlite3_prepare_v2(m_handle.get(), text.data(), int(text.size()), &statement, &rest));
            text.remove_prefix(std::size_t(rest - text.data()));
        }
        return {statement, &sqlite3_finalize};
    }

    /// Returns `status` unless it is a failure.
    int check(int status)
    {
        if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
            return status;
        if (m_connection.failure)
            std::rethrow_exception(m_connection.failure);
        m_connection.job.checkStop();
        if (status == SQLITE_NOMEM)
            throw std::bad_alloc();
        const std::string message = sqlite3_errmsg(m_handle.get());
        if (message.starts_with("no such table"))
            throw UsageError(fmt::format("{}. The tables are: {}.", message, fmt::join(sqlTableNames(), ", ")));
        throw UsageError(message);
    }

private:
    sql::Connection &m_connection;
    std::unique_ptr<sqlite3, int (*)(sqlite3 *)> m_handle{nullptr, &sqlite3_close};
};

} // namespace

SqlResult runSql(std::string_view statement, const Query &query, const Job &job)
{
    SqlResult result;
    std::vector<std::string> notes;
    sql::Connection connection{job, [&](std::string_view name) {
                                   sql::Source source = openSource(name, query, job);
                                   std::ranges::copy(source.notes, std::back_inserter(notes));
                                   for (const sql::SourceColumn &column : source.columns)
                                       result.sourceColumns.push_back(column.name);
                                   return source;
                               }};
    SqlDatabase database(connection);
    const SqlStatement prepared = database.prepare(statement);
    if (!prepared)
        throw UsageError("The query is empty. Try: SELECT * FROM threads");
    if (database.prepare(statement))
        throw UsageError("Give one statement. WITH names the steps of a longer query.");
    sql::ResultRows rows(prepared.get());
    while (database.check(sqlite3_step(prepared.get())) == SQLITE_ROW)
        rows.addRow();
    result.table = std::move(rows).finish(query);
    result.table.notes = std::move(notes);
    result.itemsRead = connection.itemsRead;
    return result;
}

std::vector<std::string> sqlTableNames()
{
    std::vector<std::string> names = Registered<sql::RawTable>::names();
    std::ranges::transform(Registered<TableKind>::all(), std::back_inserter(names), sqlNameOf);
    return names;
}

std::vector<std::string> sqlWords()
{
    std::vector<std::string> words = sqlTableNames();
    for (const sql::RawTable &table : Registered<sql::RawTable>::all())
        std::ranges::transform(table.columns, std::back_inserter(words), &sql::SourceColumn::name);
    for (int index = 0; index < sqlite3_keyword_count(); ++index) {
        const char *keyword = nullptr;
        int length = 0;
        sqlite3_keyword_name(index, &keyword, &length);
        words.emplace_back(keyword, std::size_t(length));
    }
    words.insert(words.end(), {"avg", "count", "max", "min", "percentile", "sum"});
    return words;
}

} // namespace corelane
