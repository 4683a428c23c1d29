#include "models/timeline/counterlane.h"
#include "views/timeline/lanepainter.h"

#include <fmt/format.h>

namespace corelane {
namespace {

/// "4.07G"
std::string roughNumber(double value)
{
    constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
    std::size_t prefix = 0;
    for (; std::abs(value) >= 999.5 && prefix + 1 < prefixes.size(); ++prefix)
        value /= 1000;
    return fmt::format("{:.3g}{}", value, prefixes.at(prefix));
}

/// The values of one counter, as a line over a tint. Its figure is the largest value.
class ValuesTrack final : public Track {
public:
    using Track::Track;

    [[nodiscard]] std::string label(const Query &query) const override { return counterOf(query).name; }
    [[nodiscard]] std::vector<ThreadIndex> threads(const Query &query) const override
    {
        return threadOrNone(counterOf(query).thread);
    }
    [[nodiscard]] int lineHeight() const override { return 24; }

    std::string paint(LanePainter &painter, const TimelineRow &row) const override
    {
        const CounterLane::Extremes overall = m_lane->overall();
        if (overall.empty())
            return {};
        Canvas &canvas = painter.canvas();
        const QRect band = painter.bandOf(row);
        const TimeScale scale = painter.scaleOf(row);
        // Halves, so that the difference of two huge values stays finite.
        const double base = std::min(overall.least, 0.0) / 2;
        const double reach = std::max(overall.most / 2 - base, 1e-300);
        const auto heightOf = [&](double value) { return 1 + int((value / 2 - base) / reach * (band.height() - 1)); };
        std::vector<int> highs(std::size_t(canvas.width()));
        std::vector<int> lows(highs.size());
        for (int x = 0; x < canvas.width() && scale.timeAt(x) <= row.scene->query.extent().end; ++x) {
            const CounterLane::Extremes extremes = m_lane->within({scale.timeAt(x), scale.timeAt(x + 1)});
            highs[x] = extremes.empty() ? 0 : heightOf(extremes.most);
            lows[x] = extremes.empty() ? 0 : heightOf(extremes.least) - canvas.pixels(1);
        }
        const Theme &theme = painter.theme();
        canvas.bars(band, highs, std::vector(highs.size(), theme.accent.rgb()));
        canvas.bars(band, lows, std::vector(lows.size(), theme.faded(theme.accent, 0.2).rgb()));
        if (m_lane->track().unit == "kHz")
            return fmt::format("≤ {:.3g} GHz", overall.most / 1e6);
        if (const std::string &unit = m_lane->track().unit;
            std::abs(overall.most) < 0x1p62 && (unit == "ns" || unit == "bytes"))
            return "≤ "
                + (unit == "ns" ? formatNanoseconds(Time(overall.most)) : formatBytes(std::int64_t(overall.most)));
        return "≤ " + withUnit(roughNumber(overall.most));
    }

    [[nodiscard]] ItemDetails describePoint(const TrackPoint &point) const override
    {
        const CounterLane::Extremes value = m_lane->within({point.time, point.time});
        return {m_lane->track().name, {{"Value", value.empty() ? "none yet" : withUnit(fmt::to_string(value.most))}}};
    }

private:
    [[nodiscard]] const CounterTrack &counterOf(const Query &query) const
    {
        return query.events().slices->counters[id().index];
    }

    [[nodiscard]] std::string withUnit(const std::string &number) const
    {
        return m_lane->track().unit.empty() ? number : number + " " + m_lane->track().unit;
    }

    void buildIndex(const Scene &scene, const Job & /*job*/) override { m_lane.emplace(counterOf(scene.query)); }

    std::optional<CounterLane> m_lane;
};

const Registered<TrackRenderer> valuesRenderer(TrackRenderer::of<ValuesTrack>(TrackKind::Counter));

} // namespace
} // namespace corelane
