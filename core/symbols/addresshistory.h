#pragma once

#include "core/base/idmap.h"
#include "core/symbols/mappingtrees.h"

namespace corelane {

/// A time, and a record's place in its file, which settles ties. Without a `serial` it follows all else of its time.
struct Moment {
    std::uint64_t time = 0;
    std::uint64_t serial = UINT64_MAX;

    auto operator<=>(const Moment &) const = default;
};

/// The mappings of every process at every moment. Changes must come in time order. Questions may come in any order,
/// and from several threads at once. A child shares its parent's mappings, so a fork takes constant memory.
class AddressHistory {
public:
    static constexpr std::int32_t kernelPid = Mapping::kernelPid;

    /// One process at one moment.
    struct Snapshot {
        /// Snapshots with one version have the same mappings. It is 0 if there are none.
        std::uint32_t version = 0;
        MappingTrees::Tree mapped = 0;
        /// A JIT's functions. They lie in anonymous memory, and outlast a change of its protection, which maps it anew.
        MappingTrees::Tree generated = 0;
        /// The first mapping since the exec.
        std::uint32_t executable = Mapping::none;
    };

    /// The mapping covers whatever it overlaps.
    void map(Moment moment, std::int32_t pid, Mapping mapping);
    void fork(Moment moment, std::int32_t pid, std::int32_t parent);
    void exec(Moment moment, std::int32_t pid);

    [[nodiscard]] Snapshot at(std::int32_t pid, Moment moment) const;
    /// An index in `mappings`, or `Mapping::none`.
    [[nodiscard]] std::uint32_t mappingAt(const Snapshot &snapshot, std::uint64_t address) const;
    [[nodiscard]] const std::vector<Mapping> &mappings() const { return m_mappings; }
    [[nodiscard]] const MappingTrees &trees() const { return m_trees; }
    [[nodiscard]] bool hasUserMappings() const { return m_hasUserMappings; }

private:
    struct State {
        Moment since;
        Snapshot snapshot;
    };

    std::vector<Mapping> m_mappings;
    MappingTrees m_trees;
    IdMap<std::vector<State>> m_statesByPid;
    bool m_hasUserMappings = false;
};

} // namespace corelane
