#pragma once

#include "core/formats/drmemtrace/pcset.h"

#include <array>
#include <memory>

namespace corelane::drmemtrace {

/// Gathers pcs without hashing them. Each page of code has one slot, which holds a bit for each of its addresses until
/// another page needs the slot. A page's bits fit two vector registers, where many pcs can be looked up at once.
class PcCollector {
public:
    static constexpr std::uint64_t pageBytes = 1024;

    struct alignas(64) PageBits {
        std::array<std::uint64_t, pageBytes / 64> lines;
    };

    PcCollector() { m_slots->pages.fill(noPage); }

    void add(std::uint64_t pc)
    {
        const std::size_t slot = slotOf(pc);
        if (m_slots->pages[slot] != pageOf(pc)) [[unlikely]]
            claimSlot(pc);
        m_slots->bits[slot].lines[pc % pageBytes / 64] |= std::uint64_t(1) << pc % 64;
    }

    /// 0 only if `pc` was added, and then nearly always. It takes no branch.
    [[nodiscard]] std::uint64_t doubtOf(std::uint64_t pc) const
    {
        return (pageInSlot(pc) ^ pageOf(pc)) | (~bitsInSlot(pc).lines[pc % pageBytes / 64] >> pc % 64 & 1);
    }

    /// All that was added, which it then forgets. A line may come twice.
    [[nodiscard]] std::vector<PcLine> take();

    /// The first address of the page that has the slot of `pc`, which may be another than its own, or none.
    [[nodiscard]] const std::uint64_t &pageInSlot(std::uint64_t pc) const { return m_slots->pages[slotOf(pc)]; }
    [[nodiscard]] const PageBits &bitsInSlot(std::uint64_t pc) const { return m_slots->bits[slotOf(pc)]; }

private:
    static constexpr std::size_t slotCount = 2048;
    /// No page begins there.
    static constexpr std::uint64_t noPage = 1;

    struct Slots {
        std::array<PageBits, slotCount> bits;
        std::array<std::uint64_t, slotCount> pages;
    };

    static std::size_t slotOf(std::uint64_t pc) { return pc / pageBytes % slotCount; }
    static std::uint64_t pageOf(std::uint64_t pc) { return pc - pc % pageBytes; }

    void claimSlot(std::uint64_t pc);
    template<class Visit>
    void emptySlot(std::size_t slot, Visit visit);

    std::unique_ptr<Slots> m_slots = std::make_unique<Slots>();
    PcSet m_displaced;
};

} // namespace corelane::drmemtrace
