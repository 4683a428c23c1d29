#pragma once

#include "core/analysis/findings/findings.h"

namespace corelane {

/// Ends each finding's sentence with what a fix would gain: a prediction where one can be made, and else an upper
/// bound. Then it puts the largest gain first.
void rankByGain(std::vector<Finding> &findings, const Query &query, const Job &job);

} // namespace corelane
