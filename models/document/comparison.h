#pragma once

#include "core/query/query.h"
#include "models/base/latestjob.h"

namespace corelane {

class Session;

/// A second trace or schedule (B) beside the session's own (A). B is asked the same as A, in its own times and threads.
class Comparison {
public:
    explicit Comparison(Session &session);

    [[nodiscard]] const std::optional<Query> &against() const { return m_against; }
    void compareWith(const std::vector<std::filesystem::path> &paths);
    /// Compares with another schedule of the same trace.
    void compareWithSchedule(const ScheduleChoice &choice);
    void stop();
    /// `stop`, without a signal.
    void clear();

    [[nodiscard]] bool isBusy() const { return m_job.isRunning(); }
    void cancel() { m_job.cancel(); }

private:
    /// `choose` gives B's trace and choice, on a worker.
    void start(std::function<Query(const Job &)> choose);
    void announce();

    Session &m_session;
    std::optional<Query> m_against;
    /// For each thread of B, that of A.
    std::vector<ThreadIndex> m_matches;
    LatestJob m_job;
};

} // namespace corelane
