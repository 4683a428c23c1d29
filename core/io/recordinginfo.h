#pragma once

#include "core/io/attachments.h"

#include <optional>

namespace corelane {

/// A thread of a running target, as it was when the recording started.
struct InitialThread {
    std::int64_t pid = 0;
    std::int64_t tid = 0;
    /// The kernel's letter, as `ps` shows it.
    char state = 'S';
    /// Where it runs, or ran last.
    std::int64_t cpu = 0;
    /// The kernel function that it sleeps in, if known.
    std::string sleepsIn;

    bool operator==(const InitialThread &) const = default;
};

struct SeenCommandLine {
    std::int64_t pid = 0;
    /// The last moment at which the process is known to have had it.
    std::int64_t time = 0;
    std::vector<std::string> words;

    bool operator==(const SeenCommandLine &) const = default;
};

/// What `corelane record` knows and perf does not write. It is attached to the recording as JSON. Times are
/// nanoseconds of the recording's clock, which is CLOCK_MONOTONIC.
struct RecordingInfo {
    static constexpr AttachmentKind attachment{"recording", 1};

    /// Unset where the target's own start or end was the recording's.
    std::optional<std::int64_t> start;
    std::optional<std::int64_t> end;
    /// The CPUs that the target was allowed to run on.
    std::vector<std::int64_t> affinity;
    /// The cores' worth of time that its cgroups allowed it, or 0 for any amount.
    double quota = 0;
    /// The command as it was given, for a new one.
    std::optional<SeenCommandLine> command;
    std::vector<SeenCommandLine> commandLines;
    std::vector<InitialThread> threads;

    bool operator==(const RecordingInfo &) const = default;
};

void attachRecordingInfo(const std::filesystem::path &file, const RecordingInfo &info);
/// Unset if there is none that can be read.
[[nodiscard]] std::optional<RecordingInfo> readRecordingInfo(Attachments &attachments, const Job &job);

} // namespace corelane
