#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/output/writer.h"

namespace corelane::cli {
namespace {

struct ConvertArguments {
    std::vector<std::string> paths;
    std::string output;
    std::string format;
    QueryArguments query;
};

Action defineConvert(CLI::App &parser)
{
    const auto given = std::make_shared<ConvertArguments>();
    addPaths(parser, given->paths);
    parser.add_option("-o,--output", given->output, "The file to write, or - for stdout")
        ->required()
        ->option_text("OUT");
    parser.add_option("--as", given->format, "Its format")
        ->required()
        ->check(CLI::IsMember(Registered<Writer>::names()));
    given->query.addTo(parser);
    return [given] {
        const Query query = given->query.open(given->paths);
        given->query.protectInputs(*query.trace, given->output, given->format);
        printWarnings(Registered<Writer>::find(given->format)->write(query, given->output, given->query.job()));
        return Done;
    };
}

const Registered<Command> convertCommand({"convert", "Write a trace or profile in another format", 70, defineConvert});

} // namespace
} // namespace corelane::cli
