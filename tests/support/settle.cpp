#include "tests/support/settle.h"

#include <QCoreApplication>
#include <QThreadPool>

namespace corelane::test {

void settle()
{
    // A delivered result may start another job, directly or from a timer of no length.
    for (int quietRounds = 0; quietRounds < 4;) {
        QCoreApplication::processEvents();
        quietRounds = QThreadPool::globalInstance()->activeThreadCount() == 0 ? quietRounds + 1 : 0;
        QThreadPool::globalInstance()->waitForDone(1);
    }
}

} // namespace corelane::test
