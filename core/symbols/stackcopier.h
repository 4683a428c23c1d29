#pragma once

#include "core/symbols/profilebuilder.h"

namespace corelane {

/// Copies stacks of one symbolized profile into another, each once.
class StackCopier {
public:
    StackCopier(const Profile &from, ProfileBuilder &to)
        : m_from(from), m_to(to), m_stacks(from.stacks.size(), notCopied)
    {
    }

    /// The index of the copy.
    std::uint32_t operator()(std::uint32_t stack)
    {
        if (m_stacks[stack] != notCopied)
            return m_stacks[stack];
        std::vector<std::uint32_t> locations;
        for (const std::uint32_t index : m_from.stacks[stack]) {
            Location location = m_from.locations[index];
            if (location.mapping != Mapping::none)
                location.mapping = m_to.mapping(m_from.mappings[location.mapping]);
            for (Frame &frame : location.frames) {
                const Function &function = m_from.functions[frame.function];
                frame = m_to.frame(function.name, function.module, m_from.files[frame.file], frame.line,
                                   m_from.symbols[frame.symbol]);
            }
            locations.push_back(m_to.location(location));
        }
        return m_stacks[stack] = m_to.stack(locations);
    }

private:
    static constexpr std::uint32_t notCopied = UINT32_MAX;

    const Profile &m_from;
    ProfileBuilder &m_to;
    std::vector<std::uint32_t> m_stacks;
};

} // namespace corelane
