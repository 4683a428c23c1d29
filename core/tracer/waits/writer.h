// SPDX-License-Identifier: MIT
// Writes the calling thread's part of the log. Nothing here allocates, takes a lock, keeps a descriptor open or
// changes errno, and all of it does nothing where there is no log.
#pragma once

#include "log.h"

#include <stdbool.h>

/// Where the function that uses it returns to.
#define CALLER __builtin_return_address(0)

/// What `logEnd` needs to know of a `logBegin`.
struct Call {
    /// 0 if it was left out.
    uint64_t began;
    uint64_t serial;
    enum WaitLogCall call;
};

/// `value` is that of `WaitLogBegin`.
struct Call logBegin(enum WaitLogCall call, uint64_t object, uint32_t value, const void *caller);
void logEnd(struct Call call, enum WaitLogOutcome outcome, uint64_t result);
/// A read or write on `descriptor`. `pipeCall` is what it would be on a pipe.
struct Call logTransferBegin(int descriptor, enum WaitLogCall pipeCall, const void *caller);

/// Tries of one lock in quick succession are a spin. Returns that wait if this one has ended it.
struct Call logTry(uint64_t lock, bool isTaken, const void *caller);
/// `wait` is the call that waited for the lock, if any.
void logAcquire(enum WaitLogCall call, uint64_t lock, const struct Call *wait, const void *caller);
void logRelease(uint64_t lock, bool hasWaiters, const void *caller);
void logSignal(enum WaitLogCall call, uint64_t object, uint32_t count, const void *caller);

/// A descriptor may mean another file from now on.
void forgetDescriptors(void);
/// The process may be about to forbid the system calls that get a chunk, and would then be ended by them.
void stopLogging(void);

extern __attribute__((visibility("hidden"))) bool isLogOn;

static inline bool isLogging(void)
{
    return __atomic_load_n(&isLogOn, __ATOMIC_ACQUIRE);
}
