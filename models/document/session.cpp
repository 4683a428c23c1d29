#include "models/document/session.h"

#include "models/base/freedbyworker.h"
#include "models/timeline/scene.h"

#include <utility>

namespace corelane {

Session::Session(QObject *parent) : QObject(parent)
{
    for (const LatestJob *job : {&m_loading, &m_scheduling, &m_comparing})
        watch(*job);
    connect(&m_loading, &LatestJob::failed, this, [this](const QString &message) {
        m_failure = message;
        showTrace(nullptr);
        setStatus(Status::Failed);
    });
    connect(&m_scheduling, &LatestJob::failed, this, [this](const QString &message) {
        m_awaitedView.reset();
        Q_EMIT choiceFailed(message);
    });
    connect(&m_comparing, &LatestJob::failed, this, &Session::problemMet);
}

void Session::watch(const LatestJob &job) const
{
    connect(&job, &LatestJob::progressed, this, &Session::progressed);
    connect(&job, &LatestJob::runningChanged, this, &Session::busyChanged);
}

Query Session::focusQuery() const
{
    Query query = m_query;
    if (!m_selection.threads.empty())
        query.threads = m_selection.threads;
    if (!query.range && m_selection.isItem())
        query.range = m_selection.span;
    return query;
}

void Session::setChoice(const ScheduleChoice &choice)
{
    if (!m_query.trace || choice == m_choice)
        return;
    m_choice = choice;
    m_awaitedView.reset();
    Q_EMIT choiceChanged();
    if (choice == m_query.choice) {
        m_scheduling.cancel();
        return;
    }
    m_scheduling.start(
        [trace = m_query.trace, choice](const Job &job) { return makeSchedule(*trace, choice, job); },
        [this, choice](std::shared_ptr<const Schedule> schedule) { showSchedule(choice, std::move(schedule)); });
}

void Session::showSchedule(const ScheduleChoice &choice, std::shared_ptr<const Schedule> schedule)
{
    // The times of one kind of schedule mean nothing in another.
    if (choice.kind != m_query.choice.kind) {
        m_zoom.reset();
        m_query.range.reset();
    }
    m_query.choice = choice;
    m_query.schedule = freedByWorker(std::move(schedule));
    m_selection = {.threads = m_selection.threads};
    Q_EMIT dataChanged();
    announceQuery();
    Q_EMIT selectionChanged();
    setVisibleSpan(visibleSpan());
    if (const std::optional<ViewState> view = std::exchange(m_awaitedView, std::nullopt))
        restore(*view);
}

void Session::setRange(std::optional<Span> range)
{
    if (std::exchange(m_query.range, range) != range)
        announceQuery();
}

void Session::setThreadFilter(std::optional<std::vector<ThreadIndex>> threads)
{
    if (threads)
        std::ranges::sort(*threads);
    if (std::exchange(m_query.threads, threads) != threads)
        announceQuery();
}

void Session::setOptions(const AnalysisOptions &options)
{
    if (std::exchange(m_query.options, options) != options)
        announceQuery();
}

void Session::select(Selection selection)
{
    std::ranges::sort(selection.threads);
    if (std::exchange(m_selection, selection) != selection)
        Q_EMIT selectionChanged();
}

void Session::goTo(Selection item)
{
    setCurrentName(item.kind == Selection::Kind::Slice ? nameOfSlice(m_query, item) : "");
    if (item.isItem())
        bringIntoView(item.span);
    select(std::move(item));
}

void Session::setCurrentName(const std::string &name)
{
    if (std::exchange(m_currentName, name) != name)
        Q_EMIT currentNameChanged();
}

void Session::reveal(const Evidence &evidence)
{
    constexpr std::size_t mostNewPins = 8;
    if (!m_query.trace)
        return;
    select(selectionOf(m_query, evidence));
    setCurrentName(evidence.name);
    if (evidence.threads.size() <= mostNewPins)
        setPinned(evidence.threads, true);
    if (evidence.span)
        fit(*evidence.span);
}

Span Session::wholeSpan() const
{
    return m_query.trace ? drawnExtent(m_query, m_against, m_timeline) : Span{0, 1};
}

void Session::placeView(WideTime begin, WideTime length)
{
    constexpr Time shortest = 10;
    const Span whole = wholeSpan();
    const auto shown = Time(std::min<WideTime>(std::max<WideTime>(length, shortest), whole.length()));
    const auto start =
        Time(std::clamp<WideTime>(begin - std::max<WideTime>(shown - length, 0) / 2, whole.begin, whole.end - shown));
    m_zoom = shown == whole.length() ? std::nullopt : std::optional(Span{start, start + shown});
    Q_EMIT visibleSpanChanged();
}

void Session::fit(Span span)
{
    const WideTime margin = span.empty() ? visibleSpan().length() / 2 : span.length() / 8;
    placeView(span.begin - margin, span.length() + 2 * margin);
}

void Session::bringIntoView(Span span)
{
    const Span view = visibleSpan();
    const bool isTooSmall = !span.empty() && span.length() < view.length() / 500;
    if (!isTooSmall && span.end > view.begin && span.begin < view.end)
        return;
    const WideTime length = isTooSmall ? span.length() * 50 : view.length();
    placeView(span.begin - (length - std::min<WideTime>(span.length(), length * 3 / 4)) / 2, length);
}

void Session::setTimeline(TimelineOptions timeline)
{
    if (timeline == m_timeline)
        return;
    const bool movesTheOther = timeline.compareOffset != m_timeline.compareOffset;
    m_timeline = std::move(timeline);
    Q_EMIT timelineChanged();
    if (movesTheOther && m_against)
        announceQuery();
}

std::vector<ThreadIndex> Session::pins() const
{
    return m_timeline.pins.value_or(m_automaticPins);
}

void Session::setPinned(const std::vector<ThreadIndex> &threads, bool pinned)
{
    std::vector<ThreadIndex> lanes = pins();
    std::vector<bool> affected(m_query.trace ? m_query.trace->threads.size() : 0);
    for (const ThreadIndex thread : threads)
        affected[thread] = true;
    if (pinned) {
        for (const ThreadIndex thread : lanes)
            affected[thread] = false;
        for (const ThreadIndex thread : threads) {
            if (affected[thread])
                lanes.push_back(thread);
            affected[thread] = false;
        }
    } else {
        std::erase_if(lanes, [&](ThreadIndex thread) -> bool { return affected[thread]; });
    }
    if (lanes == pins())
        return;
    TimelineOptions options = m_timeline;
    options.pins = std::move(lanes);
    setTimeline(std::move(options));
}

ViewState Session::viewState() const
{
    return m_awaitedView.value_or(ViewState{m_query.choice, m_zoom, m_query.range, m_query.threads, m_timeline});
}

void Session::restore(const ViewState &state)
{
    setChoice(state.choice);
    setThreadFilter(state.threads);
    setTimeline(state.timeline);
    if (state.choice != m_query.choice) {
        m_awaitedView = state;
        return;
    }
    setRange(state.range);
    setVisibleSpan(state.zoom.value_or(wholeSpan()));
}

void Session::setTheme(const Theme &theme)
{
    if (std::exchange(m_theme, theme) != theme)
        Q_EMIT themeChanged();
}

} // namespace corelane
