#include "models/base/latestjob.h"

#include "core/base/error.h"
#include "models/base/qtext.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace corelane {
namespace {

unsigned &configuredWorkers()
{
    static unsigned workers = 0;
    return workers;
}

/// A job is stopped, on the window's thread, before its owner goes. So if it is not, the owner is still there.
void unlessStopped(const std::stop_token &stop, std::function<void()> action)
{
    if (stop.stop_requested())
        return;
    QMetaObject::invokeMethod(
        QCoreApplication::instance(),
        [stop, action = std::move(action)] {
            if (!stop.stop_requested())
                action();
        },
        Qt::QueuedConnection);
}

} // namespace

LatestJob::~LatestJob()
{
    m_stop.request_stop();
}

void LatestJob::cancel()
{
    m_stop.request_stop();
    setRunning(false);
}

void LatestJob::post(const Job &job, std::function<void()> action)
{
    unlessStopped(job.stop, std::move(action));
}

void LatestJob::setWorkers(unsigned workers)
{
    configuredWorkers() = workers;
}

void LatestJob::setRunning(bool running)
{
    if (std::exchange(m_running, running) != running)
        Q_EMIT runningChanged(running);
}

void LatestJob::startErased(std::function<std::function<void()>(const Job &)> work)
{
    m_stop.request_stop();
    m_stop = {};
    setRunning(true);

    const std::stop_token stop = m_stop.get_token();
    const auto shownPercent = std::make_shared<std::atomic<int>>(-1);
    const auto onProgress = [this, stop, shownPercent](std::string_view activity, double fraction) {
        if (const int percent = int(fraction * 100); shownPercent->exchange(percent) != percent)
            unlessStopped(stop, [this, text = toQString(activity), fraction] { Q_EMIT progressed(text, fraction); });
    };
    // A quick job must not queue behind a long one, such as a table behind a load.
    constexpr int concurrentJobs = 16;
    QThreadPool::globalInstance()->setMaxThreadCount(concurrentJobs);
    QThreadPool::globalInstance()->start([this, job = Job{configuredWorkers(), stop, onProgress},
                                          work = std::move(work)] {
        std::function<void()> finish;
        try {
            job.checkStop();
            finish = work(job);
        } catch (const Cancelled &) {
            return;
        } catch (const std::bad_alloc &) {
            finish = [this] { Q_EMIT failed(tr("Out of memory. Open a shorter trace, or use a machine with more.")); };
        } catch (const std::exception &error) {
            finish = [this, message = toQString(error.what())] { Q_EMIT failed(message); };
        }
        unlessStopped(job.stop, [this, finish = std::move(finish)] {
            setRunning(false);
            finish();
        });
    });
}

} // namespace corelane
