#pragma once

#include "core/base/idmap.h"

#include <optional>
#include <vector>

namespace corelane {

/// The slices that have begun and not ended, each under a key such as its name, for the ends that close them.
class OpenSlices {
public:
    struct Open {
        std::uint64_t key = 0;
        std::uint32_t slice = 0;
    };

    void open(std::uint64_t key, std::uint32_t slice)
    {
        m_stack.push_back({{key, slice}});
        ++m_count;
    }

    /// Takes the newest of that key, or of any.
    std::optional<std::uint32_t> close(std::optional<std::uint64_t> key = {})
    {
        if (m_stack.empty())
            return std::nullopt;
        if (!key || m_stack.back().open.key == *key)
            return closeAt(m_stack.size() - 1);
        const std::uint32_t position = positionOf(*key);
        return position == none ? std::nullopt : std::optional(closeAt(position));
    }

    [[nodiscard]] bool has(std::uint64_t key) { return positionOf(key) != none; }
    [[nodiscard]] std::size_t size() const { return m_count; }
    /// There must be one.
    [[nodiscard]] const Open &newest() const { return m_stack.back().open; }

private:
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Entry {
        Open open;
        /// The position of the next older one of the same key.
        std::uint32_t older = none;
        bool isClosed = false;
    };

    /// Nearly every end closes the newest slice, so entries are indexed only once one does not.
    std::uint32_t positionOf(std::uint64_t key)
    {
        for (; m_indexed < m_stack.size(); ++m_indexed) {
            std::uint32_t &newest = m_newest.try_emplace(m_stack[m_indexed].open.key, none).first.value();
            m_stack[m_indexed].older = std::exchange(newest, std::uint32_t(m_indexed));
        }
        const auto found = m_newest.find(key);
        return found == m_newest.end() ? none : found->second;
    }

    std::uint32_t closeAt(std::size_t position)
    {
        const Entry entry = m_stack[position];
        if (position < m_indexed)
            m_newest[entry.open.key] = entry.older;
        m_stack[position].isClosed = true;
        while (!m_stack.empty() && m_stack.back().isClosed)
            m_stack.pop_back();
        m_indexed = std::min(m_indexed, m_stack.size());
        --m_count;
        return entry.open.slice;
    }

    /// Oldest first. A closed entry stays until it is the last.
    std::vector<Entry> m_stack;
    IdMap<std::uint32_t> m_newest;
    std::size_t m_indexed = 0;
    std::size_t m_count = 0;
};

} // namespace corelane
