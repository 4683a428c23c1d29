#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include <tsl/robin_map.h>

namespace corelane::drmemtrace {

/// Which of the 64 addresses from `line` * 64 on are pcs.
struct PcLine {
    std::uint64_t line = 0;
    std::uint64_t bits = 0;
};

/// Spreads addresses over the low bits, which are all that a `tsl::robin_map` looks at.
struct AddressHash {
    std::size_t operator()(std::uint64_t address) const
    {
        const __uint128_t product = __uint128_t(address) * 0x9e3779b97f4a7c15;
        return std::size_t(product >> 64) ^ std::size_t(product);
    }
};

class PcSet {
public:
    void insert(std::uint64_t pc) { insert(PcLine{pc / 64, std::uint64_t(1) << (pc % 64)}); }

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
    tsl::robin_map<std::uint64_t, std::uint64_t, AddressHash> m_lines;
};

} // namespace corelane::drmemtrace
