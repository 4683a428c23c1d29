#include "models/selection/find.h"

#include "models/timeline/lanes.h"

namespace corelane {
namespace {

/// Takes hits in any order, and keeps only the neighbour of one place and the hit to wrap around to.
class HitFinder {
public:
    using Place = std::tuple<Time, std::size_t, std::size_t>;

    HitFinder(std::optional<Place> from, Direction direction)
        : m_from(std::move(from)), m_forward(direction == Direction::Forward)
    {
    }

    void add(const Place &place)
    {
        ++m_count;
        if (!m_first || comesBefore(place, *m_first))
            m_first = place;
        if (m_from && !comesBefore(*m_from, place))
            ++m_passed;
        else if (!m_next || comesBefore(place, *m_next))
            m_next = place;
    }

    template<class Select>
    [[nodiscard]] FindResult result(Select select) const
    {
        if (m_count == 0)
            return {};
        const auto [time, lane, index] = m_next.value_or(*m_first);
        const std::size_t steps = m_next ? m_passed : 0;
        return {select(lane, index), m_forward ? steps + 1 : m_count - steps, m_count};
    }

private:
    [[nodiscard]] bool comesBefore(const Place &left, const Place &right) const
    {
        return m_forward ? left < right : right < left;
    }

    std::optional<Place> m_from;
    bool m_forward;
    std::optional<Place> m_first;
    std::optional<Place> m_next;
    std::size_t m_count = 0;
    std::size_t m_passed = 0;
};

HitFinder finderFrom(const Selection &from, TrackKind kind, Direction direction)
{
    return {from.track.kind == kind ? std::optional(HitFinder::Place(from.span.begin, from.track.index, from.index))
                                    : std::nullopt,
            direction};
}

char holdsText(std::string_view name, const QString &text)
{
    return char(QString::fromUtf8(name.data(), std::ssize(name)).contains(text, Qt::CaseInsensitive));
}

bool holdsInArguments(std::string_view members, const QString &text)
{
    // Most sets have no escapes, and can be searched as they are stored.
    if (members.find('\\') == std::string_view::npos)
        return holdsText(members, text) != 0;
    return std::ranges::any_of(flattenArguments(members), [&](const SliceArgument &argument) {
        return holdsText(argument.key, text) != 0 || holdsText(textOf(argument.value), text) != 0;
    });
}

FindResult findSlice(const Query &query, const QString &text, HitFinder finder, const Job &job)
{
    const Slices &slices = *slicesOnAxis(query);
    std::vector<char> matches;
    matches.reserve(slices.names.size());
    for (const std::string &name : slices.names)
        matches.push_back(holdsText(name, text));
    for (std::size_t track = 0; track < slices.tracks.size(); ++track) {
        const std::vector<Slice> &own = slices.tracks[track].slices;
        for (std::size_t index = 0; index < own.size() && query.includes(slices.tracks[track].thread); ++index) {
            if (index % 4096 == 0)
                job.checkStop();
            if (matches[own[index].name] != 0
                || (own[index].arguments != 0 && holdsInArguments(slices.arguments[own[index].arguments], text)))
                finder.add({own[index].span.begin, track, index});
        }
    }
    return finder.result([&](std::size_t track, std::size_t index) { return sliceSelection(slices, track, index); });
}

FindResult findRun(const Query &query, const QString &text, HitFinder finder, const Job &job)
{
    std::vector<char> matches;
    for (ThreadIndex thread = 0; thread < query.trace->threads.size(); ++thread)
        matches.push_back(query.includes(thread) ? holdsText(labelOf(query.trace->threads[thread]), text) : char(0));
    for (std::size_t core = 0; core < query.schedule->cores.size(); ++core) {
        job.checkStop();
        const std::vector<Run> &runs = query.schedule->cores[core].runs;
        for (std::size_t index = 0; index < runs.size(); ++index) {
            if (matches[runs[index].thread] != 0)
                finder.add({runs[index].span.begin, core, index});
        }
    }
    return finder.result(
        [&](std::size_t core, std::size_t index) { return runSelection(*query.schedule, core, index); });
}

} // namespace

FindResult findNext(const Query &query, const QString &text, const Selection &from, Direction direction, const Job &job)
{
    FindResult result;
    if (slicesOnAxis(query))
        result = findSlice(query, text, finderFrom(from, TrackKind::Slices, direction), job);
    if (!result.hit && query.schedule)
        result = findRun(query, text, finderFrom(from, TrackKind::Core, direction), job);
    return result;
}

} // namespace corelane
