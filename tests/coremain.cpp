#include "core/io/isolated.h"
#include "tests/support/suite.h"

#include <QCoreApplication>

int main(int argc, char **argv)
{
    corelane::serveChildrenIfAsked(argc, argv);
    const QCoreApplication application(argc, argv);
    return corelane::test::runSuite(QCoreApplication::arguments());
}
