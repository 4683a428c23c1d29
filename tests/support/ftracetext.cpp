#include "tests/support/ftracetext.h"

#include "core/io/outputfile.h"

#include <fmt/format.h>

namespace corelane::test {
namespace {

void appendFtraceHead(std::string &text, const KernelEvent &event, FtraceDialect dialect)
{
    const auto out = std::back_inserter(text);
    const std::string name = randomScheduleName(event.from);
    const TargetId pid = randomSchedulePid(event.from);
    if (dialect == FtraceDialect::Tracefs)
        fmt::format_to(out, "{:>16}-{:<7} ({:>7}) [{:03}] d..2. ", event.from == 0 ? "<idle>" : name, event.from,
                       event.from == 0 ? "-------" : std::to_string(pid), event.core);
    else if (dialect == FtraceDialect::PerfScript)
        fmt::format_to(out, "{:>16} {:>5}/{:<5} [{:03}] ", name, pid, event.from, event.core);
    else
        fmt::format_to(out, "{:>16}-{:<5} [{:03}] ", name, event.from, event.core);
    fmt::format_to(out, "{:5}.{:06}: {}{}: ", event.time / 1'000'000'000, event.time % 1'000'000'000 / 1000,
                   dialect == FtraceDialect::PerfScript ? "sched:" : "",
                   event.isWake ? "sched_wakeup" : "sched_switch");
}

void appendFtraceLine(std::string &text, const KernelEvent &event, FtraceDialect dialect)
{
    appendFtraceHead(text, event, dialect);
    const auto out = std::back_inserter(text);
    const std::string from = randomScheduleName(event.from);
    const std::string to = randomScheduleName(event.to);
    const bool isShort = dialect == FtraceDialect::TraceCmd || dialect == FtraceDialect::PerfScript;
    const bool sleeps = event.reason == EndReason::Sleep;
    if (event.isWake && isShort) {
        fmt::format_to(out, "{}:{} [120] CPU:{:03}\n", to, event.to, event.core);
    } else if (event.isWake) {
        fmt::format_to(out, "comm={} pid={} prio=120 target_cpu={:03}\n", to, event.to, event.core);
    } else if (isShort) {
        fmt::format_to(out, "{}:{} [120] {} ==> {}:{} [120]\n", from, event.from, sleeps ? 'S' : 'R', to, event.to);
    } else {
        const char *letters = sleeps ? "S ==>" : "R ==>";
        fmt::format_to(
            out, "prev_comm={} prev_pid={} prev_prio=120 prev_state={} next_comm={} next_pid={} next_prio=120\n", from,
            event.from, dialect == FtraceDialect::Tracefs ? letters : std::to_string(int(sleeps)), to, event.to);
    }
}

} // namespace

std::string ftraceText(const std::vector<KernelEvent> &events, FtraceDialect dialect)
{
    std::string text;
    for (const KernelEvent &event : events)
        appendFtraceLine(text, event, dialect);
    return text;
}

void writeRandomFtrace(const std::filesystem::path &file, const ScheduleRecipe &recipe, bool hasWakes)
{
    OutputFile output(file);
    std::string text = "# tracer: nop\n#\n";
    playRandomSchedule(recipe, [&](const KernelEvent &event) {
        if (hasWakes || !event.isWake)
            appendFtraceLine(text, event, FtraceDialect::Tracefs);
        if (text.size() > std::size_t(1) << 20) {
            output.write(text);
            text.clear();
        }
    });
    output.write(text);
    output.commit();
}

} // namespace corelane::test
