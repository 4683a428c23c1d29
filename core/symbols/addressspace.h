#pragma once

#include "core/trace/profile.h"

#include <map>

namespace corelane {

/// Which mapping holds each address of a process. A later mapping covers what it overlaps.
class AddressSpace {
public:
    /// Gives [start, end) to the mapping with that index in `Profile::mappings`.
    void map(std::uint64_t start, std::uint64_t end, std::uint32_t mapping)
    {
        if (start >= end)
            return;
        m_mappingFrom[end] = mappingAt(end);
        m_mappingFrom.erase(m_mappingFrom.lower_bound(start), m_mappingFrom.find(end));
        m_mappingFrom[start] = mapping;
    }

    /// `Mapping::none` outside all of them.
    [[nodiscard]] std::uint32_t mappingAt(std::uint64_t address) const
    {
        const auto next = m_mappingFrom.upper_bound(address);
        return next == m_mappingFrom.begin() ? Mapping::none : std::prev(next)->second;
    }

private:
    std::map<std::uint64_t, std::uint32_t> m_mappingFrom;
};

} // namespace corelane
