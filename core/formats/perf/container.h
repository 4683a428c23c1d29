#pragma once

#include "core/base/job.h"
#include "core/formats/perf/events.h"
#include "core/io/attachments.h"

namespace corelane::perf {

enum class Feature : std::uint64_t {
    TracingData = 1,
    BuildIds = 2,
    HostName = 3,
    OsRelease = 4,
    Architecture = 6,
    CpuCounts = 7,
    CommandLine = 11,
    EventNames = 12,
    CpuCapabilities = 28,
    ClockData = 29
};

/// What a perf.data holds, whichever form it has.
struct Content {
    /// Filled before the records that need it.
    Events &events;
    /// These two may throw `Overrun`. Records come inflated, in the order of the file.
    std::function<void(Feature, Cursor)> onFeature;
    std::function<void(const Record &)> onRecord;
    /// Listed before the records are read.
    Attachments &attachments;
    /// Stack dumps are most of a file, and copying them would take most of the time. Only a child may ask for them.
    /// Otherwise a sample may come without its end, and comes again whole if `onRecord` throws `Overrun` for that.
    bool wantsStackDumps = false;
};

/// The file with the header and then, for what `perf record --threads` leaves in a folder, those of its writers.
[[nodiscard]] std::vector<std::filesystem::path> filesOfRecording(const std::filesystem::path &path);

/// Reads as far as it can, and returns warnings about damage. Throws `FileError` for a bad header or attr. It
/// passes over the records before `from`, if that has an offset.
[[nodiscard]] std::vector<std::string> readContainer(const std::filesystem::path &path, const Content &content,
                                                     const Job &job, RecordPlace from = {});

} // namespace corelane::perf
