#pragma once

#include "models/selection/selection.h"

namespace corelane {

struct Detail {
    std::string label;
    std::string text;
    /// What a click on the text selects.
    std::optional<Selection> link;
};

/// What the selection panel and tooltips say. All text is as the trace gave it.
struct ItemDetails {
    std::string title;
    std::vector<Detail> details;
};

/// For a run, state or slice. It looks only at the item's neighbours, so it suits a tooltip.
[[nodiscard]] ItemDetails describeItem(const Query &query, const Selection &item);

/// The same with what takes a pass over the trace: who ran instead, and the totals of threads or of the range.
[[nodiscard]] ItemDetails describeSelection(const Query &query, const Selection &selection, const Job &job);

/// The functions that took most of the query, with their shares. Empty if the input has no stacks.
[[nodiscard]] std::vector<Detail> topFunctions(const Query &query, const Job &job);

} // namespace corelane
