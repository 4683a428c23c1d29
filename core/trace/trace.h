#pragma once

#include "core/trace/span.h"
#include "core/trace/targettree.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace corelane {

struct HeapProfile;
class InstructionProfiler;
struct Profile;
class RecordSource;
struct Schedule;
struct SchedulingEvents;
struct Slices;
struct Synchronization;

struct ThreadTotals {
    std::int64_t instructions = 0;
    std::int64_t loads = 0;
    std::int64_t stores = 0;

    bool operator==(const ThreadTotals &) const = default;
};

struct Thread {
    std::optional<TargetId> pid;
    TargetId tid = 0;
    /// Empty if the input has none.
    std::string name;
    /// The path of its process in `Trace::targets`. A drmemtrace workload is one job, whose id is its index.
    std::vector<TargetId> job;
    /// Only in an instruction trace.
    std::optional<ThreadTotals> totals;
    /// The `Process::life` of its process.
    std::uint32_t processLife = 0;

    bool operator==(const Thread &) const = default;
};

struct Process {
    TargetId pid = 0;
    std::string name;
    std::vector<TargetId> job;
    /// The process that started it.
    std::optional<TargetId> parent;
    /// Empty if the input has none.
    std::string commandLine;
    /// How many processes or threads had its pid before it, as far as the trace shows.
    std::uint32_t life = 0;

    bool operator==(const Process &) const = default;
};

/// One of a format's own totals, under its JSON name.
struct Count {
    std::string name;
    std::int64_t value = 0;

    bool operator==(const Count &) const = default;
};

struct SyscallTally {
    ThreadIndex thread = noThread;
    std::int64_t number = 0;
    std::string name;
    std::int64_t calls = 0;

    bool operator==(const SyscallTally &) const = default;
};

/// How often something was lost, damaged or passed over.
struct Diagnostic {
    /// Such as "unmatched_end". Programs go by this, never by the text of a warning.
    std::string code;
    std::int64_t count = 0;
    /// Of the first, in the file.
    std::optional<std::uint64_t> offset;

    bool operator==(const Diagnostic &) const = default;
};

/// Linux's clocks, by the numbers that `clock_gettime` takes.
enum class SystemClock : std::uint8_t { Realtime = 0, Monotonic = 1, MonotonicRaw = 4, Boot = 7 };

/// At the trace's `time`, a clock showed `value`.
struct ClockSync {
    SystemClock clock = SystemClock::Monotonic;
    Time time = 0;
    Time value = 0;

    bool operator==(const ClockSync &) const = default;
};

/// The ids that the kernel gave a thread which its input numbers in another way.
struct SystemIds {
    ThreadIndex thread = noThread;
    TargetId pid = 0;
    TargetId tid = 0;

    bool operator==(const SystemIds &) const = default;
};

/// A pid or tid that stands in for a name, and means nothing to other inputs.
struct NamedId {
    TargetId number = 0;
    std::string name;

    bool operator==(const NamedId &) const = default;
};

/// What every format becomes. Once loaded it is immutable and shared. A part that the input lacks is null: code
/// asks which parts are there, never which format it was.
struct Trace {
    std::string format;
    std::vector<std::filesystem::path> paths;
    /// One for each path, or none: what the user added to its times.
    std::vector<Time> shifts;
    std::vector<Count> counts;
    /// What was damaged, lost or passed over.
    std::vector<std::string> warnings;
    /// From the first event to the last, on the axis of `recorded` if there is one.
    Span span;
    /// Files other than the input went into it, or were missed, so another read may differ and no cache keeps it.
    bool dependsOnOtherFiles = false;
    /// The distinct CPUs that were recorded.
    std::size_t coreCount = 0;
    /// The cores that the recorded program could have used, or 0 if the input does not say.
    std::size_t availableCores = 0;

    std::vector<Thread> threads;
    /// A reader lists those of which it knows more than the pid; `completeTargets` adds the rest.
    std::vector<Process> processes;
    /// A reader adds the jobs; `completeTargets` adds the processes and threads.
    TargetTree targets;
    /// One for each thread and system call that it made.
    std::vector<SyscallTally> syscalls;
    std::vector<Diagnostic> diagnostics;
    /// What the input states of its clock and of its threads, by which it joins other inputs.
    std::vector<ClockSync> clocks;
    std::vector<SystemIds> systemIds;
    std::vector<NamedId> namedIds;
    /// Those of the OTF traces that it is or carries.
    std::vector<std::uint64_t> uniqueIds;

    std::shared_ptr<const Schedule> recorded;
    std::shared_ptr<const Slices> slices;
    /// One for each event or sample type, and none is null. The first is shown unless another is chosen.
    std::vector<std::shared_ptr<const Profile>> profiles;
    std::shared_ptr<const Synchronization> synchronization;
    std::shared_ptr<const HeapProfile> heap;
    std::shared_ptr<const SchedulingEvents> schedulingEvents;
    std::shared_ptr<const RecordSource> records;
    std::shared_ptr<const InstructionProfiler> instructionProfiler;

    /// The first of `profiles`, or null.
    [[nodiscard]] const Profile *defaultProfile() const { return profiles.empty() ? nullptr : profiles.front().get(); }
};

/// Lists every thread's process in `processes`, and puts both into `targets`.
void completeTargets(Trace &trace);

/// The samples of CPU time, with their times and threads. Null if the trace has none.
[[nodiscard]] const Profile *timedSamplesOf(const Trace &trace);

/// "worker 4711", or only the tid for a thread without a name.
[[nodiscard]] std::string labelOf(const Thread &thread);

} // namespace corelane
