#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/analysis/findings/findings.h"
#include "core/analysis/profile/calltree.h"
#include "core/analysis/profile/queryprofile.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/processes.h"
#include "core/analysis/schedule/stalls.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"

#include "core/analysis/slices/slicetotals.h"
#include <fmt/format.h>

namespace corelane::cli {
namespace {

struct SummaryArguments {
    std::vector<std::string> paths;
    TextFormat format = TextFormat::Text;
    QueryArguments query;
};

CellObject overviewFields(const Trace &trace)
{
    return {{"format", trace.format},
            {"processes", std::ssize(trace.processes)},
            {"threads", std::ssize(trace.threads)},
            {"cores", std::int64_t(trace.coreCount)},
            {"available_cores", std::int64_t(trace.availableCores > 0 ? trace.availableCores : trace.coreCount)}};
}

CellObject countFields(const Trace &trace)
{
    CellObject fields;
    for (const Count &count : trace.counts)
        fields.push_back({count.name, count.value});
    return fields;
}

CellList diagnosticObjects(const Trace &trace)
{
    CellList objects;
    for (const auto &[code, count, offset] : trace.diagnostics)
        objects.emplace_back(
            CellObject{{"code", code}, {"count", count}, {"offset", offset ? Cell(std::int64_t(*offset)) : Cell()}});
    return objects;
}

CellList objectsOf(const Table &table)
{
    CellList rows;
    for (std::size_t row = 0; row < table.rowCount; ++row) {
        CellObject fields;
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            fields.push_back({table.columns[column].name, table.cell(row, column)});
        rows.emplace_back(std::move(fields));
    }
    return rows;
}

void printSummaryJson(const Query &query, const Job &job)
{
    const std::vector<std::string> warnings = warningsOf(query);
    CellObject summary = overviewFields(*query.trace);
    summary.push_back({"counts", countFields(*query.trace)});
    summary.push_back({"findings", objectsOf(makeTable("findings", query, job))});
    summary.push_back({"diagnostics", diagnosticObjects(*query.trace)});
    summary.push_back({"warnings", CellList(warnings.begin(), warnings.end())});
    printResult(jsonText(summary) + '\n');
}

void printSummaryCsv(const Trace &trace)
{
    CellObject fields = overviewFields(trace);
    std::ranges::move(countFields(trace), std::back_inserter(fields));
    printTable(TableBuilder<Field>()
                   .column({"name"}, [](const Field &field) { return field.name; })
                   .column({"value"}, [](const Field &field) { return field.value; })
                   .build(std::move(fields)),
               TextFormat::Csv);
}

/// Where to look next, on a machine that runs many programs.
std::string describeMachine(const Query &query, const Job &job)
{
    constexpr std::size_t mostShown = 5;
    std::string text = fmt::format("  Note: {}\n\nBusiest processes:\n", wholeSystemNote);
    const std::vector<ProcessTotals> processes = busiestProcesses(query, job);
    for (const ProcessTotals &row : std::span(processes).first(std::min(processes.size(), mostShown)))
        text += fmt::format("  {:>9}  {} (--pid {})\n", formatDuration(row.running, query.axis()),
                            printable(row.process.name), row.process.pid);
    const std::vector<Stall> stalls = longestStalls(query, job, mostShown);
    text += stalls.empty() ? "" : "\nLongest stalls:\n";
    for (const Stall &stall : stalls)
        text += fmt::format("  {}.\n", printable(describeStall(query, stall)));
    return text;
}

void printFindings(const Query &query, const Job &job)
{
    std::string text = headline(accountOf(query, job)) + '\n';
    const std::vector<Finding> findings = findingsOf(query, job);
    if (query.schedule->prediction)
        text += fmt::format("  Predicted: {}.\n", describePrediction(query));
    int rank = 0;
    for (const Finding &finding : findings) {
        text += fmt::format("  {}. {}, {}: {}\n     Best seen at {}.\n", ++rank, nameOf(finding.kind),
                            formatShare(finding.share), printable(finding.text),
                            describeSpan(query, finding.evidence.span.value_or(Span())));
    }
    if (findings.empty())
        text += fmt::format("  {}\n", noFindingsText);
    for (const std::string &caveat : caveatsOf(*query.schedule))
        text += fmt::format("  Note: {}\n", caveat);
    if (isWholeSystem(query))
        text += describeMachine(query, job);
    printResult(text + '\n');
}

void printHottestFunctions(const Query &query, const Job &job)
{
    constexpr std::size_t mostShown = 5;
    const std::shared_ptr<const Profile> profile = profileOf(query, job);
    std::vector<std::pair<std::int64_t, std::uint32_t>> self(profile->functions.size());
    std::int64_t all = 0;
    for (const Sample &sample : profile->samples) {
        all += sample.value;
        if (const std::vector<std::uint32_t> &stack = profile->stacks[sample.stack]; !stack.empty()) {
            const std::uint32_t function = profile->locations[stack.front()].frames.front().function;
            self[function] = {self[function].first + sample.value, function};
        }
    }
    if (all <= 0)
        return;
    std::ranges::stable_sort(self, std::greater(), [](const auto &entry) { return entry.first; });
    std::string text = fmt::format(
        "Hottest functions, of {}{}:\n", printable(formatAmount(all, profile->unit)),
        profile->name.empty() || profile->name == profile->unit ? "" : " (" + printable(profile->name) + ")");
    for (std::size_t rank = 0; rank < std::min(self.size(), mostShown) && self[rank].first > 0; ++rank) {
        const Function &function = profile->functions[self[rank].second];
        const bool addsModule = !function.module.empty() && !function.name.starts_with(function.module);
        text += fmt::format("  {:>6}  {}{}\n", formatShare(double(self[rank].first) / double(all)),
                            printable(function.name), addsModule ? " in " + printable(function.module) : "");
    }
    for (const std::string &note : profileNotes(query, *profile))
        text += fmt::format("  Note: {}\n", printable(note));
    printResult(text + '\n');
}

void printLongestSlices(const Query &query, const Job &job)
{
    constexpr std::size_t mostShown = 5;
    std::vector<SliceTotals> totals = sliceTotals(query, job);
    std::ranges::stable_sort(totals, std::greater(), &SliceTotals::self);
    std::string text = "Slices with the most self time:\n";
    for (const SliceTotals &row : std::span(totals).first(std::min(totals.size(), mostShown)))
        text += fmt::format("  {:>9}  {} ({}{})\n", formatNanoseconds(row.self),
                            printable(query.events().slices->names[row.name]), formatCount(row.calls, "call"),
                            row.unended > 0 ? fmt::format(", of which {} did not end", formatCount(row.unended)) : "");
    printResult(totals.empty() ? "" : text + '\n');
}

void printSummaryText(const Query &query, const Job &job)
{
    const Trace &trace = *query.trace;
    if (whyNoSchedule(query).empty() && !query.span().empty())
        printFindings(query, job);
    if (!trace.profiles.empty())
        printHottestFunctions(query, job);
    if (!hasCores(query) && whyNoSlices(query).empty())
        printLongestSlices(query, job);
    if (!query.schedule && trace.format == "perf")
        printResult("It has no schedule, so it cannot show what ran on each core. To get one, add --switch-events "
                    "--sample-cpu to perf record (and --show-switch-events to perf script), or use corelane "
                    "record.\n\n");
    printResult(fmt::format("{}: {}, {}, {}, {}\n", printable(titleOf(trace)), trace.format,
                            formatCount(std::ssize(trace.processes), "process"),
                            formatCount(std::ssize(trace.threads), "thread"),
                            formatCount(std::int64_t(trace.coreCount), "core")));
    if (const std::string scope = describe(query); !scope.empty())
        printResult(scope + '\n');
    printResult("\n");
    for (const Count &count : trace.counts)
        printResult(fmt::format("  {:<26}{:>16}\n", count.name, formatCount(count.value)));
}

Action defineSummary(CLI::App &parser)
{
    const auto given = std::make_shared<SummaryArguments>();
    addPaths(parser, given->paths);
    addFormatOption(parser, given->format);
    given->query.addTo(parser);
    return [given] {
        const Query query = given->query.open(given->paths);
        if (given->format == TextFormat::Json)
            printSummaryJson(query, given->query.job());
        else if (given->format == TextFormat::Csv)
            printSummaryCsv(*query.trace);
        else
            printSummaryText(query, given->query.job());
        return Done;
    };
}

const Registered<Command> summaryCommand({"summary", "Say what is in a trace or profile", 10, defineSummary});

} // namespace
} // namespace corelane::cli
