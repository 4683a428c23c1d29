#pragma once

#include "core/trace/span.h"

#include <string>
#include <vector>

namespace corelane {

enum class SchedulingEventKind : std::uint8_t {
    /// `value` is microseconds, on one clock for all threads of a workload.
    Timestamp,
    /// `value` is the system call's number.
    Syscall,
    MaybeBlocking,
    /// Around the kernel's instructions for a system call.
    KernelStart,
    KernelEnd,
    /// `value` is a tid of the same workload, which the trace need not have.
    Direct,
    Unschedule,
    /// `value` is a tid, as for `Direct`.
    Schedule,
    /// `value` is microseconds.
    Timeout,
};

struct SchedulingEvent {
    /// How many of the thread's instructions precede it.
    std::int64_t ordinal = 0;
    std::uint64_t value = 0;
    SchedulingEventKind kind = SchedulingEventKind::Timestamp;

    bool operator==(const SchedulingEvent &) const = default;
};

struct ThreadEvents {
    ThreadIndex thread = noThread;
    std::int64_t instructions = 0;
    std::vector<SchedulingEvent> events;
    /// How many of `events` come before the thread's first instruction, access or other record that is no marker.
    std::size_t leadingEvents = 0;
    /// Timestamps stand on both sides of each system call (trace version 6 and up).
    bool timesSyscalls = true;

    bool operator==(const ThreadEvents &) const = default;
};

/// A thread was seen on a CPU after `start` of its instructions.
struct ReplayEntry {
    ThreadIndex thread = noThread;
    std::uint64_t timestamp = 0;
    std::int64_t start = 0;

    bool operator==(const ReplayEntry &) const = default;
};

struct ReplayCpu {
    std::int64_t id = 0;
    std::vector<ReplayEntry> entries;

    bool operator==(const ReplayCpu &) const = default;
};

/// All that a replay or a simulated schedule depends on.
struct SchedulingEvents {
    /// By workload, then by the name of the thread's file.
    std::vector<ThreadEvents> threads;
    /// In ascending order of id. If there are none, `whyNoReplay` says why.
    std::vector<ReplayCpu> replayCpus;
    std::string whyNoReplay;

    bool operator==(const SchedulingEvents &) const = default;
};

} // namespace corelane
