#pragma once

#include "core/base/registry.h"
#include "core/query/chart.h"

namespace corelane {

/// Every chart is also a `PictureKind` with the same fields.
struct ChartKind {
    /// What the user can choose among within the chart.
    enum class Variants : std::uint8_t { None, SliceNames, SwitchSplits };

    std::string_view name;
    std::string_view title;
    int order = 0;
    std::string (*whyUnavailable)(const Query &query) = nullptr;
    ChartMaker make = nullptr;
    bool sweepsCores = false;
    /// It shows both sides of a comparison in one chart.
    bool compares = false;
    Variants variants = Variants::None;
};

/// One chart or, for a comparison, perhaps A's and B's on the same scales.
[[nodiscard]] std::vector<Chart> makeCharts(const ChartKind &kind, const ChartRequest &request, const Job &job);

/// The charts' notes, each once.
[[nodiscard]] std::vector<std::string> notesOf(const std::vector<Chart> &charts);

} // namespace corelane
