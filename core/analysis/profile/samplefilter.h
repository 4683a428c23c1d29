#pragma once

#include "core/query/query.h"
#include "core/trace/profile.h"

namespace corelane {

/// Which samples of a profile a query's range, threads and labels choose. Both must outlive it.
class SampleFilter {
public:
    /// Throws `UsageError` for a label that no sample has.
    SampleFilter(const Query &query, const Profile &profile);

    [[nodiscard]] bool choosesAll() const { return m_labelSets.empty() && !m_asksTimeOrThread; }
    /// By index in `Profile::samples`.
    [[nodiscard]] bool chooses(std::size_t index) const
    {
        const Sample &sample = m_profile.samples[index];
        return (m_labelSets.empty() || m_labelSets[m_profile.sampleLabels[index]])
            && (!m_asksTimeOrThread
                || ((!m_query.range || m_window.contains(sample.time)) && m_query.includes(sample.thread)));
    }

private:
    const Query &m_query;
    const Profile &m_profile;
    Span m_window;
    bool m_asksTimeOrThread;
    /// Whether each is chosen. Empty if no label is asked for.
    std::vector<bool> m_labelSets;
};

/// For each of the trace's threads, how many samples of the chosen event the query counts. Empty if they have no
/// threads.
[[nodiscard]] std::vector<std::int64_t> samplesByThread(const Query &query);

} // namespace corelane
