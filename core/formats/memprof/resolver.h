#pragma once

#include "core/formats/memprof/rawprofile.h"
#include "core/symbols/modulefile.h"

namespace corelane::memprof {

struct ResolvedAddress {
    /// An index in `Resolution::mappings`.
    std::uint32_t mapping = Mapping::none;
    /// None drops the address from its stacks.
    SourceFrames frames;
};

struct Resolution {
    std::vector<Mapping> mappings;
    /// One for each address that was asked for.
    std::vector<ResolvedAddress> addresses;
    std::vector<std::string> warnings;
    std::vector<std::string> missingModules;
    /// False if some DWARF could not be read, which may go otherwise next time.
    bool isWhole = true;
};

/// Is given a profile's distinct addresses, in ascending order.
using Resolver = std::function<Resolution(std::span<const std::uint64_t> addresses, const Job &job)>;

/// Resolves by the DWARF of each segment's binary, which is one of `given` or, if none is given, lies beside the
/// profile. If no segment has one, each address is a frame that is named after it.
class DwarfResolver {
public:
    DwarfResolver(const RawProfile &raw, std::filesystem::path profile,
                  const std::vector<std::filesystem::path> &given);

    Resolution operator()(std::span<const std::uint64_t> addresses, const Job &job) const;
    /// The binaries and debug files that it resolves by.
    [[nodiscard]] std::vector<std::filesystem::path> files() const;

private:
    struct Binary {
        ModuleFile file;
        std::vector<Mapping> mappings;
    };

    [[nodiscard]] Resolution bareAddresses(std::span<const std::uint64_t> addresses) const;

    const RawProfile &m_raw;
    std::filesystem::path m_profile;
    std::vector<Binary> m_binaries;
    /// A binary that matches but cannot be used, or empty.
    std::filesystem::path m_withoutDwarf;
    /// No build ID vouches for the one binary, and its code does not fit the segment.
    bool m_isDoubted = false;
};

} // namespace corelane::memprof
