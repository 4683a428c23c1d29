#pragma once

#include "core/formats/memprof/rawprofile.h"

#include <bit>

namespace corelane::test {

/// The numbers as words of that width and byte order.
[[nodiscard]] std::string slotBytes(const std::vector<std::uint64_t> &slots, std::size_t width = 8,
                                    std::endian order = std::endian::little);

/// A gperftools profile with a period of 4 ms. `records` are the slots between header and trailer.
[[nodiscard]] std::string gperftoolsFile(std::vector<std::uint64_t> records, std::string_view text);

struct SingleAllocation {
    std::uint64_t size = 1;
    std::uint64_t accesses = 0;
    std::uint64_t allocated = 0;
    std::uint64_t freed = 0;
    std::uint64_t allocatingCpu = 0;
    std::uint64_t freeingCpu = 0;
    /// As stored, which in version 5 is packed.
    std::vector<std::uint64_t> histogram;
};

[[nodiscard]] MemInfoBlock blockOf(const SingleAllocation &allocation);

/// One of the profiles in a raw MemProf file.
struct MemProfDump {
    std::uint64_t version = 4;
    std::vector<memprof::Segment> segments;
    /// Both by stack id.
    std::vector<std::pair<std::uint64_t, MemInfoBlock>> blocks;
    std::vector<std::pair<std::uint64_t, std::vector<std::uint64_t>>> stacks;

    [[nodiscard]] std::string bytes() const;
};

} // namespace corelane::test
