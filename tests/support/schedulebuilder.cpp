#include "tests/support/schedulebuilder.h"

#include "core/base/limits.h"
#include "tests/support/scratch.h"

namespace corelane::test {
namespace {

ThreadState stateAfterRun(EndReason reason)
{
    switch (reason) {
    case EndReason::Block:
    case EndReason::Sleep:
    case EndReason::Direct:
        return ThreadState::Blocked;
    case EndReason::Uninterruptible:
        return ThreadState::Uninterruptible;
    case EndReason::Exit:
        return ThreadState::Absent;
    case EndReason::Lost:
    case EndReason::Window:
    case EndReason::End:
        return ThreadState::Unknown;
    default:
        return ThreadState::Runnable;
    }
}

} // namespace

SmallSchedule::SmallSchedule(std::size_t cores)
    : schedule{.recordsWakes = true}, trace{.format = "ftrace", .paths = {"small.txt"}, .coreCount = cores}
{
    for (std::size_t core = 0; core < cores; ++core)
        schedule.cores.push_back({.id = std::int64_t(core)});
}

ThreadIndex SmallSchedule::thread(std::string name)
{
    const auto index = ThreadIndex(trace.threads.size());
    trace.threads.push_back({.pid = pid, .tid = pid + index, .name = std::move(name)});
    schedule.threads.emplace_back();
    return index;
}

void SmallSchedule::run(ThreadIndex thread, std::uint32_t core, Span span, EndReason reason,
                        std::string_view blockCause)
{
    StateChange after{.time = span.end, .state = stateAfterRun(reason)};
    if (!blockCause.empty()) {
        std::vector<std::string> &causes = schedule.blockCauses;
        after.detail = std::uint32_t(std::ranges::find(causes, blockCause) - causes.begin());
        if (after.detail == causes.size())
            causes.emplace_back(blockCause);
    }
    schedule.cores.at(core).runs.push_back({span, thread, reason});
    schedule.threads.at(thread).push_back({span.begin, core, ThreadState::Running});
    schedule.threads.at(thread).push_back(after);
}

void SmallSchedule::wake(ThreadIndex thread, Time time, ThreadIndex waker)
{
    schedule.threads.at(thread).push_back({time, waker, ThreadState::Runnable, true});
}

std::shared_ptr<const Trace> SmallSchedule::build() const
{
    Schedule built = schedule;
    Span span{limits::time, -limits::time};
    for (const std::vector<StateChange> &changes : built.threads) {
        if (!changes.empty())
            span = {std::min(span.begin, changes.front().time), std::max(span.end, changes.back().time)};
    }
    built.span = span.begin <= span.end ? span : Span();
    for (CoreLane &core : built.cores) {
        core.active = built.span;
        std::ranges::sort(core.runs, {}, [](const Run &run) { return std::pair(run.span.begin, run.span.end); });
    }
    Trace result = trace;
    result.span = built.span;
    result.recorded = std::make_shared<const Schedule>(std::move(built));
    completeTargets(result);
    return std::make_shared<const Trace>(std::move(result));
}

Query SmallSchedule::query() const
{
    return queryOf(build());
}

} // namespace corelane::test
