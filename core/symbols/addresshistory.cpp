#include "core/symbols/addresshistory.h"

#include <algorithm>

namespace corelane {

void AddressHistory::map(Moment moment, std::int32_t pid, Mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    Snapshot snapshot = at(pid, moment);
    const auto index = std::uint32_t(m_mappings.size());
    MappingTrees::Tree &tree = mapping.path == jitName ? snapshot.generated : snapshot.mapped;
    tree = m_trees.with(tree, mapping.start, mapping.end, index);
    snapshot.version = index + 1;
    if (snapshot.executable == Mapping::none)
        snapshot.executable = index;
    mapping.pid = pid;
    m_hasUserMappings = m_hasUserMappings || pid != kernelPid;
    m_mappings.push_back(std::move(mapping));
    m_statesByPid[std::uint64_t(pid)].push_back({moment, snapshot});
}

void AddressHistory::fork(Moment moment, std::int32_t pid, std::int32_t parent)
{
    const Snapshot inherited = at(parent, moment);
    m_statesByPid[std::uint64_t(pid)].push_back({moment, inherited});
}

void AddressHistory::exec(Moment moment, std::int32_t pid)
{
    m_statesByPid[std::uint64_t(pid)].push_back({moment, {}});
}

AddressHistory::Snapshot AddressHistory::at(std::int32_t pid, Moment moment) const
{
    const auto found = m_statesByPid.find(std::uint64_t(pid));
    if (found == m_statesByPid.end())
        return {};
    const auto next = std::ranges::upper_bound(found->second, moment, {}, &State::since);
    return next == found->second.begin() ? Snapshot() : std::prev(next)->snapshot;
}

std::uint32_t AddressHistory::mappingAt(const Snapshot &snapshot, std::uint64_t address) const
{
    const std::uint32_t mapped = m_trees.mappingAt(snapshot.mapped, address);
    const std::uint32_t generated = m_trees.mappingAt(snapshot.generated, address);
    return generated != Mapping::none && (mapped == Mapping::none || m_mappings[mapped].isAnonymous()) ? generated
                                                                                                       : mapped;
}

} // namespace corelane
