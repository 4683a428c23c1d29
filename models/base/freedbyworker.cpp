#include "models/base/freedbyworker.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace corelane {

std::shared_ptr<const void> ownerFreedByWorker(std::shared_ptr<const void> owner)
{
    const void *object = owner.get();
    return {object, [owner = std::move(owner)](const void * /*object*/) mutable {
                // The deleter itself lasts as long as any weak pointer does.
                std::shared_ptr<const void> last = std::move(owner);
                if (const QObject *application = QCoreApplication::instance();
                    application && application->thread() == QThread::currentThread())
                    QThreadPool::globalInstance()->start([last = std::move(last)] {});
            }};
}

} // namespace corelane
