#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <fmt/format.h>

namespace corelane::test {

int runSuite(const QStringList &arguments)
{
    const SuiteEntry *suite = Registered<SuiteEntry>::find(arguments.value(1).toStdString());
    if (!suite) {
        fmt::print(stderr, "Name one of: {}\n", fmt::join(Registered<SuiteEntry>::names(), " "));
        return 2;
    }
    const QTemporaryDir home;
    for (const char *variable :
         {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PERF_BUILDID_DIR"})
        qputenv(variable, home.filePath(variable).toLocal8Bit());
    return QTest::qExec(suite->create().get(), arguments.mid(1));
}

} // namespace corelane::test
