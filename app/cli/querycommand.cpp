#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/query/sql/source.h"
#include "core/query/sql/sql.h"

#include <fmt/format.h>

namespace corelane::cli {
namespace {

struct SqlArguments {
    std::string statement;
    std::vector<std::string> paths;
    TextFormat format = TextFormat::Text;
    QueryArguments query;
};

std::string rawTableList()
{
    std::string list;
    for (const sql::RawTable &table : Registered<sql::RawTable>::all()) {
        std::vector<std::string> columns;
        std::ranges::transform(table.columns, std::back_inserter(columns), &sql::SourceColumn::name);
        list += fmt::format("\n  {:<16}{}", table.name, fmt::join(columns, ", "));
    }
    return list;
}

Action defineQuery(CLI::App &parser)
{
    const auto given = std::make_shared<SqlArguments>();
    parser.add_option("SQL", given->statement, "One SELECT statement, in SQLite's dialect")->required()->type_name("");
    addPaths(parser, given->paths);
    addFormatOption(parser, given->format);
    given->query.addTo(parser);
    given->query.addAnalysisOptionsTo(parser);
    parser.footer("The tables are those of `corelane table`, with _ for -, and these:" + rawTableList());
    return [given] {
        printTable(runSql(given->statement, given->query.open(given->paths), given->query.job()).table, given->format);
        return Done;
    };
}

const Registered<Command> queryCommand({"query", "Ask any question in SQL", 25, defineQuery});

} // namespace
} // namespace corelane::cli
