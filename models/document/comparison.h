#pragma once

#include "core/query/query.h"
#include "models/base/latestjob.h"
#include "models/document/viewstate.h"

namespace corelane {

class Session;

/// A second trace or schedule (B) beside the session's own (A). B is asked the same as A, in its own times and threads.
class Comparison {
public:
    explicit Comparison(Session &session);

    [[nodiscard]] const std::optional<Query> &against() const { return m_against; }
    /// If that trace is the older one, it becomes A.
    void compareWith(const std::vector<std::filesystem::path> &paths);
    /// Compares with another schedule of the same trace.
    void compareWithSchedule(const ScheduleChoice &choice);
    /// B's schedule, or the one that is being made for it, if B is the session's own trace.
    [[nodiscard]] std::optional<ScheduleChoice> ownSchedule() const;
    /// Makes B the session's own trace and schedule, and compares it with what was A.
    void swap();
    [[nodiscard]] std::optional<SavedComparison> saved() const;
    void restore(const std::optional<SavedComparison> &wanted);
    void stop();
    /// `stop`, without a signal.
    void clear();

    [[nodiscard]] bool isBusy() const { return m_job.isRunning(); }
    void cancel() { m_job.cancel(); }

private:
    /// `choose` gives B's trace and choice, on a worker.
    void start(std::function<Query(const Job &)> choose, bool putsOlderFirst = false);
    void announce();

    Session &m_session;
    std::optional<Query> m_against;
    /// For each thread of B, that of A.
    std::vector<ThreadIndex> m_matches;
    /// What the job makes, if that is a schedule of the session's own trace.
    std::optional<ScheduleChoice> m_awaited;
    LatestJob m_job;
};

} // namespace corelane
