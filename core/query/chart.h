#pragma once

#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

struct ChartScale {
    /// Without the unit, which the renderer adds.
    std::string title;
    /// An instant counts from the start of the trace.
    Unit unit = Unit::Count;
    Axis axis = Axis::Nanoseconds;
    double least = 0;
    double most = 1;
    bool isLogarithmic = false;
    /// If there are any, they name the keys 0, 1, 2 and so on.
    std::vector<std::string> categories;
    /// A logarithmic scale has no zero, so values near it may be drawn here, at a tick that says so.
    std::optional<double> nearZero;
    /// Where the ticks go, as far as there is room. If empty, they go at round numbers.
    std::vector<double> ticks;

    [[nodiscard]] static ChartScale ofCategories(std::string title, std::vector<std::string> names);
};

/// The first seven are the identity colours, in their order.
enum class Hue : std::uint8_t { Blue, Orange, Green, Pink, Sky, Vermilion, Yellow, Grey, Accent };

/// As on the timeline, the mark carries the state, so that a grey print loses none.
enum class SeriesMark : std::uint8_t { Solid, Pale, Hollow, Hatched, Dotted, Empty };

/// Bars and areas stack in the order of their series.
enum class SeriesShape : std::uint8_t { Bars, Area, Line, DashedLine, Discs, Diamonds, Squares, Triangles };

struct ChartSeries {
    std::string name;
    SeriesShape shape = SeriesShape::Bars;
    Hue hue = Hue::Accent;
    SeriesMark mark = SeriesMark::Solid;
    /// A bar is centred on its key. An area holds each value from its key to the next.
    std::vector<double> keys;
    std::vector<double> values;
    /// For discs only, and optional: the area of each, from 0 to 1.
    std::vector<double> weights;

    void add(double key, double value);
};

/// A place that explains itself under the pointer.
struct ChartSpot {
    double key = 0;
    /// Unset for a whole column.
    std::optional<double> value;
    std::vector<std::string> lines;
    /// Where a click leads.
    std::optional<Evidence> evidence;
    /// In the heap chart, the allocation context.
    std::size_t item = 0;
};

/// Text that follows a bar or a point.
struct ChartLabel {
    double key = 0;
    double value = 0;
    std::string text;
};

/// All that a chart shows, as plain numbers. Its size does not depend on the size of the trace.
struct Chart {
    /// What is shown in one line, with the main figures. It says why if there are no series.
    std::string headline;
    ChartScale keys;
    ChartScale values;
    /// The keys run down the left side rather than along the bottom.
    bool isHorizontal = false;
    /// The distance between columns; on a logarithmic scale, in powers of ten.
    double columnWidth = 1;
    std::vector<ChartSeries> series;
    std::vector<ChartSpot> spots;
    std::vector<ChartLabel> labels;
    /// What a reader must know to trust it.
    std::vector<std::string> notes;

    /// Drops the series that are all zero, so that the legend lists only what can be seen.
    void dropEmptySeries();
};

struct ChartRequest {
    Query query;
    /// Only the account reads it; `makeCharts` draws any other chart twice.
    std::optional<Query> against;
    /// How many named rows there is room for.
    std::size_t rows = 24;
};

using ChartMaker = Chart (*)(const ChartRequest &request, const Job &job);

/// Gives both charts the wider of their ranges, on each scale that measures the same thing in both.
void shareScales(Chart &first, Chart &second);

} // namespace corelane
