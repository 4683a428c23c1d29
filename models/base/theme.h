#pragma once

#include "core/trace/trace.h"

#include <QColor>

namespace corelane {

/// The colours of every view, chart and export.
struct Theme {
    bool isDark = false;
    QColor background;
    /// Behind headers and alternate rows.
    QColor panel;
    QColor text;
    /// Idle, wait and blocked marks, axes and secondary text.
    QColor mark;
    QColor grid;
    /// Selections, links and single-series charts.
    QColor accent;

    [[nodiscard]] static Theme light();
    [[nodiscard]] static Theme dark();

    /// `colour` at `strength` (0 to 1) over the background, opaque.
    [[nodiscard]] QColor faded(const QColor &colour, double strength) const;

    bool operator==(const Theme &) const = default;
};

/// The Okabe-Ito colours, repeating: blue, orange, green, pink, sky blue, vermilion, yellow.
[[nodiscard]] QColor identityColour(std::size_t index);
/// The same for a name in every run and export.
[[nodiscard]] QColor colourOfName(std::string_view name);
/// Black or white, whichever contrasts more with `fill`.
[[nodiscard]] QColor labelColourOn(const QColor &fill);

/// Each thread's place, busiest first, for `identityColour`. It does not depend on the schedule or range shown.
[[nodiscard]] std::vector<std::uint32_t> threadRanks(const Trace &trace);

} // namespace corelane
