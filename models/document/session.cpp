#include "models/document/session.h"

#include "core/query/compare.h"
#include "models/base/freedbyworker.h"

#include <utility>

namespace corelane {

Session::Session(QObject *parent) : QObject(parent)
{
    connect(&m_scheduling, &LatestJob::failed, this, [this] { m_awaitedView.reset(); });
    watch(m_scheduling, &Session::choiceFailed);
}

// NOLINTNEXTLINE(readability-make-member-function-const): the connections go on to change the session.
void Session::watch(const LatestJob &job, void (Session::*failed)(const QString &))
{
    connect(&job, &LatestJob::progressed, this, &Session::progressed);
    connect(&job, &LatestJob::runningChanged, this, &Session::busyChanged);
    if (failed)
        connect(&job, &LatestJob::failed, this, failed);
}

bool Session::isReading() const
{
    return m_document.status() == Document::Status::Loading || m_scheduling.isRunning() || m_comparison.isBusy();
}

void Session::cancelWork()
{
    if (!isReading())
        m_saver.cancel();
    m_comparison.cancel();
    m_document.cancel();
    setChoice(m_query.choice);
}

std::vector<std::string> Session::warnings() const
{
    std::vector<std::string> all = m_query.trace ? warningsOf(m_query) : std::vector<std::string>();
    if (against())
        std::ranges::move(warningsAgainst(m_query, *against()), std::back_inserter(all));
    return all;
}

void Session::reset(std::shared_ptr<const Trace> trace)
{
    m_scheduling.cancel();
    m_query = {.schedule = trace ? freedByWorker(trace->recorded) : nullptr};
    m_query.trace = freedByWorker(std::move(trace));
    m_awaitedView.reset();
    m_choice = {};
    // All parts are cleared before any view hears of it, since they name threads that may be gone.
    m_comparison.clear();
    m_selection.clear();
    m_viewport.clear();
    for (const auto signal : {&Session::dataChanged, &Session::queryChanged, &Session::choiceChanged,
                              &Session::selectionChanged, &Session::timelineChanged, &Session::visibleSpanChanged})
        Q_EMIT(this->*signal)();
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
        m_query.range.reset();
        m_viewport.clearTimes();
    }
    m_query.choice = choice;
    m_query.schedule = freedByWorker(std::move(schedule));
    m_selection.keepOnlyThreads();
    Q_EMIT dataChanged();
    Q_EMIT queryChanged();
    Q_EMIT selectionChanged();
    m_viewport.setSpan(m_viewport.span());
    if (const std::optional<ViewState> view = std::exchange(m_awaitedView, std::nullopt))
        restore(*view);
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

ViewState Session::viewState() const
{
    const Selection &selected = m_selection.current();
    return m_awaitedView.value_or(
        ViewState{m_query.choice,
                  m_viewport.zoom(),
                  m_query.range,
                  m_query.threads,
                  m_viewport.options(),
                  {selected.threads, selected.isItem() ? std::optional(selected.span) : std::nullopt, selected.name},
                  m_comparison.saved(),
                  m_viewport.position(),
                  m_query.options});
}

void Session::restore(const ViewState &state)
{
    setChoice(state.choice);
    setThreadFilter(state.threads);
    setOptions(state.options);
    m_viewport.setOptions(state.timeline);
    if (state.choice != m_query.choice) {
        m_awaitedView = state;
        return;
    }
    setRange(state.range);
    m_viewport.setSpan(state.zoom.value_or(m_viewport.wholeSpan()));
    m_selection.select(selectionOf(m_query, {state.selection.span, state.selection.threads, state.selection.name}));
    m_comparison.restore(state.comparison);
    m_viewport.position() = {state.position.tab.empty() ? m_viewport.position().tab : state.position.tab,
                             state.position.scroll};
    Q_EMIT positionRestored();
}

void Session::setTheme(const Theme &theme)
{
    if (std::exchange(m_theme, theme) != theme)
        Q_EMIT themeChanged();
}

} // namespace corelane
