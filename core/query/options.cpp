#include "core/query/options.h"

#include <fmt/format.h>

#include <algorithm>

namespace corelane {
namespace {

bool agreeIn(const AnalysisOption &option, const AnalysisOptions &first, const AnalysisOptions &second)
{
    return std::visit([&](auto member) { return first.*member == second.*member; }, option.member);
}

} // namespace

std::span<const AnalysisOption> analysisOptionList()
{
    using Options = AnalysisOptions;
    constexpr bool keepsProfile = false;
    static const std::vector<AnalysisOption> list{
        {"--group-by",
         "",
         "functions: what a row is",
         &Options::groupBy,
         {"function", "symbol", "line", "module", "process", "thread"},
         keepsProfile},
        {"--event", "NAME", "The event or sample type that counts (default: the first that has samples)",
         &Options::event},
        {"--label", "KEY=VALUE", "Only the samples with this label, which `table labels` lists; may repeat",
         &Options::labels},
        {"--metric", "COLUMN", "Heap profiles: the column that weighs stacks (default: total_size)",
         &Options::heapMetric},
        {"--name", "TEXT", "durations: the slice; flamegraph: the text to highlight", &Options::name, {}, keepsProfile},
        {"--no-inline",
         "",
         "functions: count inlined code for the function that holds it",
         &Options::ignoresInlining,
         {},
         keepsProfile},
        {"--inverted", "", "flamegraph: grow from the leaves", &Options::inverted, {}, keepsProfile},
        {"--by", "", "switches: how to split them", &Options::switchesBy, {"cause", "thread", "syscall"}, keepsProfile},
        {"--cache-size",
         "BYTES",
         "caches: bytes in each core's data cache (default: 32K)",
         &Options::cacheBytes,
         {},
         keepsProfile},
        {"--cache-ways", "N", "caches: lines in a set (default: 8)", &Options::cacheWays, {}, keepsProfile},
        {"--cache-line", "BYTES", "caches: bytes in a line (default: 64)", &Options::cacheLineBytes, {}, keepsProfile},
    };
    return list;
}

std::vector<std::string> argumentsFor(const AnalysisOptions &options)
{
    std::vector<std::string> words;
    for (const AnalysisOption &option : analysisOptionList()) {
        const std::string flag(option.flag);
        const auto add = [&]<class Value>(Value AnalysisOptions::*member) {
            if constexpr (std::is_same_v<Value, bool>) {
                words.push_back(flag);
            } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
                for (const std::string &value : options.*member)
                    words.insert(words.end(), {flag, value});
            } else {
                words.insert(words.end(), {flag, fmt::to_string(options.*member)});
            }
        };
        if (!agreeIn(option, options, {}))
            std::visit(add, option.member);
    }
    return words;
}

AnalysisOptions withFallback(AnalysisOptions options, const AnalysisOptions &fallback)
{
    for (const AnalysisOption &option : analysisOptionList()) {
        if (agreeIn(option, options, {}))
            std::visit([&](auto member) { options.*member = fallback.*member; }, option.member);
    }
    return options;
}

bool giveSameProfile(const AnalysisOptions &first, const AnalysisOptions &second)
{
    return std::ranges::all_of(analysisOptionList(), [&](const AnalysisOption &option) {
        return !option.changesProfile || agreeIn(option, first, second);
    });
}

} // namespace corelane
