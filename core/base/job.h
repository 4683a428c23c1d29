#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string_view>

namespace corelane {

/// What long work needs from its caller: how many workers to use, when to stop and where to report.
struct Job {
    /// 0 means one for each core.
    unsigned workers = 0;
    std::stop_token stop;
    /// Called from any worker, often, and perhaps from several at once.
    std::function<void(std::string_view activity, double fraction)> onProgress;

    [[nodiscard]] unsigned workerCount() const;
    /// Throws `Cancelled` once a stop was requested.
    void checkStop() const;
    void report(std::string_view activity, std::uint64_t done, std::uint64_t total) const;
};

struct Task {
    std::size_t index = 0;
    /// Below `Job::workerCount()`. No two tasks with the same worker run at once.
    unsigned worker = 0;
    /// The caller's job with one worker, which also stops when another task fails.
    const Job &job;
};

/// Runs tasks 0 to `count` - 1 on the pool, starting them in that order; the calling thread is worker 0.
/// The first exception stops the others and is rethrown here.
void parallelFor(const Job &job, std::size_t count, const std::function<void(const Task &)> &work);

} // namespace corelane
