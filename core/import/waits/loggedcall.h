#pragma once

#include "core/trace/synchronization.h"
#include "core/tracer/waits/log.h"

namespace corelane {

/// One call of a recorded program, from its beginning to its end.
struct LoggedCall {
    /// Of no length unless `action` is `WaitLogBegin`.
    Span span;
    std::uint64_t object = 0;
    /// The `object` of its end.
    std::uint64_t result = 0;
    ThreadIndex thread = noThread;
    std::uint32_t stack = noIndex;
    std::uint32_t value = 0;
    /// The same for calls in one process between two of its execs.
    std::uint32_t addressSpace = 0;
    WaitLogAction action : 8 = WaitLogBegin;
    WaitLogCall call : 8 = WaitLogMutex;
    WaitLogOutcome outcome : 8 = WaitLogDone;
    /// Nothing that the thread logged follows its beginning.
    bool isUnfinished = false;
};

} // namespace corelane
