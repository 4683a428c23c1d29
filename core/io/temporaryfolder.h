#pragma once

#include "core/io/childprocess.h"

#include <QTemporaryDir>

namespace corelane {

/// A folder for copies of an input. It goes even if Corelane is interrupted or killed.
class TemporaryFolder : public QTemporaryDir {
public:
    TemporaryFolder();

private:
    /// The remover waits for this to close.
    Channel m_lifeline;
    std::optional<ChildProcess> m_remover;
};

} // namespace corelane
