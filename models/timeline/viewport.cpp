#include "models/timeline/viewport.h"

#include "models/document/session.h"

#include <set>

namespace corelane {

Span drawnExtent(const Query &a, const std::optional<Query> &b, const TimelineOptions &options)
{
    Span extent = a.extent();
    if (b) {
        const WideTime begin = WideTime(extent.begin) + options.compareOffset;
        const WideTime end = begin + (a.axis() == b->axis() ? b->extent() : extent).length();
        extent = {std::min(extent.begin, nearestTime(begin)), std::max(extent.end, nearestTime(end))};
    }
    return {extent.begin, std::max(extent.end, extent.begin + 1)};
}

Query criticalPathQuery(Query query, const TimelineOptions &options)
{
    if (options.pathTarget) {
        query.threads = {options.pathTarget->thread};
        query.range = options.pathTarget->span;
    }
    return query;
}

Span Viewport::wholeSpan() const
{
    return m_session.query().trace ? drawnExtent(m_session.query(), m_session.against(), m_options) : Span{0, 1};
}

void Viewport::place(WideTime begin, WideTime length)
{
    constexpr Time shortest = 10;
    const Span whole = wholeSpan();
    const auto shown = Time(std::min<WideTime>(std::max<WideTime>(length, shortest), whole.length()));
    const auto start =
        Time(std::clamp<WideTime>(begin - std::max<WideTime>(shown - length, 0) / 2, whole.begin, whole.end - shown));
    m_zoom = shown == whole.length() ? std::nullopt : std::optional(Span{start, start + shown});
    Q_EMIT m_session.visibleSpanChanged();
}

void Viewport::fit(Span wanted)
{
    const WideTime margin = wanted.empty() ? span().length() / 2 : wanted.length() / 8;
    place(wanted.begin - margin, wanted.length() + 2 * margin);
}

void Viewport::bringIntoView(Span wanted)
{
    const Span view = span();
    const bool isTooSmall = !wanted.empty() && wanted.length() < view.length() / 500;
    if (!isTooSmall && wanted.end > view.begin && wanted.begin < view.end)
        return;
    const WideTime length = isTooSmall ? wanted.length() * 50 : view.length();
    place(wanted.begin - (length - std::min<WideTime>(wanted.length(), length * 3 / 4)) / 2, length);
}

void Viewport::setOptions(TimelineOptions options)
{
    if (options == m_options)
        return;
    const bool movesB = m_session.against() && options.compareOffset != m_options.compareOffset;
    m_options = std::move(options);
    Q_EMIT m_session.timelineChanged();
    if (movesB)
        Q_EMIT m_session.queryChanged();
}

void Viewport::changeOptions(const std::function<void(TimelineOptions &)> &change)
{
    TimelineOptions changed = m_options;
    change(changed);
    setOptions(std::move(changed));
}

void Viewport::togglePins(const std::vector<TrackId> &tracks)
{
    changeOptions([&](TimelineOptions &changed) {
        std::set<TrackId> pinned(changed.pins.begin(), changed.pins.end());
        std::ranges::copy_if(tracks, std::back_inserter(changed.pins),
                             [&](const TrackId &track) { return pinned.insert(track).second; });
        if (changed.pins.size() == m_options.pins.size())
            std::erase_if(changed.pins, [gone = std::set(tracks.begin(), tracks.end())](const TrackId &track) {
                return gone.contains(track);
            });
    });
}

void Viewport::toggleCriticalPath()
{
    const Selection &item = m_session.selection().current();
    std::optional<PathTarget> target;
    if (item.isItem() && !item.threads.empty() && !item.span.empty()) {
        target = {item.threads.front(), item.span};
        // A run by itself waited for nothing; what matters is what held up its start.
        if (const auto before = item.isRun() ? adjacentRun(m_session.query(), item, Direction::Backward) : std::nullopt)
            target->span.begin = before->span.end;
        else if (item.isRun())
            target->span.begin = m_session.query().extent().begin;
    }
    changeOptions([&](TimelineOptions &changed) {
        changed.showsCriticalPath = !changed.showsCriticalPath || (target && target != changed.pathTarget);
        changed.pathTarget = changed.showsCriticalPath ? target : std::nullopt;
    });
}

void Viewport::clearTimes()
{
    m_zoom.reset();
    m_options.pathTarget.reset();
}

void Viewport::clear()
{
    m_zoom.reset();
    m_options = {};
    m_position.scroll = 0;
}

} // namespace corelane
