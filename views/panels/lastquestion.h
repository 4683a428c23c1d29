#pragma once

#include "core/query/query.h"

namespace corelane {

/// Lets a panel skip work when a change in the session leaves its own queries as they were.
class LastQuestion {
public:
    /// Remembers the queries, and says whether they differ from the last ones.
    bool changesTo(const Query &query, const std::optional<Query> &against);
    void forget() { m_asked.clear(); }

private:
    /// It keeps no trace alive.
    struct Asked {
        std::weak_ptr<const Trace> trace;
        std::weak_ptr<const Schedule> schedule;
        Query rest;
    };

    std::vector<Asked> m_asked;
};

} // namespace corelane
