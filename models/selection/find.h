#pragma once

#include "models/selection/selection.h"

#include <QString>

namespace corelane {

struct FindResult {
    std::optional<Selection> hit;
    /// From 1, in time order.
    std::size_t position = 0;
    std::size_t count = 0;
};

/// The hit after or before `from`, wrapping around. Hits are the slices whose name or arguments hold `text`, in any
/// letter case, or if there are none, the runs of the threads whose name or tid does. The query's threads apply.
[[nodiscard]] FindResult findNext(const Query &query, const QString &text, const Selection &from, Direction direction,
                                  const Job &job);

} // namespace corelane
