#pragma once

#include "core/import/waits/loggedcall.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

// What ended the waits that share no object with their cause.
namespace corelane {

struct CallLog {
    /// By thread, then by time.
    std::span<const LoggedCall> calls;
    /// One for each wait. A loop of yields has its last.
    std::span<const LoggedCall *const> waitCalls;
    std::span<const Thread> threads;
    const Schedule &schedule;
};

/// Gives reads of local sockets, polls, interrupted sleeps and yields the call of another thread that most likely ended
/// them. Joins must have their causes already.
void inferCauses(const CallLog &log, Synchronization &result);

/// A wait that times out is no sleep if the thread only tries again, and ends no older wait of another in between.
/// Otherwise it is a timer that stops when the last of them is ended.
void markRetries(const CallLog &log, Synchronization &result);

} // namespace corelane
