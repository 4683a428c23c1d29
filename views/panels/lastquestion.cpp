#include "views/panels/lastquestion.h"

namespace corelane {

bool LastQuestion::changesTo(const Query &query, const std::optional<Query> &against)
{
    std::vector<Query> queries{query};
    if (against)
        queries.push_back(*against);
    const bool isSame = std::ranges::equal(m_asked, queries, [](const Asked &last, const Query &now) {
        return last.trace.lock() == now.trace && last.schedule.lock() == now.schedule && last.rest.choice == now.choice
            && last.rest.range == now.range && last.rest.threads == now.threads && last.rest.options == now.options;
    });
    m_asked.clear();
    for (Query &now : queries)
        m_asked.push_back({std::exchange(now.trace, nullptr), std::exchange(now.schedule, nullptr), now});
    return !isSame;
}

} // namespace corelane
