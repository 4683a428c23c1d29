#include "tests/support/smallsystem.h"

#include "core/trace/slices.h"

namespace corelane::test {

SmallSchedule smallSystem()
{
    constexpr Time us = 1000;
    SmallSchedule made(2);
    const ThreadIndex main = made.thread("main");
    const ThreadIndex render = made.thread("render");
    const ThreadIndex binder = made.thread("binder");
    made.trace.processes.push_back({.pid = SmallSchedule::pid, .name = "app"});
    made.run(main, 0, {0, 100 * us}, EndReason::Sleep, "futex");
    made.run(render, 0, {100 * us, 500 * us});
    made.run(binder, 0, {500 * us, 720 * us});
    made.wake(main, 700 * us, binder);
    made.run(main, 0, {720 * us, 1000 * us}, EndReason::End);
    for (Time daemon = 0; daemon < 12; ++daemon) {
        const ThreadIndex thread = made.thread(std::string(1, char('a' + daemon)) + "d");
        made.trace.threads[thread].pid = made.trace.threads[thread].tid;
        made.run(thread, 1, {80 * us * daemon, 80 * us * daemon + (70 - daemon) * us});
    }
    for (int idle = 0; idle < 3; ++idle)
        made.thread("");
    made.schedule.cores[0].interrupts = {{{40 * us, 60 * us}}};

    Slices slices{.names = {"frame", "layout", "vsync", "fetch", "irq/timer"}};
    const std::uint32_t arguments = slices.arguments.add(R"("view":"Caf\u00e9 list","rows":12)");
    slices.tracks = {
        {.thread = main,
         .slices = {{{10 * us, 900 * us}, 0},
                    {.span = {50 * us, 800 * us}, .name = 1, .depth = 1, .parent = 0, .arguments = arguments},
                    {.span = {950 * us, 950 * us}, .name = 2, .isInstant = true}},
         .id = "main"},
        {.name = "fetches",
         .slices = {{{820 * us, 990 * us}, 3}},
         .process = SmallSchedule::pid,
         .kind = SliceKind::Asynchronous,
         .id = "fetches"},
        {.name = "Interrupts",
         .slices = {{{40 * us, 60 * us}, 4}},
         .core = 0,
         .kind = SliceKind::Interrupts,
         .id = "irq"}};
    slices.counters = {{.name = "memory", .points = {{0, 5}}, .process = SmallSchedule::pid, .id = "memory"},
                       {.name = "Frequency", .points = {{0, 2e9}}, .core = 1, .id = "frequency"}};
    slices.flows = {{{0, 1}, {1, 0}}};
    made.trace.slices = std::make_shared<const Slices>(std::move(slices));
    return made;
}

} // namespace corelane::test
