#pragma once

#include "core/base/idmap.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace corelane::drmemtrace {

/// Which of the 64 addresses from `line` * 64 on are pcs.
struct PcLine {
    std::uint64_t line = 0;
    std::uint64_t bits = 0;
};

class PcSet {
public:
    void insert(PcLine pcs) { m_lines[pcs.line] |= pcs.bits; }

    void insert(const std::vector<PcLine> &lines)
    {
        for (const PcLine &pcs : lines)
            insert(pcs);
    }

    [[nodiscard]] std::int64_t size() const
    {
        std::int64_t count = 0;
        for (const auto &[line, bits] : m_lines)
            count += std::popcount(bits);
        return count;
    }

    /// Sorted, because one hash table is slow to fill in the order of another.
    [[nodiscard]] std::vector<PcLine> lines() const
    {
        std::vector<PcLine> lines;
        lines.reserve(m_lines.size());
        for (const auto &[line, bits] : m_lines)
            lines.push_back({line, bits});
        std::ranges::sort(lines, {}, &PcLine::line);
        return lines;
    }

private:
    IdMap<std::uint64_t> m_lines;
};

} // namespace corelane::drmemtrace
