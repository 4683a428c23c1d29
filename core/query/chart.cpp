#include "core/query/chart.h"

namespace corelane {
namespace {

void shareScale(ChartScale &first, ChartScale &second)
{
    const bool areAlike = first.unit == second.unit && first.axis == second.axis && first.categories.empty()
        && second.categories.empty() && first.isLogarithmic == second.isLogarithmic;
    if (!areAlike)
        return;
    first.least = second.least = std::min(first.least, second.least);
    first.most = second.most = std::max(first.most, second.most);
}

} // namespace

ChartScale ChartScale::ofCategories(std::string title, std::vector<std::string> names)
{
    const double most = double(names.size()) - 0.5;
    return {.title = std::move(title), .unit = Unit::Text, .least = -0.5, .most = most, .categories = std::move(names)};
}

void ChartSeries::add(double key, double value)
{
    keys.push_back(key);
    values.push_back(value);
}

void Chart::dropEmptySeries()
{
    std::erase_if(series, [](const ChartSeries &one) {
        return std::ranges::all_of(one.values, [](double value) { return value == 0; });
    });
}

void shareScales(Chart &first, Chart &second)
{
    if (first.series.empty() || second.series.empty())
        return;
    shareScale(first.keys, second.keys);
    shareScale(first.values, second.values);
}

} // namespace corelane
