#pragma once

#include "core/query/query.h"

namespace corelane::test {

inline constexpr Time ms = 1'000'000;

/// A small recorded schedule, written in code. The calls about one thread must come in time order.
class SmallSchedule {
public:
    static constexpr TargetId pid = 100;

    /// The cores have the ids 0 to `cores` - 1. The schedule `recordsWakes` until told otherwise.
    explicit SmallSchedule(std::size_t cores);

    /// The first is the process's main thread, with the tid `pid`; the others count up from it.
    ThreadIndex thread(std::string name);
    /// Afterwards the thread is runnable, blocked (in `blockCause`, if given), gone or unknown, as `reason` says.
    void run(ThreadIndex thread, std::uint32_t core, Span span, EndReason reason = EndReason::Sleep,
             std::string_view blockCause = {});
    /// Creates or wakes the thread. With no `waker`, an interrupt did.
    void wake(ThreadIndex thread, Time time, ThreadIndex waker = noThread);

    [[nodiscard]] std::shared_ptr<const Trace> build() const;
    /// Everything in `build()`.
    [[nodiscard]] Query query() const;

    /// For anything else: flags, a core's waits, samples or slices.
    Schedule schedule;
    Trace trace;
};

} // namespace corelane::test
