#pragma once

#include "core/base/job.h"

#include <QObject>

#include <memory>

namespace corelane {

/// Runs work off the window's thread. Starting new work stops the old and drops its result, as does destruction;
/// neither waits. So work must own what it reads: capture copies, never `this`.
class LatestJob final : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;
    ~LatestJob() override;

    /// Calls `work(const Job &)` on a worker, then `deliver` with its result on this object's thread.
    template<class Work, class Deliver>
    void start(Work work, Deliver deliver)
    {
        startErased([work = std::move(work), deliver = std::move(deliver)](const Job &job) -> std::function<void()> {
            auto result = std::make_shared<decltype(work(job))>(work(job));
            return [result, deliver] { deliver(std::move(*result)); };
        });
    }

    void cancel();
    [[nodiscard]] bool isRunning() const { return m_running; }

    /// For work that has something to show early: runs `action` on the window's thread, unless `job` is stopped.
    static void post(const Job &job, std::function<void()> action);

    /// The `--jobs` of all work started from now on.
    static void setWorkers(unsigned workers);

Q_SIGNALS:
    void progressed(const QString &activity, double fraction);
    /// The work threw. The message is plain text.
    void failed(const QString &message);
    void runningChanged(bool running);

private:
    void startErased(std::function<std::function<void()>(const Job &)> work);
    void setRunning(bool running);

    std::stop_source m_stop;
    bool m_running = false;
};

} // namespace corelane
