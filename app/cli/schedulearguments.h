#pragma once

#include "core/query/query.h"

#include <CLI/CLI.hpp>

namespace corelane::cli {

/// `--faster` and `--without-lock`, with `suffix` after each.
class WhatIfArguments {
public:
    void addTo(CLI::App &parser, const std::string &suffix, const std::string &group);
    [[nodiscard]] bool isGiven() const { return !m_faster.empty() || !m_locks.empty(); }
    /// Throws `UsageError`.
    [[nodiscard]] WhatIf whatIf() const;

private:
    std::vector<std::string> m_faster;
    std::vector<std::string> m_locks;
};

/// `--schedule`, `--cores`, and the options of predictions and of the scheduler.
class ScheduleArguments {
public:
    void addTo(CLI::App &parser);
    /// Sets the query's `choice` and its sweep options. Throws `UsageError`.
    void applyTo(Query &query) const;
    /// After `applyTo`: whether the user named a schedule, if only the default one, which a saved view's must yield to.
    [[nodiscard]] bool choosesSchedule(const Query &query) const
    {
        return !m_kind.empty() || query.choice != ScheduleChoice();
    }

private:
    const CLI::App *m_parser = nullptr;
    std::string m_kind;
    std::string m_cores;
    WhatIfArguments m_whatIf;
    SchedulerOptions m_options;
    std::vector<std::string> m_priorities;
    std::vector<std::string> m_bindings;
};

} // namespace corelane::cli
