#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/analysis/tablekind.h"

#include <fmt/format.h>

namespace corelane::cli {
namespace {

struct TableArguments {
    std::string name;
    std::vector<std::string> paths;
    TextFormat format = TextFormat::Text;
    QueryArguments query;
};

Action defineTable(CLI::App &parser)
{
    const auto given = std::make_shared<TableArguments>();
    parser.add_option("NAME", given->name, "One of the tables listed below")
        ->required()
        ->check(CLI::IsMember(Registered<TableKind>::names()).description(""))
        ->type_name("");
    addPaths(parser, given->paths);
    addFormatOption(parser, given->format);
    given->query.addTo(parser);
    given->query.addAnalysisOptionsTo(parser);
    std::string list = "Tables, and what a row is:";
    for (const TableKind &kind : Registered<TableKind>::all())
        list += fmt::format("\n  {:<16}{}", kind.name, kind.rowIs);
    parser.footer(list);
    return [given] {
        printTable(makeTable(given->name, given->query.open(given->paths), given->query.job()), given->format);
        return Done;
    };
}

const Registered<Command> tableCommand({"table", "Print any table that the window shows", 20, defineTable});

} // namespace
} // namespace corelane::cli
