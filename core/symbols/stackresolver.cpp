#include "core/symbols/stackresolver.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane {

void noteBrokenStacks(Profile &profile, std::string_view advice)
{
    const auto isBroken = [&](const std::vector<std::uint32_t> &stack) {
        const std::span<const Frame> frames =
            stack.size() > 1 ? profile.locations[stack.back()].frames : std::span<const Frame>();
        return !frames.empty() && profile.functions[frames.back().function] == Function{std::string(unknownName)};
    };
    std::vector<bool> brokenStacks;
    std::ranges::transform(profile.stacks, std::back_inserter(brokenStacks), isBroken);
    double all = 0;
    double broken = 0;
    for (const Sample &sample : profile.samples) {
        all += double(sample.value);
        broken += brokenStacks[sample.stack] ? double(sample.value) : 0;
    }
    if (broken > 0)
        profile.warnings.push_back(
            fmt::format("In {} of the profile the outer callers could not be found, so the stacks "
                        "end in {}. {}",
                        formatShare(broken / all), unknownName, advice));
}

StackResolver::StackResolver(const AddressHistory &history, ProfileBuilder &profile)
    : m_history(history), m_profile(profile), m_recent(64)
{
}

void StackResolver::enter(std::int32_t pid, Moment moment)
{
    m_user = pid == AddressHistory::kernelPid ? AddressHistory::Snapshot() : m_history.at(pid, moment);
    m_kernel = m_history.at(AddressHistory::kernelPid, moment);
    if (m_user.executable != Mapping::none)
        ++m_entriesByExecutable[m_user.executable];
    constexpr std::size_t mostRecent = std::size_t(1) << 15;
    if (m_recent.size() < std::min(mostRecent, m_profile.profile().locations.size()))
        m_recent.assign(m_recent.size() * 8, {});
}

std::uint32_t StackResolver::location(std::uint64_t address, bool isReturnAddress)
{
    return lookUp(m_user, address, isReturnAddress).location;
}

std::uint32_t StackResolver::stack(std::span<const std::uint64_t> entries)
{
    m_locations.clear();
    std::uint64_t context = chain::user;
    bool isReturnAddress = true;
    bool isBroken = false;
    for (const std::uint64_t entry : entries) {
        if (chain::isMarker(entry)) {
            context = entry;
            isBroken = entry == chain::broken;
        } else if (context == chain::kernel && m_kernel.version == 0) {
            // The recording was not allowed to see where the kernel lies, so its addresses can never be named.
            if (!isReturnAddress)
                m_locations.push_back(standIn(kernelName, kernelName));
        } else {
            const AddressHistory::Snapshot space = context == chain::user ? m_user
                : context == chain::kernel                                ? m_kernel
                                                                          : AddressHistory::Snapshot();
            // Code without frame pointers keeps other values in that register, and the kernel follows them regardless.
            const bool mayBeJunk =
                context == chain::user && (isReturnAddress || !m_locations.empty()) && m_history.hasUserMappings();
            const KnownAddress &known = lookUp(space, entry, isReturnAddress);
            isBroken = mayBeJunk && !known.isMapped;
            if (!isBroken)
                m_locations.push_back(known.location);
        }
        if (isBroken)
            break;
        isReturnAddress = !chain::isMarker(entry);
    }
    if (isBroken)
        m_locations.push_back(standIn(unknownName, {}));
    return m_profile.stack(m_locations);
}

void StackResolver::markMainExecutable()
{
    std::pair<std::int64_t, std::string_view> most;
    std::uint32_t main = Mapping::none;
    tsl::robin_map<std::string_view, std::int64_t> entriesByPath;
    for (const auto &[mapping, entries] : m_entriesByExecutable) {
        const std::string_view path = m_history.mappings()[mapping].path;
        if (const std::pair count(entriesByPath[path] += entries, path); count > most) {
            most = count;
            main = std::uint32_t(mapping);
        }
    }
    if (main == Mapping::none)
        return;
    profileMapping(main);
    for (Mapping &mapping : m_profile.profile().mappings)
        mapping.isMainExecutable = mapping.path == most.second;
}

const StackResolver::KnownAddress &StackResolver::lookUp(const AddressHistory::Snapshot &space, std::uint64_t address,
                                                         bool isReturnAddress)
{
    KnownAddress &known = m_recent[IdMixer()(address) & (m_recent.size() - 1)];
    if (known.address == address && known.version == space.version && known.isReturnAddress == isReturnAddress)
        return known;
    const std::uint32_t mapping = m_history.mappingAt(space, address - std::uint64_t(isReturnAddress));
    Location place{address, Mapping::none, isReturnAddress};
    if (mapping != Mapping::none) {
        const Mapping &mapped = m_history.mappings()[mapping];
        if (mapped.symbol.empty() || mapped.path == kernelPath)
            place.mapping = profileMapping(mapping);
        else
            place.frames = {m_profile.frame(mapped.symbol, mapped.path)};
    }
    known = {address, space.version, m_profile.location(place), isReturnAddress, mapping != Mapping::none};
    return known;
}

std::uint32_t StackResolver::profileMapping(std::uint32_t mapping)
{
    const auto [entry, isNew] = m_profileMappings.try_emplace(mapping);
    if (isNew)
        entry.value() = m_profile.mapping(m_history.mappings()[mapping]);
    return entry->second;
}

std::uint32_t StackResolver::standIn(std::string_view name, std::string_view module)
{
    return m_profile.location({.frames = {m_profile.frame(name, module)}});
}

} // namespace corelane
