#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace corelane {

/// The statistics of an allocation context. The values are MemProf's tags. Times are milliseconds.
enum class HeapField : std::uint8_t {
    AllocCount = 1,
    TotalAccessCount,
    MinAccessCount,
    MaxAccessCount,
    TotalSize,
    MinSize,
    MaxSize,
    AllocTimestamp,
    DeallocTimestamp,
    TotalLifetime,
    MinLifetime,
    MaxLifetime,
    AllocCpuId,
    DeallocCpuId,
    NumMigratedCpu,
    NumLifetimeOverlaps,
    NumSameAllocCpu,
    NumSameDeallocCpu,
    DataTypeId,
    /// Accesses to 100 bytes.
    TotalAccessDensity,
    MinAccessDensity,
    MaxAccessDensity,
    /// Accesses to 100 bytes in a second.
    TotalLifetimeAccessDensity,
    MinLifetimeAccessDensity,
    MaxLifetimeAccessDensity,
    AccessHistogramSize,
    /// Its value is `MemInfoBlock::histogram`.
    AccessHistogram,
};

inline constexpr std::size_t heapFieldCount = std::size_t(HeapField::AccessHistogram);

/// Which fields a profile has, in order.
using HeapSchema = std::vector<HeapField>;

struct HeapFieldInfo {
    /// The column of `allocations`, and the value of `--metric`.
    std::string_view name;
    std::string_view title;
    /// Its width in a file.
    std::size_t bytes = 0;
    /// The unit of a profile that is weighed by it. Empty if a sum over contexts means nothing.
    std::string_view metricUnit;
};

[[nodiscard]] const HeapFieldInfo &infoOf(HeapField field);

struct MemInfoBlock {
    std::array<std::uint64_t, heapFieldCount> values{};
    /// The accesses to each 8 bytes of the block.
    std::vector<std::uint64_t> histogram;

    [[nodiscard]] std::uint64_t &operator[](HeapField field) { return values[std::size_t(field) - 1]; }
    [[nodiscard]] std::uint64_t operator[](HeapField field) const { return values[std::size_t(field) - 1]; }

    bool operator==(const MemInfoBlock &) const = default;
};

struct HeapFrame {
    /// Names the function, whatever its address.
    std::uint64_t guid = 0;
    /// From the line on which the function is declared.
    std::uint32_t lineOffset = 0;
    std::uint32_t column = 0;
    bool isInline = false;

    bool operator==(const HeapFrame &) const = default;
};

/// The allocations that one call stack made.
struct HeapContext {
    /// Leaf first: one for each `Frame` of the context's stack.
    std::vector<HeapFrame> frames;
    MemInfoBlock info;

    bool operator==(const HeapContext &) const = default;
};

/// Where a function allocates, and where it calls on the way to an allocation.
struct HeapRecord {
    std::uint64_t guid = 0;
    /// Indexes in `HeapProfile::contexts`.
    std::vector<std::uint32_t> allocationSites;
    /// For each address, all of its frames.
    std::vector<std::vector<HeapFrame>> callSites;

    bool operator==(const HeapRecord &) const = default;
};

/// Goes with `Trace::profile`, whose stack and sample number N are those of context N, weighed by `total_size`. That
/// has the frames' names, files and lines.
struct HeapProfile {
    HeapSchema schema;
    /// In order of first appearance.
    std::vector<HeapContext> contexts;
    /// In ascending order of GUID.
    std::vector<HeapRecord> records;

    bool operator==(const HeapProfile &) const = default;
};

} // namespace corelane
