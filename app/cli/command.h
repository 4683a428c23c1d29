#pragma once

#include "core/base/registry.h"

#include <CLI/CLI.hpp>

#include <functional>

namespace corelane::cli {

enum ExitStatus { Done = 0, Failed = 1, WrongUsage = 2, ConditionMet = 3 };

/// Runs once the arguments are parsed, and returns the exit status. It may throw `Error`.
using Action = std::function<int()>;

/// A subcommand. The one without a name is what `corelane` does when it is given none.
struct Command {
    std::string_view name;
    std::string_view summary;
    int order = 0;
    /// Adds the arguments to `parser`. The action owns what they are parsed into.
    Action (*define)(CLI::App &parser) = nullptr;
};

} // namespace corelane::cli
