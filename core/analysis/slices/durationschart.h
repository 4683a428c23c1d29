#pragma once

#include "core/query/chart.h"

namespace corelane {

/// How long the slices named `AnalysisOptions::name` last, or else those that took the most time.
[[nodiscard]] Chart durationsChart(const ChartRequest &request, const Job &job);

} // namespace corelane
