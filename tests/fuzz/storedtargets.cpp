#include "core/import/tracecache.h"
#include "core/symbols/symbolize.h"
#include "models/document/savedview.h"
#include "tests/fuzz/target.h"
#include "tests/support/drmemtracebuilder.h"
#include "tests/support/randomdrmemtrace.h"

// What Corelane writes for itself, and reads back.
namespace corelane::fuzz {
namespace {

/// Between them, these have every part that an entry can hold.
Seeds traceCacheSeeds()
{
    Seeds seeds;
    for (const char *name : {"chrome-json", "fxt", "perf", "perfetto"}) {
        for (const std::string &file : Registered<Target>::find(name)->seeds()) {
            Trace trace = *test::openQuery(place("input", file)).trace;
            trace.targets = {};
            seeds.push_back(packTrace(trace).value());
        }
    }
    return seeds;
}

void runTraceCache(std::string_view input)
{
    std::optional<Trace> trace = unpackTrace(input);
    if (!trace)
        return;
    trace->paths = {workFolder().path("input")};
    completeTargets(*trace);
    symbolizeTrace(*trace, {}, serialJob());
    makeTables(test::queryOf(std::make_shared<const Trace>(std::move(*trace))));
}

const std::shared_ptr<const Trace> &viewedTrace()
{
    static const std::shared_ptr<const Trace> trace =
        test::openQuery(test::writeDrmemtrace(workFolder(), test::randomDrInputs(1, 3, 10), "viewed")).trace;
    return trace;
}

Seeds savedViewSeeds()
{
    const ViewState busy{
        .choice = {ScheduleKind::Simulated, {.quantum = 9, .priorities = {{100, 2}}, .bindings = {{101, {0, 1}}}}},
        .zoom = Span{1, 50},
        .range = Span{2, 9},
        .threads = std::vector<ThreadIndex>{0, 2},
        .timeline = {.pins = {{TrackKind::Thread, 1}},
                     .folds = {{{TrackKind::Thread, 2}, true}},
                     .marks = {{5, Axis::Steps, "here"}}}};
    Seeds seeds;
    for (const ViewState &view : {ViewState{.choice = {ScheduleKind::Replay}}, busy}) {
        saveView(workFolder().path("view"), *viewedTrace(), view);
        seeds.push_back(test::contentOf(workFolder().path("view")));
    }
    return seeds;
}

void runSavedView(std::string_view input)
{
    const ViewState view = loadView(place("view", input), *viewedTrace());
    makeTables({.trace = viewedTrace(),
                .choice = view.choice,
                .schedule = makeSchedule(*viewedTrace(), view.choice, serialJob()),
                .range = view.range,
                .threads = view.threads});
}

const Registered<Target> traceCacheTarget({.name = "trace-cache", .seeds = traceCacheSeeds, .run = runTraceCache});
const Registered<Target> savedViewTarget({.name = "saved-view", .seeds = savedViewSeeds, .run = runSavedView});

} // namespace
} // namespace corelane::fuzz
