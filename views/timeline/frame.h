#pragma once

#include "models/base/theme.h"
#include "models/selection/selection.h"
#include "views/timeline/layout.h"

namespace corelane {

/// Everything that one picture of the timeline depends on.
struct TimelineFrame {
    const std::vector<Scene> &scenes;
    const TimelineLayout &layout;
    const TimelineOptions &options;
    const Theme &theme;
    /// Never empty.
    Span view;
    std::optional<Span> range;
    /// Of the first scene.
    Selection selection;
    /// Slices of other names are dimmed, if any has this one.
    std::string currentName;
    Precision precision = Precision::Exact;

    [[nodiscard]] TimeScale scale() const { return layout.scale(view); }
    [[nodiscard]] TimeScale scaleOf(const Scene &scene) const { return layout.scale(scene.ownSpan(view)); }
    [[nodiscard]] const Query &query() const { return scenes.front().query; }
};

[[nodiscard]] inline QColor interruptColour(const Theme &theme, bool isSoft)
{
    return isSoft ? theme.faded(theme.mark, 0.8) : theme.text;
}

[[nodiscard]] inline QColor runnableCountColour(const Theme &theme)
{
    return theme.faded(identityColour(1), 0.5);
}

} // namespace corelane
