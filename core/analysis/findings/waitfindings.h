#pragma once

#include "core/analysis/findings/findings.h"
#include "core/analysis/findings/waitlosses.h"

namespace corelane {

/// The findings that rest on what threads waited for, and the lines that the other findings can be given.
class WaitFindings {
public:
    /// The query's trace has a `Synchronization`.
    WaitFindings(const Query &query, const FindingThresholds &thresholds, const Job &job);

    [[nodiscard]] const std::vector<Finding> &findings() const { return m_findings; }
    /// Sorted and disjoint: when those explain the free cores, so that no other finding counts them again.
    [[nodiscard]] const std::vector<Span> &explained() const { return m_explained; }

    /// Adds to a finding of one thread's work the line that it ran most.
    void nameLine(Finding &finding) const;
    /// Adds to a finding of contention or sleep where its threads waited.
    void nameWait(Finding &finding) const;
    /// Whether a thread's work alone is only the end of a larger cause: its stage, or the lock that it holds meanwhile.
    [[nodiscard]] bool explains(const Finding &other) const;

private:
    struct Pace;

    [[nodiscard]] double shareOf(const Loss &loss) const;
    [[nodiscard]] Pace paceOf(const PacedLoss &loss) const;
    [[nodiscard]] std::string partOfTime(Time time) const;
    [[nodiscard]] std::string who(const PacedLoss &loss, const Pace &pace) const;
    [[nodiscard]] bool handsOutTasks(const Pace &pace) const;
    void addDeadlock();
    void addSerial(const PacedLoss &loss, const Pace &pace, std::string_view when);
    void addLocks(const WaitLosses &losses, const Job &job);
    void addBarriers(const WaitLosses &losses);
    bool addStage(const PacedLoss &loss);
    Finding &add(FindingKind kind, const PacedLoss &loss, const Pace &pace);

    const Query &m_query;
    const FindingThresholds &m_thresholds;
    QueryWaits m_waits;
    std::vector<PathStretch> m_path;
    std::vector<Finding> m_findings;
    std::vector<Span> m_explained;
};

} // namespace corelane
