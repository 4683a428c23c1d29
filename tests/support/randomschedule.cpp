#include "tests/support/randomschedule.h"

#include <deque>
#include <numeric>
#include <random>

#include <fmt/format.h>

namespace corelane::test {
namespace {

QString describeRun(std::int64_t core, TargetId tid, Span span, EndReason reason)
{
    return QString::fromStdString(fmt::format("{} {} {} {} {}", core, tid, span.begin, span.end, nameOf(reason)));
}

} // namespace

void playRandomSchedule(const ScheduleRecipe &recipe, const std::function<void(const KernelEvent &)> &play)
{
    std::mt19937 random(recipe.seed);
    const auto below = [&](std::size_t bound) { return std::size_t(random() % bound); };
    std::vector<TargetId> running(std::size_t(recipe.cores));
    std::deque<TargetId> queued;
    std::vector<TargetId> asleep(std::size_t(recipe.threads));
    std::iota(asleep.begin(), asleep.end(), ScheduleRecipe::firstTid);

    Time time = 1'000'000'000'000;
    for (std::int64_t switches = 0; switches < recipe.switches;) {
        time += Time(1 + below(20)) * 1000;
        const std::size_t core = below(running.size());
        KernelEvent event{.time = time, .core = int(core), .from = running[core]};
        if (!asleep.empty() && queued.size() < running.size() && below(5) < 2) {
            std::swap(asleep[below(asleep.size())], asleep.back());
            event.isWake = true;
            event.to = queued.emplace_back(asleep.back());
            asleep.pop_back();
            play(event);
        } else if (event.from != 0 || !queued.empty()) {
            if (!queued.empty() && (event.from == 0 || below(4) > 0)) {
                event.to = queued.front();
                queued.pop_front();
            }
            if (event.from != 0 && event.to != 0 && below(3) == 0) {
                queued.push_back(event.from);
            } else if (event.from != 0) {
                event.reason = EndReason::Sleep;
                asleep.push_back(event.from);
            }
            running[core] = event.to;
            ++switches;
            play(event);
        }
    }
}

RandomSchedule randomSchedule(const ScheduleRecipe &recipe)
{
    RandomSchedule schedule;
    playRandomSchedule(recipe, [&](const KernelEvent &event) { schedule.events.push_back(event); });
    for (int core = 0; core < recipe.cores; ++core) {
        KernelEvent previous;
        for (const KernelEvent &event : schedule.events) {
            if (event.isWake || event.core != core)
                continue;
            if (previous.to != 0)
                schedule.runs << describeRun(core, previous.to, {previous.time, event.time}, event.reason);
            previous = event;
        }
        if (previous.to != 0)
            schedule.runs << describeRun(core, previous.to, {previous.time, schedule.events.back().time},
                                         EndReason::End);
    }
    return schedule;
}

QStringList describeRuns(const Trace &trace)
{
    QStringList runs;
    if (!trace.recorded)
        return runs;
    for (const CoreLane &core : trace.recorded->cores) {
        for (const Run &run : core.runs)
            runs << describeRun(core.id, trace.threads[run.thread].tid, run.span, run.reason);
    }
    return runs;
}

TargetId randomSchedulePid(TargetId tid)
{
    return tid - tid % 8;
}

std::string randomScheduleName(TargetId tid)
{
    constexpr std::array names{"server", "worker", "worker", "worker", "render thread", "io-pool", "gc", "net:rx"};
    return tid == 0 ? "swapper" : names.at(std::size_t(tid % 8));
}

} // namespace corelane::test
