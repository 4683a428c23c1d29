#include "core/analysis/schedule/blockedtime.h"

#include "core/analysis/schedule/statesweep.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane {

BlockedTimeByCause::BlockedTimeByCause(const Schedule &schedule)
    : m_names(schedule.blockCauses), m_blocks(schedule.threads.size())
{
    m_names.insert(m_names.end(), {"sleep", "uninterruptible sleep"});
    m_totals.resize(m_names.size());
}

void BlockedTimeByCause::change(ThreadIndex thread, const StateChange &change)
{
    Block &block = m_blocks[thread];
    if (block.cause != notBlocked)
        m_totals[block.cause] += m_given - block.givenBefore;
    const auto standIn = std::uint32_t(m_names.size() - (change.state == ThreadState::Blocked ? 2 : 1));
    block = {isBlocked(change.state) ? std::min(change.cause(), standIn) : notBlocked, m_given};
}

std::vector<BlockedPart> BlockedTimeByCause::parts() const
{
    std::vector<double> totals = m_totals;
    for (const Block &block : m_blocks) {
        if (block.cause != notBlocked)
            totals[block.cause] += m_given - block.givenBefore;
    }
    std::map<std::string_view, double> byName;
    double all = 0;
    for (std::size_t cause = 0; cause < totals.size(); ++cause) {
        if (totals[cause] > 0)
            byName[m_names[cause]] += totals[cause];
        all += totals[cause];
    }
    std::vector<BlockedPart> parts;
    parts.reserve(byName.size());
    for (const auto &[name, total] : byName)
        parts.push_back({std::string(name), total / all});
    std::ranges::stable_sort(parts, std::greater(), &BlockedPart::share);
    return parts;
}

std::string describeParts(const std::vector<BlockedPart> &parts)
{
    constexpr std::size_t mostNamed = 4;
    constexpr double leastNamed = 0.005;
    std::vector<std::string> words;
    double rest = 0;
    for (const BlockedPart &part : parts) {
        if (words.size() < mostNamed && part.share >= leastNamed)
            words.push_back(part.name + ' ' + formatShare(part.share));
        else
            rest += part.share;
    }
    if (rest >= leastNamed)
        words.push_back("others " + formatShare(rest));
    return fmt::to_string(fmt::join(words, ", "));
}

} // namespace corelane
