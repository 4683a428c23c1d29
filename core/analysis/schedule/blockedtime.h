#pragma once

#include "core/analysis/schedule/account.h"

namespace corelane {

/// Shares out time among the system calls and kinds of sleep that threads are blocked in meanwhile, at a constant
/// cost for each change of state.
class BlockedTimeByCause {
public:
    explicit BlockedTimeByCause(const Schedule &schedule);

    void change(ThreadIndex thread, const StateChange &change);
    /// Gives `amount` to the cause of each thread that is blocked now.
    void addToEach(double amount) { m_given += amount; }
    /// Largest first.
    [[nodiscard]] std::vector<BlockedPart> parts() const;

private:
    static constexpr std::uint32_t notBlocked = UINT32_MAX;

    struct Block {
        std::uint32_t cause = notBlocked;
        double givenBefore = 0;
    };

    /// The schedule's causes, then stand-ins for the two blocked states without one.
    std::vector<std::string> m_names;
    std::vector<double> m_totals;
    std::vector<Block> m_blocks;
    double m_given = 0;
};

/// "futex 81%, read 19%"
[[nodiscard]] std::string describeParts(const std::vector<BlockedPart> &parts);

} // namespace corelane
