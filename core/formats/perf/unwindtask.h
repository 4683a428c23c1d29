#pragma once

#include "core/formats/perf/events.h"
#include "core/io/archive.h"
#include "core/symbols/mappingtrees.h"

// What `unwindSamples` and the children that do its work say to each other.
namespace corelane {
CORELANE_FIELDS(MappingTrees::Node, start, mapping, priority, left, right)
}

namespace corelane::perf {

constexpr std::string_view unwindTaskName = "unwind";

struct CodeRegion {
    static constexpr std::uint32_t noFile = UINT32_MAX;

    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    /// An index in `UnwindSetting::binaries`, or `noFile` for generated code.
    std::uint32_t binary = noFile;
};

/// A request is this, the place to start reading at, and a list of `SampleToUnwind`.
struct UnwindSetting {
    std::string recording;
    Architecture architecture = Architecture::Other;
    std::vector<MappingTrees::Node> nodes;
    /// By the numbers of mappings in `nodes`.
    std::vector<CodeRegion> regions;
    /// Empty for one that is missing.
    std::vector<std::string> binaries;
};

struct SampleToUnwind {
    std::uint64_t recordNumber = 0;
    MappingTrees::Tree mappings = 0;
};

/// A message's first byte. `Callers` is followed by those of the next sample. `Consulting` is followed by the number of
/// the binary that the child turns to, so that a crash can be laid at its door. `Alive` keeps the watchdog quiet.
enum class UnwindMessage : char { Callers, Consulting, Alive };

CORELANE_FIELDS(CodeRegion, start, end, offset, binary)
CORELANE_FIELDS(UnwindSetting, recording, architecture, nodes, regions, binaries)
CORELANE_FIELDS(SampleToUnwind, recordNumber, mappings)
CORELANE_FIELDS(RecordPlace, number, offset)

} // namespace corelane::perf
