#pragma once

#include "core/query/chart.h"

// Each is a `ChartMaker`, and expects an input that can fill it.
namespace corelane {

/// How many cores were running, doing other work, waiting or unknown, over time.
[[nodiscard]] Chart utilizationChart(const ChartRequest &request, const Job &job);
/// The same shares for each core.
[[nodiscard]] Chart coresChart(const ChartRequest &request, const Job &job);
[[nodiscard]] Chart accountChart(const ChartRequest &request, const Job &job);
[[nodiscard]] Chart runLengthsChart(const ChartRequest &request, const Job &job);
/// Split by `AnalysisOptions::switchesBy`.
[[nodiscard]] Chart switchesChart(const ChartRequest &request, const Job &job);
[[nodiscard]] Chart sweepChart(const ChartRequest &request, const Job &job);
[[nodiscard]] Chart latencyChart(const ChartRequest &request, const Job &job);

/// One series with no values for each `EndReason`, in order.
[[nodiscard]] std::vector<ChartSeries> endReasonSeries();

} // namespace corelane
