#pragma once

#include "app/cli/command.h"

namespace corelane::cli {

/// What `corelane` does without a subcommand.
[[nodiscard]] Action defineWindow(CLI::App &parser);

} // namespace corelane::cli
