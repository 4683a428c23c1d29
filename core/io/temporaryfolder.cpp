#include "core/io/temporaryfolder.h"

#include <QDir>

#include <unistd.h>

namespace corelane {

TemporaryFolder::TemporaryFolder() : QTemporaryDir(QDir::temp().absoluteFilePath("corelane-XXXXXX"))
{
    if (!isValid())
        return;
    m_remover.emplace(
        std::vector<std::string>{"/bin/sh", "-c", R"(read -r end; command -p rm -rf -- "$0")", path().toStdString()},
        ChildSetup{.descriptors = {{m_lifeline.theirs.number(), STDIN_FILENO}}, .hasOwnGroup = true});
    m_lifeline.theirs = Descriptor();
}

} // namespace corelane
