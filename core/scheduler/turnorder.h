#pragma once

#include "core/base/limits.h"
#include "core/trace/span.h"

#include <bit>

namespace corelane::scheduler {

using CoreIndex = std::uint32_t;

/// No schedule reaches this step: 13 days, at a step a nanosecond.
inline constexpr Time lastStep = (Time(1) << 50) - 2;

/// Each core's next turn that matters, and which of them comes first: the lowest step, then the lowest core.
class TurnOrder {
public:
    explicit TurnOrder(std::size_t cores) : m_leaves(std::bit_ceil(cores)), m_tree(2 * m_leaves, none) {}

    [[nodiscard]] bool empty() const { return m_tree[1] == none; }
    [[nodiscard]] Time firstStep() const { return Time(m_tree[1] >> coreBits); }
    [[nodiscard]] CoreIndex firstCore() const { return CoreIndex(m_tree[1] & ((1U << coreBits) - 1)); }

    void set(CoreIndex core, Time step) { store(core, keyOf(core, step)); }
    void remove(CoreIndex core) { store(core, none); }

    /// Leaves an earlier turn as it is.
    void bringForward(CoreIndex core, Time step)
    {
        if (keyOf(core, step) < m_tree[m_leaves + core])
            set(core, step);
    }

private:
    static constexpr int coreBits = 14;
    static_assert(limits::cores <= 1U << coreBits);
    static constexpr std::uint64_t none = UINT64_MAX;

    static std::uint64_t keyOf(CoreIndex core, Time step)
    {
        return std::uint64_t(std::min(step, lastStep)) << coreBits | core;
    }

    void store(CoreIndex core, std::uint64_t key)
    {
        for (std::size_t node = m_leaves + core; node > 0; node /= 2) {
            m_tree[node] = key;
            key = std::min(key, m_tree[node ^ 1]);
        }
    }

    std::size_t m_leaves;
    /// A tournament: node n holds the least of nodes 2n and 2n + 1.
    std::vector<std::uint64_t> m_tree;
};

} // namespace corelane::scheduler
