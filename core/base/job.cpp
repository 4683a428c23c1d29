#include "core/base/job.h"

#include "core/base/error.h"

#include <QThreadPool>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <shared_mutex>

namespace corelane {
namespace {

/// Tasks may wait for one another, so each worker gets a thread at once. The pool keeps them for the next call.
QThreadPool &workerPool()
{
    // Background jobs may need it until the very end.
    static QThreadPool *const pool = [] {
        auto *unlimited = new QThreadPool;
        unlimited->setMaxThreadCount(INT_MAX);
        return unlimited;
    }();
    return *pool;
}

/// Closing it waits for the workers that are inside. One that comes later has nothing to do, and is not waited for.
struct WorkerGate {
    std::shared_mutex inside;
    bool isClosed = false;
};

} // namespace

unsigned Job::workerCount() const
{
    return workers > 0 ? workers : unsigned(QThread::idealThreadCount());
}

void Job::checkStop() const
{
    if (stop.stop_requested())
        throw Cancelled();
}

void Job::report(std::string_view activity, std::uint64_t done, std::uint64_t total) const
{
    if (onProgress && total > 0)
        onProgress(activity, std::min(1.0, double(done) / double(total)));
}

void parallelFor(const Job &job, std::size_t count, const std::function<void(const Task &)> &work)
{
    std::stop_source stop;
    const std::stop_callback forwardStop(job.stop, [&stop] { stop.request_stop(); });
    const Job taskJob{.workers = 1, .stop = stop.get_token(), .onProgress = job.onProgress};
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;

    const auto drain = [&](unsigned worker) {
        try {
            for (std::size_t index = next++; index < count && !stop.stop_requested(); index = next++)
                work({index, worker, taskJob});
        } catch (...) {
            // Only the first request succeeds, so the cause is never replaced by the Cancelled that it provokes.
            if (stop.request_stop())
                failure = std::current_exception();
        }
    };
    const auto gate = std::make_shared<WorkerGate>();
    for (unsigned worker = 1; worker < std::min<std::size_t>(job.workerCount(), count); ++worker) {
        workerPool().start([gate, &drain, worker] {
            if (const std::shared_lock lock(gate->inside); !gate->isClosed)
                drain(worker);
        });
    }
    drain(0);
    const std::lock_guard lock(gate->inside);
    gate->isClosed = true;
    if (failure)
        std::rethrow_exception(failure);
    job.checkStop();
}

} // namespace corelane
