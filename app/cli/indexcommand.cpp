#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/load.h"

#include <QRegularExpression>
#include <fmt/format.h>

namespace corelane::cli {
namespace {

struct IndexArguments {
    std::vector<std::string> paths;
    std::string shard = "1/1";
    LoadArguments load;
};

Shard parseShard(const std::string &text)
{
    const QRegularExpressionMatch match =
        QRegularExpression(R"(^(\d{1,9})/(\d{1,9})$)").match(QString::fromStdString(text));
    const Shard shard{match.captured(1).toUInt(), match.captured(2).toUInt()};
    if (shard.number < 1 || shard.number > shard.count)
        throw UsageError(fmt::format("\"{}\" is no shard. Give K/N with K from 1 to N, such as 2/8.", text));
    return shard;
}

Action defineIndex(CLI::App &parser)
{
    const auto given = std::make_shared<IndexArguments>();
    addPaths(parser, given->paths);
    parser.add_option("--shard", given->shard, "Index only share K of N, from 1; the shares are of about equal size")
        ->option_text("K/N");
    given->load.addTo(parser);
    return [given] {
        const Shard shard = parseShard(given->shard);
        const LoadOptions options = given->load.options();
        if (options.cacheDir.empty())
            throw UsageError("`index` does nothing but fill the cache. Leave out --no-cache.");
        const IndexReport report =
            indexTrace({given->paths.begin(), given->paths.end()}, shard, options, given->load.job());
        printWarnings(report.warnings);
        printResult(fmt::format("Indexed {} into {}; {} already there.\n",
                                formatCount(std::int64_t(report.indexed), "input"),
                                printable(options.cacheDir.string()), formatCount(std::int64_t(report.cached))));
        return Done;
    };
}

const Registered<Command> indexCommand({"index", "Fill the index cache, so that a trace opens at once", 80,
                                        defineIndex});

} // namespace
} // namespace corelane::cli
