#pragma once

#include "app/cli/arguments.h"
#include "app/cli/schedulearguments.h"

namespace corelane::cli {

/// What an input is compared with: another path, another schedule (`--cores-b` and the like), or both.
class AgainstArguments {
public:
    enum PathForm { Positional, Option };

    void addTo(CLI::App &parser, PathForm form);
    [[nodiscard]] bool isGiven() const;
    /// B has A's settings, range and threads, except where an option of its own is given. Prints B's warnings.
    [[nodiscard]] Query open(const Query &a, const QueryArguments &common, Time offset) const;
    /// Sets `against` if B is given, and refuses an `output` that would replace either input.
    void applyTo(PictureRequest &request, const QueryArguments &common, const std::filesystem::path &output) const;

private:
    [[nodiscard]] ScheduleChoice choiceFrom(ScheduleChoice choice) const;

    std::vector<std::string> m_paths;
    std::string m_kind;
    std::optional<std::int64_t> m_cores;
    WhatIfArguments m_whatIf;
    /// By position in `schedulerOptionList`.
    std::vector<std::optional<double>> m_values;
};

} // namespace corelane::cli
