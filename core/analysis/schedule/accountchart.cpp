#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/charts.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace corelane {
namespace {

/// In the order of `Cause`.
std::vector<ChartSeries> causeSeries()
{
    constexpr auto bars = SeriesShape::Bars;
    return {{"running a thread", bars, Hue::Accent, SeriesMark::Solid},
            {"running other work", bars, Hue::Grey, SeriesMark::Pale},
            {"waiting for the replay's order", bars, Hue::Grey, SeriesMark::Hatched},
            {"free, with a thread runnable", bars, Hue::Green, SeriesMark::Hollow},
            {"free, with a thread blocked", bars, Hue::Orange, SeriesMark::Solid},
            {"free, with no thread for it", bars, Hue::Grey, SeriesMark::Empty},
            {"unknown", bars, Hue::Grey, SeriesMark::Dotted},
            {"serving interrupts", bars, Hue::Vermilion, SeriesMark::Solid}};
}

struct AccountSide {
    /// "A", "B", or empty if there is no comparison.
    std::string letter;
    Account account;
    Axis axis = Axis::Nanoseconds;
};

class AccountRows {
public:
    /// Steps and nanoseconds cannot share a scale, so such a pair is compared by shares.
    explicit AccountRows(std::vector<AccountSide> sides)
        : m_sides(std::move(sides)), m_usesShares(m_sides.front().axis != m_sides.back().axis)
    {
    }

    Chart chart(std::size_t rows)
    {
        m_chart = {.values = {m_usesShares ? "Share of core time" : "Cores × time",
                              m_usesShares ? Unit::Share : Unit::Duration, m_sides.front().axis},
                   .isHorizontal = true,
                   .series = causeSeries()};
        for (const AccountSide &side : m_sides)
            addWhole(side);
        for (const Cause cause : causesWithRows(std::max<std::size_t>(2, rows / m_sides.size()) - 1)) {
            for (const AccountSide &side : m_sides)
                addPart(side, cause);
        }
        m_chart.keys = ChartScale::ofCategories({}, m_names);
        m_chart.headline = m_sides.size() > 1 ? comparison() : headline(m_sides.front().account);
        if (m_usesShares)
            m_chart.notes.emplace_back("One side counts steps and the other time, so only shares are compared.");
        m_chart.dropEmptySeries();
        return m_chart;
    }

private:
    [[nodiscard]] double amount(const AccountSide &side, Cause cause) const
    {
        return m_usesShares ? side.account.totals.share(cause) : double(side.account.totals[cause]);
    }

    /// Those that occur or, if they are too many, those that changed most and then the largest.
    [[nodiscard]] std::vector<Cause> causesWithRows(std::size_t most) const
    {
        std::vector<Cause> causes;
        std::ranges::copy_if(allCauses, std::back_inserter(causes), [&](Cause cause) {
            return amount(m_sides.front(), cause) > 0 || amount(m_sides.back(), cause) > 0;
        });
        std::ranges::stable_sort(causes, std::greater(), [&](Cause cause) {
            return std::pair(std::abs(change(cause)), amount(m_sides.front(), cause));
        });
        causes.resize(std::min(causes.size(), most));
        std::ranges::sort(causes);
        return causes;
    }

    [[nodiscard]] static std::string coreTimeText(double time, Axis axis)
    {
        return formatDuration(Time(std::min(time, 9e18)), axis);
    }

    [[nodiscard]] double change(Cause cause) const
    {
        return amount(m_sides.back(), cause) - amount(m_sides.front(), cause);
    }

    [[nodiscard]] std::string changeText(Cause cause) const
    {
        if (change(cause) == 0)
            return "no change";
        const double size = std::abs(change(cause));
        return (change(cause) > 0 ? "+" : "−")
            + (m_usesShares ? fmt::format("{:.1f} points", 100 * size) : coreTimeText(size, m_sides.front().axis));
    }

    [[nodiscard]] static std::string figure(const AccountSide &side, Cause cause)
    {
        return fmt::format("{} ({})", formatShare(side.account.totals.share(cause)),
                           coreTimeText(double(side.account.totals[cause]), side.axis));
    }

    [[nodiscard]] std::string comparison() const
    {
        const Cause most = std::ranges::max(allCauses, {}, [&](Cause cause) { return change(cause); });
        const Cause least = std::ranges::min(allCauses, {}, [&](Cause cause) { return change(cause); });
        std::string text =
            fmt::format("A: {}. B: {}.", headline(m_sides.front().account), headline(m_sides.back().account));
        if (change(most) > 0)
            text += fmt::format(" Grew most: {} ({}).", nameOf(most), changeText(most));
        if (change(least) < 0)
            text += fmt::format(" Shrank most: {} ({}).", nameOf(least), changeText(least));
        return text;
    }

    double addRow(const AccountSide &side, std::string_view name)
    {
        m_names.push_back(side.letter.empty() ? std::string(name) : fmt::format("{}: {}", name, side.letter));
        return double(m_names.size() - 1);
    }

    void addWhole(const AccountSide &side)
    {
        const std::string size = fmt::format("{} × {}", formatCount(std::int64_t(side.account.cores), "core"),
                                             formatDuration(side.account.totals.span.length(), side.axis));
        ChartSpot spot{.key = addRow(side, "all core time"), .lines = {size}};
        double sum = 0;
        for (const Cause cause : allCauses) {
            m_chart.series[std::size_t(cause)].add(spot.key, amount(side, cause));
            sum += amount(side, cause);
            if (side.account.totals[cause] > 0)
                spot.lines.push_back(fmt::format("{}: {}", nameOf(cause), figure(side, cause)));
        }
        m_chart.values.most = std::max(m_chart.values.most, sum);
        m_chart.labels.push_back({spot.key, sum, size});
        m_chart.spots.push_back(std::move(spot));
    }

    void addPart(const AccountSide &side, Cause cause)
    {
        ChartSeries &series = m_chart.series[std::size_t(cause)];
        ChartSpot spot{.key = addRow(side, nameOf(cause)), .lines = {series.name, figure(side, cause)}};
        std::string label = figure(side, cause);
        if (&side != &m_sides.front())
            label += ", " + changeText(cause);
        if (cause == Cause::Blocked && !side.account.blocked.empty()) {
            spot.lines.push_back(describeBlocked(side.account));
            if (m_sides.size() == 1 && side.account.totals.share(cause) < 0.7)
                label += ", most in " + side.account.blocked.front().name.substr(0, 32);
        }
        series.add(spot.key, amount(side, cause));
        m_chart.labels.push_back({spot.key, amount(side, cause), label});
        m_chart.spots.push_back(std::move(spot));
    }

    std::vector<AccountSide> m_sides;
    bool m_usesShares;
    Chart m_chart;
    std::vector<std::string> m_names;
};

} // namespace

Chart accountChart(const ChartRequest &request, const Job &job)
{
    if (request.query.span().empty())
        return {.headline = "The range holds no time."};
    std::vector<AccountSide> sides{{request.against ? "A" : "", accountOf(request.query, job), request.query.axis()}};
    if (request.against)
        sides.push_back({"B", accountOf(*request.against, job), request.against->axis()});
    Chart chart = AccountRows(std::move(sides)).chart(request.rows);
    std::ranges::copy(caveatsOf(*request.query.schedule), std::back_inserter(chart.notes));
    if (request.against)
        std::ranges::copy(caveatsOf(*request.against->schedule), std::back_inserter(chart.notes));
    return chart;
}

} // namespace corelane
