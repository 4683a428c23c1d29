#pragma once

#include "core/formats/otf/assemble.h"

#include <map>

namespace corelane::otf {

struct ProcessDefinition {
    std::string name;
    /// 0 for none.
    std::uint64_t parent = 0;
};

/// What the `.def` files say. It holds for all streams.
struct Definitions {
    std::uint64_t ticksPerSecond = 1'000'000;
    std::map<std::uint64_t, ProcessDefinition> processes;
    IdMap<std::string> functions;
    IdMap<std::uint64_t> groupOfFunction;
    IdMap<std::string> groups;
    IdMap<std::string> keys;
    /// What the phase library notes in comments: each process's pid and tid, and the system's clocks.
    std::map<std::uint64_t, std::pair<TargetId, TargetId>> systemIds;
    std::vector<ClockSync> clocks;
    std::optional<std::uint64_t> uniqueId;
    IdMap<CounterDefinition> counters;
    IdMap<std::uint64_t> counterProperties;

    void read(const std::filesystem::path &file, DamageLog &damage, const Job &job);
    /// A counter's properties say whether the bits of its values are unsigned, signed or floating point.
    [[nodiscard]] double counterValue(std::uint64_t counter, std::uint64_t bits) const;
};

/// Throws `FileError` if there are more than `limits::threads`.
void checkThreadCount(std::size_t count, const std::filesystem::path &file);

} // namespace corelane::otf
