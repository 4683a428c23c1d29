#include "models/document/document.h"

#include "core/base/error.h"
#include "core/formats/load.h"
#include "models/base/qtext.h"
#include "models/document/savedview.h"
#include "models/document/session.h"

#include <QThreadPool>

namespace corelane {
namespace {

struct LoadedTrace {
    std::shared_ptr<const Trace> trace;
    ViewState view;
    std::string problem;
};

} // namespace

Document::Document(Session &session) : m_session(session)
{
    session.watch(m_loading, nullptr);
    QObject::connect(&m_loading, &LatestJob::failed, &session, [this](const QString &message) {
        m_failure = message;
        m_session.reset(nullptr);
        setStatus(Status::Failed);
    });
}

void Document::open(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust)
{
    rememberView();
    setTrace(nullptr);
    load(paths, std::move(adjust));
}

void Document::load(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust)
{
    // `this` is only touched in what is posted, which runs while the job, and so the document, is alive.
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
        if (const ViewState now = m_session.viewState(); !m_isReloading && loaded.view.choice == now.choice) {
            loaded.view.zoom = now.zoom ? now.zoom : loaded.view.zoom;
            loaded.view.range = now.range ? now.range : loaded.view.range;
            std::ranges::copy(now.timeline.marks, std::back_inserter(loaded.view.timeline.marks));
        }
        setTrace(std::move(loaded.trace));
        m_session.restore(loaded.view);
        if (!loaded.problem.empty())
            Q_EMIT m_session.problemMet(toQString(loaded.problem));
    });
    setStatus(Status::Loading);
}

void Document::setTrace(std::shared_ptr<const Trace> trace)
{
    m_loading.cancel();
    m_session.reset(std::move(trace));
    setStatus(m_session.query().trace ? Status::Ready : Status::Empty);
}

void Document::showPartialTrace(std::shared_ptr<const Trace> trace)
{
    if (m_isReloading)
        return;
    const ViewState before = m_session.viewState();
    m_session.reset(std::move(trace));
    if (before.choice == ScheduleChoice()) {
        m_session.setRange(before.range);
        m_session.viewport().setSpan(before.zoom.value_or(m_session.viewport().wholeSpan()));
    }
    m_session.viewport().setOptions({.marks = before.timeline.marks});
}

void Document::cancel()
{
    m_loading.cancel();
    if (m_isReloading)
        setStatus(Status::Ready);
    else if (m_status == Status::Loading)
        setTrace(nullptr);
}

void Document::addBinary(const std::filesystem::path &binary)
{
    m_loadOptions.symbols.binaries.push_back(binary);
    m_isReloading = m_isReloading || m_status == Status::Ready;
    const ViewState state = m_isReloading ? m_session.viewState() : ViewState();
    if (m_session.query().trace)
        load(m_session.query().trace->paths, [state](const Trace &, ViewState &view) { view = state; });
}

void Document::setStatus(Status status)
{
    m_status = status;
    m_isReloading = m_isReloading && status == Status::Loading;
    Q_EMIT m_session.statusChanged();
    Q_EMIT m_session.busyChanged();
}

void Document::rememberView() const
{
    if (m_status == Status::Ready)
        QThreadPool::globalInstance()->start(
            [trace = m_session.query().trace, view = m_session.viewState()] { corelane::rememberView(*trace, view); });
}

} // namespace corelane
