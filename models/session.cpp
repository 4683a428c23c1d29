#include "models/session.h"

#include "core/analysis/compare.h"
#include "core/base/error.h"
#include "core/formats/load.h"
#include "core/output/overwrite.h"
#include "models/qtext.h"
#include "models/savedview.h"
#include "models/timeline/scene.h"

#include <QThreadPool>

#include <set>

namespace corelane {
namespace {

struct LoadedTrace {
    std::shared_ptr<const Trace> trace;
    ViewState view;
    std::string problem;
};

} // namespace

Session::Session(QObject *parent) : QObject(parent)
{
    for (const LatestJob *job : {&m_loading, &m_scheduling, &m_comparing}) {
        connect(job, &LatestJob::progressed, this, &Session::progressed);
        connect(job, &LatestJob::runningChanged, this, &Session::busyChanged);
    }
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

void Session::open(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust)
{
    rememberView();
    setTrace(nullptr);
    load(paths, std::move(adjust));
}

void Session::load(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust)
{
    // `this` is only touched in what is posted, which runs while the job, and so the session, is alive.
    const auto read = [this, paths, options = m_loadOptions, adjust = std::move(adjust)](const Job &job) {
        LoadOptions withPreviews = options;
        withPreviews.onPartial = [this, &job](Trace partial) {
            LatestJob::post(
                job, [this, trace = std::make_shared<const Trace>(std::move(partial))] { showPartialTrace(trace); });
        };
        LoadedTrace loaded{loadTrace(paths, withPreviews, job)};
        try {
            loaded.view = rememberedView(*loaded.trace);
        } catch (const Error &error) {
            loaded.problem = error.what();
        }
        try {
            if (adjust)
                adjust(*loaded.trace, loaded.view);
        } catch (const Error &error) {
            loaded.problem = error.what();
        }
        return loaded;
    };
    m_loading.start(read, [this](LoadedTrace loaded) {
        // What the user chose while the lanes filled outranks the remembered view; thread numbers may have changed.
        if (!m_isReloading && loaded.view.choice == m_query.choice) {
            loaded.view.zoom = m_zoom ? m_zoom : loaded.view.zoom;
            loaded.view.range = m_query.range ? m_query.range : loaded.view.range;
            std::ranges::copy(m_timeline.marks, std::back_inserter(loaded.view.timeline.marks));
        }
        const std::optional<Query> other = m_against;
        const bool wasOwnSchedule = other && other->trace == m_query.trace;
        setTrace(std::move(loaded.trace));
        restore(loaded.view);
        if (other)
            wasOwnSchedule ? compareWithSchedule(other->choice) : compareWith(other->trace->paths);
        if (!loaded.problem.empty())
            Q_EMIT problemMet(toQString(loaded.problem));
    });
    setStatus(Status::Loading);
}

void Session::setTrace(std::shared_ptr<const Trace> trace)
{
    m_loading.cancel();
    m_isReloading = false;
    m_zoom.reset();
    showTrace(std::move(trace));
    setStatus(m_query.trace ? Status::Ready : Status::Empty);
}

void Session::showTrace(std::shared_ptr<const Trace> trace)
{
    m_scheduling.cancel();
    m_comparing.cancel();
    m_query = {.schedule = trace ? trace->recorded : nullptr};
    m_query.trace = std::move(trace);
    m_against.reset();
    m_awaitedView.reset();
    m_choice = {};
    m_selection = {};
    m_currentName.clear();
    m_timeline = {};
    m_automaticPins.clear();
    Q_EMIT dataChanged();
    Q_EMIT queryChanged();
    Q_EMIT choiceChanged();
    Q_EMIT selectionChanged();
    Q_EMIT timelineChanged();
    Q_EMIT visibleSpanChanged();
}

void Session::showPartialTrace(std::shared_ptr<const Trace> trace)
{
    if (m_isReloading)
        return;
    const ViewState before = viewState();
    showTrace(std::move(trace));
    setRange(before.choice == m_query.choice ? before.range : std::nullopt);
    setTimeline({.marks = before.timeline.marks});
}

bool Session::isBusy() const
{
    return m_loading.isRunning() || m_scheduling.isRunning() || m_comparing.isRunning();
}

void Session::cancelWork()
{
    m_comparing.cancel();
    m_loading.cancel();
    if (m_status != Status::Loading)
        setChoice(m_query.choice);
    else if (m_isReloading)
        setStatus(Status::Ready);
    else
        setTrace(nullptr);
}

void Session::addBinary(const std::filesystem::path &binary)
{
    m_loadOptions.binaries.push_back(binary);
    m_isReloading = m_isReloading || m_status == Status::Ready;
    if (m_query.trace)
        load(m_query.trace->paths,
             [state = m_isReloading ? viewState() : ViewState()](const Trace &, ViewState &view) { view = state; });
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
    if (!query.range && m_selection.isItem())
        query.range = m_selection.span;
    return query;
}

void Session::compareWith(const std::vector<std::filesystem::path> &paths)
{
    if (m_status != Status::Ready)
        return;
    const auto read = [paths, options = m_loadOptions, first = m_query](const Job &job) {
        Query other{.trace = loadTrace(paths, options, job)};
        if (other.trace->schedulingEvents)
            other.choice = first.choice;
        other.schedule = makeSchedule(*other.trace, other.choice, job);
        return std::pair(other, matchThreads(*first.trace, *other.trace));
    };
    m_comparing.start(read, [this](std::pair<Query, std::vector<ThreadIndex>> other) {
        showComparison(std::move(other.first), std::move(other.second));
    });
}

void Session::compareWithSchedule(const ScheduleChoice &choice)
{
    if (m_status != Status::Ready)
        return;
    const auto make = [trace = m_query.trace, choice](const Job &job) {
        return Query{trace, choice, makeSchedule(*trace, choice, job)};
    };
    m_comparing.start(make,
                      [this](const Query &other) { showComparison(other, matchThreads(*other.trace, *other.trace)); });
}

std::vector<std::string> Session::warnings() const
{
    std::vector<std::string> all = m_query.trace ? warningsOf(m_query) : std::vector<std::string>();
    for (const std::string &warning : m_against ? warningsOf(*m_against) : std::vector<std::string>()) {
        if (std::ranges::find(all, warning) == all.end())
            all.push_back("B: " + warning);
    }
    return all;
}

std::function<void(const std::filesystem::path &)> Session::overwriteGuard() const
{
    return [traces = std::array{m_query.trace, m_against ? m_against->trace : nullptr}](
               const std::filesystem::path &output) {
        for (const std::shared_ptr<const Trace> &trace : traces) {
            if (trace)
                refuseToOverwrite(*trace, output);
        }
    };
}

void Session::showComparison(Query other, std::vector<ThreadIndex> matches)
{
    m_against = std::move(other);
    m_matches = std::move(matches);
    announceQuery();
    Q_EMIT comparisonChanged();
    Q_EMIT visibleSpanChanged();
}

void Session::stopComparing()
{
    m_comparing.cancel();
    m_against.reset();
    announceQuery();
    Q_EMIT comparisonChanged();
    setVisibleSpan(visibleSpan());
}

/// B is asked the same as A, in its own times and threads.
void Session::announceQuery()
{
    if (m_against) {
        const Time shift = shiftBetween(m_query, *m_against, m_timeline);
        m_against->options = m_query.options;
        m_against->range.reset();
        if (m_query.range && m_query.axis() == m_against->axis())
            m_against->range = {m_query.range->begin - shift, m_query.range->end - shift};
        m_against->threads = m_query.threads ? std::optional(std::vector<ThreadIndex>()) : std::nullopt;
        for (ThreadIndex thread = 0; m_query.threads && thread < m_matches.size(); ++thread) {
            if (m_query.includes(m_matches[thread]))
                m_against->threads->push_back(thread);
        }
    }
    Q_EMIT queryChanged();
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
    m_query.schedule = std::move(schedule);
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

void Session::setVisibleSpan(Span span)
{
    constexpr Time shortest = 10;
    const Span whole = wholeSpan();
    const Time length = std::min(std::max(span.length(), shortest), whole.length());
    const Time begin =
        std::clamp(span.begin - std::max<Time>(length - span.length(), 0) / 2, whole.begin, whole.end - length);
    m_zoom = length == whole.length() ? std::nullopt : std::optional(Span{begin, begin + length});
    Q_EMIT visibleSpanChanged();
}

void Session::fit(Span span)
{
    const Time margin = span.empty() ? visibleSpan().length() / 2 : span.length() / 8;
    setVisibleSpan({span.begin - margin, span.end + margin});
}

void Session::bringIntoView(Span span)
{
    const Span view = visibleSpan();
    const bool isTooSmall = !span.empty() && span.length() < view.length() / 500;
    if (!isTooSmall && span.end > view.begin && span.begin < view.end)
        return;
    const Time length = isTooSmall ? span.length() * 50 : view.length();
    const Time begin = span.begin - (length - std::min(span.length(), length * 3 / 4)) / 2;
    setVisibleSpan({begin, begin + length});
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
    std::set<ThreadIndex> affected(threads.begin(), threads.end());
    if (pinned) {
        for (const ThreadIndex thread : lanes)
            affected.erase(thread);
        std::ranges::copy_if(threads, std::back_inserter(lanes),
                             [&](ThreadIndex thread) { return affected.erase(thread) > 0; });
    } else {
        std::erase_if(lanes, [&](ThreadIndex thread) { return affected.contains(thread); });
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

void Session::rememberView() const
{
    if (m_status == Status::Ready)
        QThreadPool::globalInstance()->start(
            [trace = m_query.trace, view = viewState()] { corelane::rememberView(*trace, view); });
}

void Session::setTheme(const Theme &theme)
{
    if (std::exchange(m_theme, theme) != theme)
        Q_EMIT themeChanged();
}

} // namespace corelane
