#include "app/cli/againstarguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/query/compare.h"
#include "core/query/condition.h"

#include <fmt/format.h>

namespace corelane::cli {
namespace {

/// What `table` and `compare` share.
struct TableArguments {
    std::string name;
    std::vector<std::string> paths;
    TextFormat format = TextFormat::Text;
    std::vector<std::string> failIf;
    QueryArguments query;

    void addName(CLI::App &parser)
    {
        parser.add_option("NAME", name, "One of the tables listed below")
            ->required()
            ->check(CLI::IsMember(Registered<TableKind>::names()).description(""))
            ->type_name("");
        std::string list = "Tables, and what a row is:";
        for (const TableKind &kind : Registered<TableKind>::all())
            list += fmt::format("\n  {:<16}{}", kind.name, kind.rowIs);
        parser.footer(list);
    }

    void addOptions(CLI::App &parser)
    {
        addFormatOption(parser, format);
        parser.add_option("--fail-if", failIf, "Exit with 3 if any row meets it, such as 'share>10%'; may repeat")
            ->allow_extra_args(false)
            ->option_text("'COLUMN>VALUE'");
        query.addTo(parser);
        query.addAnalysisOptionsTo(parser);
    }

    [[nodiscard]] std::vector<Condition> conditions() const { return {failIf.begin(), failIf.end()}; }
};

ExitStatus printAndCheck(const Table &table, TextFormat format, const std::vector<Condition> &conditions)
{
    constexpr std::size_t mostNamed = 20;
    // The notes say why there is no column to test.
    if (table.columns.empty() && !conditions.empty())
        printWarnings(table.notes);
    std::vector<std::string> failures;
    for (const Condition &condition : conditions) {
        const std::vector<std::size_t> rows = condition.rowsMeeting(table);
        for (const std::size_t row : std::span(rows).first(std::min(rows.size(), mostNamed)))
            failures.push_back(condition.text() + ": " + condition.describeRow(table, row));
        if (rows.size() > mostNamed)
            failures.push_back(condition.text() + ": and "
                               + formatCount(std::ssize(rows) - Time(mostNamed), "more row"));
    }
    printTable(table, format);
    for (const std::string &failure : failures)
        printMessage("failed", failure);
    return failures.empty() ? Done : ConditionMet;
}

Action defineTable(CLI::App &parser)
{
    const auto given = std::make_shared<TableArguments>();
    given->addName(parser);
    addPaths(parser, given->paths);
    given->addOptions(parser);
    return [given] {
        const std::vector<Condition> conditions = given->conditions();
        return printAndCheck(makeTable(given->name, given->query.open(given->paths), given->query.job()), given->format,
                             conditions);
    };
}

Action defineCompare(CLI::App &parser)
{
    const auto given = std::make_shared<TableArguments>();
    const auto against = std::make_shared<AgainstArguments>();
    given->addName(parser);
    parser.add_option("A", given->paths.emplace_back(), "The trace or profile to start from")
        ->required()
        ->type_name("");
    against->addTo(parser, AgainstArguments::Positional);
    given->query.addOffsetOptionTo(parser);
    given->addOptions(parser);
    return [given, against] {
        const std::vector<Condition> conditions = given->conditions();
        if (!against->isGiven())
            throw UsageError("There is nothing to compare with. Name B, or another schedule of A with --cores-b N.");
        const Query a = given->query.open(given->paths);
        if (given->query.offset() != 0 && !a.range)
            printMessage("warning", "--offset moves the range of B, so it does nothing without --from or --to.");
        const Query b = against->open(a, given->query, given->query.offset());
        const Table table = compareTables(*Registered<TableKind>::find(given->name), a, b, given->query.job());
        if (given->format == TextFormat::Text && !a.extent().empty() && !b.extent().empty())
            printResult(describeChange(a, b) + "\n\n");
        return printAndCheck(table, given->format, conditions);
    };
}

const Registered<Command> tableCommand({"table", "Print any table that the window shows", 20, defineTable});
const Registered<Command> compareCommand({"compare", "Print a table for two traces, or two schedules of one", 50,
                                          defineCompare});

} // namespace
} // namespace corelane::cli
