#include "app/window/samplepath.h"

#include <QCoreApplication>

namespace corelane {

std::filesystem::path bundledSample(const std::filesystem::path &name)
{
    const std::filesystem::path programs = QCoreApplication::applicationDirPath().toStdString();
    return programs.parent_path() / "share/corelane/sample" / name;
}

} // namespace corelane
