#pragma once

#include "app/cli/command.h"

namespace corelane::cli {

/// Runs `action` under the `QApplication` that drawing needs, though under one that needs no display.
[[nodiscard]] Action offscreen(Action action);

} // namespace corelane::cli
