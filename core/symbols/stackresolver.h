#pragma once

#include "core/symbols/addresshistory.h"
#include "core/symbols/profilebuilder.h"

namespace corelane {

/// A call chain is a list of addresses, leaf first, among which these markers may stand. Their values are the kernel's.
/// The address after a marker is where the thread was interrupted, and all others are return addresses.
namespace chain {
constexpr std::uint64_t kernel = std::uint64_t(-128);
constexpr std::uint64_t user = std::uint64_t(-512);
/// A virtual machine's addresses, which lie in no known mapping. Markers that are not named here count as this one.
constexpr std::uint64_t guest = std::uint64_t(-2048);
/// Ours: the callers from here on could not be found.
constexpr std::uint64_t broken = std::uint64_t(-4095);

[[nodiscard]] constexpr bool isMarker(std::uint64_t entry)
{
    return entry >= broken;
}
} // namespace chain

/// Adds a note on the share of the profile whose stacks end in `[unknown]`, if any do.
void noteBrokenStacks(Profile &profile, std::string_view advice);

/// Turns addresses in a process at a moment into the locations and stacks of one profile, for `symbolize` to name.
class StackResolver {
public:
    /// Both must outlive this.
    StackResolver(const AddressHistory &history, ProfileBuilder &profile);

    /// The process and moment that the next addresses belong to.
    void enter(std::int32_t pid, Moment moment);
    /// Equal for two calls of `enter` that give the same mappings, and so the same stack for a chain.
    [[nodiscard]] std::uint64_t state() const { return std::uint64_t(m_kernel.version) << 32 | m_user.version; }

    /// Of a user address. An index in `Profile::locations`.
    [[nodiscard]] std::uint32_t location(std::uint64_t address, bool isReturnAddress);
    /// An index in `Profile::stacks`. A chain that starts without a marker holds only user return addresses. One that
    /// returns to where no code is mapped is broken, and ends there in an `[unknown]` frame.
    [[nodiscard]] std::uint32_t stack(std::span<const std::uint64_t> entries);

    /// Marks the executable of the processes that were entered most often, rather than a shell that started them.
    void markMainExecutable();

private:
    struct KnownAddress {
        std::uint64_t address = 0;
        std::uint32_t version = UINT32_MAX;
        std::uint32_t location = 0;
        bool isReturnAddress = false;
        bool isMapped = false;
    };

    const KnownAddress &lookUp(const AddressHistory::Snapshot &space, std::uint64_t address, bool isReturnAddress);
    std::uint32_t profileMapping(std::uint32_t mapping);
    std::uint32_t standIn(std::string_view name, std::string_view module);

    const AddressHistory &m_history;
    ProfileBuilder &m_profile;
    AddressHistory::Snapshot m_user;
    AddressHistory::Snapshot m_kernel;
    /// The latest address for each hash, since most frames are ones that were met just before.
    std::vector<KnownAddress> m_recent;
    /// By the history's numbers of mappings.
    IdMap<std::uint32_t> m_profileMappings;
    IdMap<std::int64_t> m_entriesByExecutable;
    std::vector<std::uint32_t> m_locations;
};

} // namespace corelane
