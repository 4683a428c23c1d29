// SPDX-License-Identifier: MIT
// The log of waits, which the preloaded library writes and Corelane reads. Numbers have the machine's byte order.
//
// The first page is the header. Each thread of each process then takes chunks, whole pages long, from the same
// shared file, so what it logged is there however it ends. A chunk holds entries, in the order in which they happened.
#pragma once

#include <stdint.h>

#define WAIT_LOG_MAGIC "CLWAITS"
/// The environment variable that holds the path of the log.
#define WAIT_LOG_VARIABLE "CORELANE_WAIT_LOG"

enum {
    WaitLogVersion = 1,
    WaitLogPage = 4096,
    /// Past this many entries a second, a thread leaves out the calls that did not wait. Past twice as many, all.
    WaitLogEntriesPerSecond = 500000,
    /// Set in the address of an object that processes share.
    WaitLogSharedBit = 1,
    WaitLogRepeatsInEntry = 4,
};

struct WaitLogHeader {
    char magic[8];
    uint64_t version;
    uint64_t capacity;
    /// Where the next chunk goes. It may pass `capacity`.
    uint64_t used;
    /// Calls that were left out because no chunk could be had.
    uint64_t lost;
};

struct WaitLogChunk {
    /// With this header. 0 in the pages of a chunk that was never begun.
    uint32_t bytes;
    int32_t pid;
    int32_t tid;
    /// The entries that are complete.
    uint32_t entries;
    /// Calls that were left out because of the rate.
    uint64_t thinned;
};

enum WaitLogAction {
    /// From here on, the thread's stack number `stack` is the `value` return addresses in the entries that follow,
    /// three in each, innermost first.
    WaitLogStack = 1,
    /// A call that may wait. `value` is the tid that owns a mutex, another call's time limit in microseconds, or 0.
    WaitLogBegin,
    /// The call has returned. `value` is a `WaitLogOutcome`, and `object` the bytes moved, the process that ended, or
    /// the microseconds that a sleep asked for.
    WaitLogEnd,
    /// Unless `value` is 0, the thread's next step was to release it, after that many nanoseconds.
    WaitLogAcquire,
    WaitLogRelease,
    /// It ends up to `value` waits on `object`.
    WaitLogSignal,
    /// The entry is a `WaitLogRepeats`.
    WaitLogRepeat,
};

enum WaitLogCall {
    WaitLogMutex,
    WaitLogReadLock,
    WaitLogWriteLock,
    WaitLogSpinLock,
    WaitLogCondition,
    WaitLogBarrier,
    WaitLogSemaphore,
    WaitLogFutex,
    /// `object` is the tid, or 0 if the thread had ended.
    WaitLogJoinThread,
    WaitLogJoinProcess,
    WaitLogSleep,
    WaitLogPoll,
    /// `object` is the pipe's inode.
    WaitLogPipeRead,
    WaitLogPipeWrite,
    /// Of a socket that stays on this machine, whose inode is `object`, or of an eventfd.
    WaitLogLocalRead,
    WaitLogLocalWrite,
    WaitLogIo,
    WaitLogYield,
    /// An OpenMP worker waits for the next parallel region, which is the `object` of the end.
    WaitLogTeamFork,
    /// The thread that started a region waits for the workers to finish it.
    WaitLogTeamJoin,
    /// A signal that is sent to the process `object`.
    WaitLogKill,
    WaitLogCallCount,
};

enum WaitLogOutcome { WaitLogDone, WaitLogTimedOut, WaitLogFailed };

struct WaitLogEntry {
    /// Nanoseconds of CLOCK_MONOTONIC.
    uint64_t time;
    uint64_t object;
    uint32_t value;
    /// 0 for none.
    uint16_t stack;
    uint8_t action;
    uint8_t call;
};

/// Brief holds in quick succession, in the room of one entry. Each is of the lock that the chunk's latest
/// `WaitLogAcquire` with the same stack took.
struct WaitLogRepeats {
    /// Nanoseconds since the end of the repeat before, or else of the latest acquisition that has a `value`.
    uint16_t gaps[WaitLogRepeatsInEntry];
    uint16_t lengths[WaitLogRepeatsInEntry];
    /// Less one.
    uint8_t stacks[WaitLogRepeatsInEntry];
    uint16_t count;
    uint8_t action;
    uint8_t unused;
};
