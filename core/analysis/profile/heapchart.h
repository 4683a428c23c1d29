#pragma once

#include "core/query/chart.h"

namespace corelane {

/// The lifetime of each allocation context against its access density. The input must be a heap profile.
[[nodiscard]] Chart heapChart(const ChartRequest &request, const Job &job);

} // namespace corelane
