#pragma once

#include "models/document/session.h"

class QWidget;

namespace corelane {

/// Asks where to save. A name without an ending gets that of the chosen filter, each of which is like "CSV (*.csv)".
[[nodiscard]] std::optional<std::filesystem::path> askForOutput(QWidget &parent, const QString &title,
                                                                const QString &name, const QString &filters);
/// Asks for an executable or library, and reads the trace again with its symbols.
void locateBinary(QWidget &parent, Session &session);

} // namespace corelane
