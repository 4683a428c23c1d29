#pragma once

#include "core/query/query.h"

#include <set>

namespace corelane {

/// Whose tracks a query asks about. Under a choice of threads, a process's own count if all its threads are chosen.
class ChosenOwners {
public:
    explicit ChosenOwners(const Query &query) : m_query(query)
    {
        const std::vector<Thread> &threads = query.trace->threads;
        for (const ThreadIndex thread : query.threads.value_or(std::vector<ThreadIndex>())) {
            if (threads[thread].pid)
                m_wholeProcesses.insert(*threads[thread].pid);
        }
        for (ThreadIndex thread = 0; !m_wholeProcesses.empty() && thread < threads.size(); ++thread) {
            if (threads[thread].pid && !query.includes(thread))
                m_wholeProcesses.erase(*threads[thread].pid);
        }
    }

    template<class Track>
    [[nodiscard]] bool include(const Track &track) const
    {
        return m_query.includes(track.thread) || (track.process && m_wholeProcesses.contains(*track.process));
    }

private:
    const Query &m_query;
    std::set<TargetId> m_wholeProcesses;
};

} // namespace corelane
