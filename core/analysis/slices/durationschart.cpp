#include "core/analysis/slices/durationschart.h"

#include "core/analysis/slices/slicetotals.h"
#include "core/query/histogram.h"

#include <fmt/format.h>

namespace corelane {

Chart durationsChart(const ChartRequest &request, const Job &job)
{
    const Query &query = request.query;
    std::string name = query.options.name;
    if (name.empty()) {
        const std::vector<SliceTotals> totals = sliceTotals(query, job);
        if (totals.empty())
            return {.headline = "The range holds no slice."};
        name = query.events().slices->names[totals.front().name];
    }
    const std::vector<SlicePlace> places = slicesNamed(query, name, job);
    if (places.empty())
        return {.headline = fmt::format("The range holds no slice named \"{}\".", name)};

    const auto forEach = [&](const std::function<void(const Lasting &)> &visit) {
        for (const SlicePlace &place : places)
            visit({place.span, place.thread});
    };
    Chart chart = histogramChart({.noun = "call", .series = {{"Calls"}}, .name = name, .forEach = forEach});
    chart.headline += ", for " + name;
    chart.keys.title = "Duration";
    if (!slicesAreOnAxis(query)) {
        for (ChartSpot &spot : chart.spots)
            spot.evidence->span.reset();
    }
    if (const std::string note = sliceRangeNote(query); !note.empty())
        chart.notes.push_back(note);
    else if (query.range)
        chart.notes.emplace_back("A call that touches the range counts with its whole duration.");
    return chart;
}

} // namespace corelane
