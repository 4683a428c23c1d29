#include "models/session.h"

#include "core/formats/load.h"

namespace corelane {

Session::Session(QObject *parent) : QObject(parent)
{
    connect(&m_loading, &LatestJob::progressed, this, &Session::progressed);
    connect(&m_loading, &LatestJob::failed, this, [this](const QString &message) {
        m_failure = message;
        showTrace(nullptr);
        setStatus(Status::Failed);
    });
    connect(&m_scheduling, &LatestJob::failed, this, &Session::choiceFailed);
}

void Session::open(const std::vector<std::filesystem::path> &paths)
{
    setTrace(nullptr);
    load(paths, std::nullopt);
}

void Session::load(const std::vector<std::filesystem::path> &paths, const std::optional<ViewState> &state)
{
    setStatus(Status::Loading);
    m_loading.start([paths, options = m_loadOptions](const Job &job) { return loadTrace(paths, options, job); },
                    [this, state](std::shared_ptr<const Trace> trace) {
                        setTrace(std::move(trace));
                        if (state)
                            restore(*state);
                    });
}

void Session::setTrace(std::shared_ptr<const Trace> trace)
{
    m_loading.cancel();
    m_zoom.reset();
    showTrace(std::move(trace));
    setStatus(m_query.trace ? Status::Ready : Status::Empty);
}

void Session::showTrace(std::shared_ptr<const Trace> trace)
{
    m_scheduling.cancel();
    m_query = {.schedule = trace ? trace->recorded : nullptr};
    m_query.trace = std::move(trace);
    m_choice = {};
    m_selection = {};
    m_timeline = {};
    Q_EMIT dataChanged();
    Q_EMIT queryChanged();
    Q_EMIT choiceChanged();
    Q_EMIT selectionChanged();
    Q_EMIT visibleSpanChanged();
}

void Session::cancelLoading()
{
    if (m_status == Status::Loading)
        setTrace(nullptr);
}

void Session::addBinary(const std::filesystem::path &binary)
{
    m_loadOptions.binaries.push_back(binary);
    if (m_query.trace)
        load(m_query.trace->paths, viewState());
}

void Session::setStatus(Status status)
{
    m_status = status;
    Q_EMIT statusChanged();
}

Query Session::focusQuery() const
{
    Query query = m_query;
    if (!m_selection.threads.empty())
        query.threads = m_selection.threads;
    if (!query.range && m_selection.kind != Selection::Kind::Threads)
        query.range = m_selection.span;
    return query;
}

void Session::setChoice(const ScheduleChoice &choice)
{
    if (!m_query.trace || choice == m_choice)
        return;
    m_choice = choice;
    Q_EMIT choiceChanged();
    m_scheduling.start(
        [trace = m_query.trace, choice](const Job &job) { return makeSchedule(*trace, choice, job); },
        [this, choice](std::shared_ptr<const Schedule> schedule) { showSchedule(choice, std::move(schedule)); });
}

void Session::showSchedule(const ScheduleChoice &choice, std::shared_ptr<const Schedule> schedule)
{
    m_query.choice = choice;
    m_query.schedule = std::move(schedule);
    m_selection = {.threads = m_selection.threads};
    Q_EMIT dataChanged();
    Q_EMIT queryChanged();
    Q_EMIT selectionChanged();
}

void Session::setRange(std::optional<Span> range)
{
    if (std::exchange(m_query.range, range) != range)
        Q_EMIT queryChanged();
}

void Session::setThreadFilter(std::optional<std::vector<ThreadIndex>> threads)
{
    if (threads)
        std::ranges::sort(*threads);
    if (std::exchange(m_query.threads, threads) != threads)
        Q_EMIT queryChanged();
}

void Session::setOptions(const AnalysisOptions &options)
{
    if (std::exchange(m_query.options, options) != options)
        Q_EMIT queryChanged();
}

void Session::select(Selection selection)
{
    std::ranges::sort(selection.threads);
    if (std::exchange(m_selection, selection) != selection)
        Q_EMIT selectionChanged();
}

void Session::setCurrentName(const std::string &name)
{
    if (std::exchange(m_currentName, name) != name)
        Q_EMIT currentNameChanged();
}

void Session::reveal(const Evidence &evidence)
{
    select({.threads = evidence.threads});
    setCurrentName(evidence.name);
    if (evidence.span)
        setVisibleSpan(*evidence.span);
}

void Session::setVisibleSpan(Span span)
{
    m_zoom = span;
    Q_EMIT visibleSpanChanged();
}

void Session::setTimeline(TimelineOptions timeline)
{
    m_timeline = std::move(timeline);
    Q_EMIT timelineChanged();
}

ViewState Session::viewState() const
{
    return {m_query.choice, m_zoom, m_query.range, m_query.threads, m_timeline};
}

void Session::restore(const ViewState &state)
{
    setChoice(state.choice);
    setRange(state.range);
    setThreadFilter(state.threads);
    setTimeline(state.timeline);
}

void Session::setTheme(const Theme &theme)
{
    if (std::exchange(m_theme, theme) != theme)
        Q_EMIT themeChanged();
}

} // namespace corelane
