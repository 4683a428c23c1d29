#include "core/formats/drmemtrace/pccollector.h"

#include <utility>

namespace corelane::drmemtrace {

template<class Visit>
void PcCollector::emptySlot(std::size_t slot, Visit visit)
{
    const std::uint64_t page = std::exchange(m_slots->pages[slot], noPage);
    if (page == noPage)
        return;
    std::uint64_t line = page / 64;
    for (std::uint64_t &bits : m_slots->bits[slot].lines) {
        if (bits != 0)
            visit(PcLine{line, std::exchange(bits, 0)});
        ++line;
    }
}

void PcCollector::claimSlot(std::uint64_t pc)
{
    emptySlot(slotOf(pc), [this](PcLine pcs) { m_displaced.insert(pcs); });
    m_slots->pages[slotOf(pc)] = pageOf(pc);
}

std::vector<PcLine> PcCollector::take()
{
    std::vector<PcLine> lines = std::exchange(m_displaced, {}).lines();
    for (std::size_t slot = 0; slot < slotCount; ++slot)
        emptySlot(slot, [&lines](PcLine pcs) { lines.push_back(pcs); });
    return lines;
}

} // namespace corelane::drmemtrace
