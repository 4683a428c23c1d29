#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "core/base/text.h"
#include "core/record/targetuse.h"

#include <fmt/format.h>

#include <thread>

namespace corelane::cli {
namespace {

struct TargetsArguments {
    TextFormat format = TextFormat::Text;
    std::optional<std::string> cgroup;
    double seconds = 0.5;
};

struct TargetRow {
    const TargetUse *use = nullptr;
    std::size_t depth = 0;
    std::string job;
    Cell pid;
};

void listTargets(const std::vector<TargetUse> &targets, const TargetRow &place, std::vector<TargetRow> &rows)
{
    for (const TargetUse &target : targets) {
        TargetRow row = place;
        row.use = &target;
        if (target.kind == TargetKind::Job)
            row.job += "/" + target.name;
        if (target.kind == TargetKind::Process)
            row.pid = target.id;
        rows.push_back(row);
        ++row.depth;
        listTargets(target.children, row, rows);
    }
}

Table targetsTable(std::vector<TargetRow> rows)
{
    const auto detailOf = [](TargetKind kind) {
        return [kind](const TargetRow &row) { return row.use->kind == kind ? Cell(row.use->detail) : Cell(); };
    };
    return TableBuilder<TargetRow>()
        .column({"kind"}, [](const TargetRow &row) { return std::string(nameOf(row.use->kind)); })
        .column({"job"}, [](const TargetRow &row) { return row.job.empty() ? "/" : row.job; })
        .column({"pid"}, [](const TargetRow &row) { return row.pid; })
        .column({"tid"},
                [](const TargetRow &row) { return row.use->kind == TargetKind::Thread ? Cell(row.use->id) : Cell(); })
        .column({"name"}, [](const TargetRow &row) { return row.use->name; })
        .column({"cores"}, [](const TargetRow &row) { return row.use->cores; })
        .column({"folder"}, detailOf(TargetKind::Job))
        .column({"command"}, detailOf(TargetKind::Process))
        .build(std::move(rows));
}

void printTargetTree(const std::vector<TargetRow> &rows)
{
    constexpr std::size_t commandBytes = 100;
    printResult(fmt::format("{:<8}{:>8}{:>7}  {}\n", "Kind", "ID", "CPU", "Name"));
    for (const TargetRow &row : rows) {
        const TargetUse &use = *row.use;
        const bool isJob = use.kind == TargetKind::Job;
        const bool isCut = !isJob && use.detail.size() > commandBytes;
        const std::string detail = isCut ? use.detail.substr(0, commandBytes) + "..." : use.detail;
        printResult(fmt::format("{:<8}{:>8}{:>6.0f}%  {}{}{}\n", nameOf(use.kind), isJob ? "" : std::to_string(use.id),
                                use.cores * 100, std::string(2 * row.depth, ' '), printable(use.name),
                                detail.empty() ? "" : "  (" + printable(detail) + ")"));
    }
}

int printTargets(const TargetsArguments &given)
{
    const auto snapshot = [&] { return given.cgroup ? snapshotJob(*given.cgroup, {}, {}) : snapshotSystem({}, {}); };
    const Snapshot before = snapshot();
    std::this_thread::sleep_for(std::chrono::duration<double>(given.seconds));
    const std::vector<TargetUse> targets = targetUse(before, given.seconds > 0 ? snapshot() : before);
    std::vector<TargetRow> rows;
    listTargets(targets, {}, rows);
    if (given.format == TextFormat::Text)
        printTargetTree(rows);
    else
        printTable(targetsTable(std::move(rows)), given.format);
    return Done;
}

Action defineTargets(CLI::App &parser)
{
    const auto given = std::make_shared<TargetsArguments>();
    addFormatOption(parser, given->format);
    parser.add_option("--cgroup", given->cgroup, "Only this job and what is below it")->option_text("DIR");
    parser.add_option("--interval", given->seconds, "How long to measure CPU use for (default: 0.5)")
        ->check(CLI::Range(0.0, 3600.0))
        ->option_text("SECONDS");
    return [given] { return printTargets(*given); };
}

const Registered<Command> targetsCommand({"targets", "List the running jobs, processes and threads", 100,
                                          defineTargets});

} // namespace
} // namespace corelane::cli
