#include "views/charts/chartkind.h"

#include "core/analysis/profile/heapchart.h"
#include "core/analysis/schedule/charts.h"
#include "core/analysis/schedule/latency.h"
#include "core/analysis/slices/durationschart.h"
#include "core/analysis/slices/slicetotals.h"
#include "core/query/tablekind.h"
#include "views/charts/chartplot.h"
#include "views/export/picture.h"

#include <set>

namespace corelane {
namespace {

int heightFor(const Chart &chart)
{
    if (chart.series.empty())
        return 80;
    return chart.isHorizontal ? std::max(200, 80 + 30 * int(chart.keys.categories.size())) : 440;
}

bool isTrivial(const Chart &chart)
{
    std::set<double> keys;
    for (const ChartSeries &series : chart.series) {
        for (std::size_t point = 0; point < series.keys.size(); ++point) {
            if (series.values[point] != 0 || series.shape != SeriesShape::Bars)
                keys.insert(series.keys[point]);
        }
    }
    return keys.size() <= 1;
}

Drawing chartDrawing(const ChartKind &kind, const PictureRequest &request, const Job &job)
{
    ChartRequest asked{request.query, request.against};
    if (request.height > 0)
        asked.rows = std::size_t(std::clamp(request.height / (request.against ? 40 : 20) - 9, 2, 100));
    const std::vector<Chart> charts = makeCharts(kind, asked, job);
    const int each = std::max(heightFor(charts.front()), heightFor(charts.back()));
    const auto paint = [charts, theme = request.theme](QPainter &painter, const QRect &area) {
        QRect part = area;
        part.setHeight(area.height() / int(charts.size()));
        for (const Chart &chart : charts) {
            paintChart(painter, part, chart, theme);
            part.translate(0, part.height());
        }
    };
    return {paint, each * int(charts.size()), notesOf(charts), std::ranges::all_of(charts, isTrivial)};
}

/// `Make` is a parameter so that each chart has a `PictureKind::prepare` function of its own.
template<ChartMaker Make>
class RegisteredChart {
public:
    explicit RegisteredChart(ChartKind kind)
        : m_chart({kind.name, kind.title, kind.order, kind.whyUnavailable, Make, kind.sweepsCores, kind.compares,
                   kind.variants}),
          m_picture({kind.name, kind.title, kind.order, kind.whyUnavailable, prepare,
                     kind.variants == ChartKind::Variants::SliceNames ? PictureKind::Follows::CurrentName
                                                                      : PictureKind::Follows::Nothing,
                     kind.sweepsCores})
    {
    }

private:
    static Drawing prepare(const PictureRequest &request, const Job &job)
    {
        return chartDrawing(*std::ranges::find(Registered<ChartKind>::all(), Make, &ChartKind::make), request, job);
    }

    Registered<ChartKind> m_chart;
    Registered<PictureKind> m_picture;
};

/// For a chart that needs just what a table needs.
std::string whyNoTable(std::string_view name, const Query &query)
{
    return Registered<TableKind>::find(name)->whyUnavailable(query);
}

const RegisteredChart<accountChart> accountPicture(
    {.name = "account", .title = "Account", .order = 12, .whyUnavailable = whyNoSchedule, .compares = true});
const RegisteredChart<utilizationChart> utilizationPicture({"utilization", "Utilization", 20, whyNoSchedule});
const RegisteredChart<coresChart> coresPicture({"cores", "Use of each core", 22, whyNoSchedule});
const RegisteredChart<runLengthsChart> runLengthsPicture({"run-lengths", "Run lengths", 24, whyNoSchedule});
const RegisteredChart<switchesChart> switchesPicture({.name = "switches",
                                                      .title = "Switches",
                                                      .order = 26,
                                                      .whyUnavailable = whyNoSchedule,
                                                      .variants = ChartKind::Variants::SwitchSplits});
const RegisteredChart<latencyChart> latencyPicture({"latency", "Wake-up latency", 28, whyNoWakes});
const RegisteredChart<sweepChart>
    sweepPicture({.name = "sweep",
                  .title = "Speed-up by cores",
                  .order = 30,
                  .whyUnavailable = [](const Query &query) { return whyNoTable("sweep", query); },
                  .sweepsCores = true});
const RegisteredChart<durationsChart> durationsPicture({.name = "durations",
                                                        .title = "Slice durations",
                                                        .order = 32,
                                                        .whyUnavailable = whyNoSlices,
                                                        .variants = ChartKind::Variants::SliceNames});
const RegisteredChart<heapChart> heapPicture({"heap", "Lifetime and access density", 34,
                                              [](const Query &query) { return whyNoTable("allocations", query); }});

} // namespace

std::vector<Chart> makeCharts(const ChartKind &kind, const ChartRequest &request, const Job &job)
{
    const auto chartOf = [&](const ChartRequest &side) {
        std::string reason = kind.whyUnavailable(side.query);
        return reason.empty() ? kind.make(side, job) : Chart{.headline = std::move(reason)};
    };
    if (!request.against || (kind.compares && kind.whyUnavailable(*request.against).empty()))
        return {chartOf(request)};
    Query other = *request.against;
    other.options = request.query.options;
    std::vector<Chart> charts{chartOf({request.query, {}, request.rows}), chartOf({other, {}, request.rows})};
    shareScales(charts.front(), charts.back());
    charts.front().headline.insert(0, "A: ");
    charts.back().headline.insert(0, "B: ");
    return charts;
}

std::vector<std::string> notesOf(const std::vector<Chart> &charts)
{
    std::vector<std::string> notes;
    for (const Chart &chart : charts) {
        for (const std::string &note : chart.notes) {
            if (std::ranges::find(notes, note) == notes.end())
                notes.push_back(note);
        }
    }
    return notes;
}

} // namespace corelane
