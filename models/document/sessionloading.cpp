// How a `Session` gets its trace.
#include "models/document/session.h"

#include "core/base/error.h"
#include "core/formats/load.h"
#include "models/base/freedbyworker.h"
#include "models/base/qtext.h"
#include "models/document/savedview.h"

#include <QThreadPool>

namespace corelane {
namespace {

struct LoadedTrace {
    std::shared_ptr<const Trace> trace;
    ViewState view;
    std::string problem;
};

} // namespace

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
    m_query = {.schedule = trace ? freedByWorker(trace->recorded) : nullptr};
    m_query.trace = freedByWorker(std::move(trace));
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

bool Session::isReading() const
{
    return m_loading.isRunning() || m_scheduling.isRunning() || m_comparing.isRunning();
}

bool Session::isBusy() const
{
    return isReading() || std::ranges::any_of(m_saves, &LatestJob::isRunning);
}

void Session::cancelWork()
{
    if (!isReading())
        std::ranges::for_each(m_saves, &LatestJob::cancel);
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
    m_loadOptions.symbols.binaries.push_back(binary);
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

void Session::rememberView() const
{
    if (m_status == Status::Ready)
        QThreadPool::globalInstance()->start(
            [trace = m_query.trace, view = viewState()] { corelane::rememberView(*trace, view); });
}

} // namespace corelane
