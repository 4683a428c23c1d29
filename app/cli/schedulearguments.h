#pragma once

#include "core/analysis/query.h"

#include <CLI/CLI.hpp>

namespace corelane::cli {

/// `--schedule`, `--cores` and the scheduler's other options.
class ScheduleArguments {
public:
    void addTo(CLI::App &parser);
    /// Sets the query's `choice` and its sweep options. Throws `UsageError`.
    void applyTo(Query &query) const;

private:
    std::string m_kind;
};

} // namespace corelane::cli
