#pragma once

#include "core/base/damagelog.h"
#include "core/base/job.h"
#include "core/formats/otf/threadlog.h"
#include "core/import/stacktree.h"

namespace corelane::otf {

inline constexpr Damage missingEvents{"the events file is missing, so its threads are empty",
                                      "Copy all files of the trace, not only the one that you open.", "missing_file"};
inline constexpr Damage truncatedFile{"the file is truncated, so what followed is missing",
                                      "Record again, and let the program end normally.", "truncated"};
inline constexpr Damage timeOutOfRange{"a time is out of range, and was skipped", {}, "time_out_of_range"};

struct CounterDefinition {
    std::string name;
    std::string unit;
    /// Each value is the sum so far.
    bool isCumulative = false;
};

/// An OTF or OTF2 trace, read but with its ids still unresolved.
struct Contents {
    std::vector<Thread> threads;
    /// One for each thread.
    std::vector<ThreadLog> logs;
    std::vector<Process> processes;
    IdMap<std::string> regionNames;
    IdMap<std::string> regionCategories;
    StackTree callingContexts;
    std::vector<ClockSync> clocks;
    std::vector<SystemIds> systemIds;
    IdMap<CounterDefinition> counters;
    DamageLog damage;
};

/// Closes what is still open, names the slices, matches the messages and counts it all.
[[nodiscard]] Trace assemble(const std::filesystem::path &file, Contents contents, const Job &job);

} // namespace corelane::otf
