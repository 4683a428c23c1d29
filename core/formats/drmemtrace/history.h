#pragma once

#include "core/formats/drmemtrace/placement.h"
#include "core/trace/schedulingevents.h"

#include <map>

namespace corelane::drmemtrace {

/// A thread was seen on a CPU. Its span lasts until the thread's next stamp.
struct Stamp {
    static constexpr std::uint32_t noSyscall = UINT32_MAX;

    Time time = 0;
    std::uint64_t cpu = noRecordValue;
    /// How many of the thread's instructions precede it.
    std::int64_t instructions = 0;
    /// The number of the span's last system call.
    std::uint32_t syscall = noSyscall;
    /// The thread that ended the span's wait.
    ThreadIndex waker = noThread;
    /// The span holds a call that may block, and its stamps bracket that call.
    bool mayBlock = false;
    /// The span ends in another window or input.
    bool leavesWindow = false;
};

/// The entry to a recorded function, or the return from it.
struct CallMark {
    std::uint64_t function = 0;
    std::int64_t instructions = 0;
    /// How many of the thread's stamps precede it.
    std::size_t stamps = 0;
    bool isReturn = false;
};

struct FutexCall {
    /// The stamp whose span holds it.
    std::size_t stamp = 0;
    std::array<std::uint64_t, 6> arguments{};
    std::size_t argumentCount = 0;
    std::optional<std::uint64_t> result;
    bool failed = false;
};

/// One thread's events over all of its inputs.
struct ThreadHistory {
    /// Of its first input.
    std::uint64_t fileType = 0;
    /// The thread whose `clone` is taken to have started it.
    ThreadIndex creator = noThread;
    /// Their times never fall.
    std::vector<Stamp> stamps;
    ThreadEvents scheduling;
    std::vector<RecordExtent> extents;
    std::vector<CallMark> calls;
    std::vector<FutexCall> futexCalls;
    std::map<std::int64_t, std::int64_t> syscallCounts;
};

[[nodiscard]] ThreadHistory historyOf(ThreadIndex thread, const Placement &placement, const std::vector<Input> &inputs);

} // namespace corelane::drmemtrace
