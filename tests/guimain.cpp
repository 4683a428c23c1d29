#include "core/io/isolated.h"
#include "tests/support/suite.h"

#include <QApplication>

int main(int argc, char **argv)
{
    corelane::serveChildrenIfAsked(argc, argv);
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setApplicationName("corelane");
    return corelane::test::runSuite(QApplication::arguments());
}
