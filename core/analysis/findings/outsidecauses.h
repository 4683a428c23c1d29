#pragma once

#include "core/analysis/findings/findings.h"

namespace corelane {

/// Where other programs had the cores or a quota stopped the threads, that replaces the findings which take runnable
/// threads for the program's own doing.
void blameMachine(std::vector<Finding> &findings, const Query &query, const FindingThresholds &thresholds,
                  const Job &job);

} // namespace corelane
