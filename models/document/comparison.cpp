#include "models/document/comparison.h"

#include "core/formats/load.h"
#include "core/query/compare.h"
#include "models/base/freedbyworker.h"
#include "models/document/session.h"

namespace corelane {
namespace {

bool wasWrittenBefore(const Trace &one, const Trace &other)
{
    std::error_code oneFailed;
    std::error_code otherFailed;
    return !one.paths.empty() && !other.paths.empty()
        && std::filesystem::last_write_time(one.paths.front(), oneFailed)
        < std::filesystem::last_write_time(other.paths.front(), otherFailed)
        && !oneFailed && !otherFailed;
}

} // namespace

Comparison::Comparison(Session &session) : m_session(session)
{
    session.watch(m_job);
    // This is connected before any view is, so B has followed A by the time that a view hears of the change.
    QObject::connect(&session, &Session::queryChanged, &m_job, [this] {
        if (!m_against)
            return;
        m_against->options = m_session.query().options;
        m_against =
            narrowedLike(m_session.query(), *m_against, m_session.viewport().options().compareOffset, m_matches);
    });
}

void Comparison::compareWith(const std::vector<std::filesystem::path> &paths)
{
    start(
        [paths, options = m_session.document().loadOptions(), choice = m_session.query().choice](const Job &job) {
            Query other{.trace = freedByWorker(loadTrace(paths, options, job))};
            if (whyUnavailable(*other.trace, choice.kind).empty() && choice.kind != ScheduleKind::Predicted)
                other.choice = choice;
            return other;
        },
        true);
}

void Comparison::compareWithSchedule(const ScheduleChoice &choice)
{
    start([trace = m_session.query().trace, choice](const Job & /*job*/) { return Query{trace, choice}; });
    m_awaited = choice;
}

std::optional<ScheduleChoice> Comparison::ownSchedule() const
{
    if (m_job.isRunning())
        return m_awaited;
    return m_against && m_against->trace == m_session.query().trace ? std::optional(m_against->choice) : std::nullopt;
}

void Comparison::swap()
{
    if (!m_against)
        return;
    const Query a{m_session.query().trace, m_session.query().choice};
    const Query b = *m_against;
    const Time offset = m_session.viewport().options().compareOffset;
    if (a.trace != b.trace) {
        clear();
        m_session.document().rememberView();
        m_session.document().setTrace(b.trace);
    }
    m_session.setChoice(b.choice);
    m_session.viewport().changeOptions([&](TimelineOptions &options) { options.compareOffset = -offset; });
    start([a](const Job & /*job*/) { return Query(a); });
}

std::optional<SavedComparison> Comparison::saved() const
{
    if (!m_against)
        return std::nullopt;
    SavedComparison result{.choice = m_against->choice};
    if (m_against->trace != m_session.query().trace) {
        for (const std::filesystem::path &path : m_against->trace->paths)
            result.paths.push_back(std::filesystem::absolute(path));
    }
    return result;
}

void Comparison::restore(const std::optional<SavedComparison> &wanted)
{
    if (wanted == saved())
        return;
    if (!wanted)
        stop();
    else if (wanted->paths.empty())
        compareWithSchedule(wanted->choice);
    else
        start([b = *wanted, options = m_session.document().loadOptions()](const Job &job) {
            return Query{freedByWorker(loadTrace(b.paths, options, job)), b.choice};
        });
}

void Comparison::start(std::function<Query(const Job &)> choose, bool putsOlderFirst)
{
    if (m_session.document().status() != Document::Status::Ready)
        return;
    m_awaited.reset();
    const auto make = [choose = std::move(choose), first = m_session.query().trace](const Job &job) {
        Query other = choose(job);
        other.schedule = freedByWorker(makeSchedule(*other.trace, other.choice, job));
        return std::tuple(other, matchThreads(*first, *other.trace), wasWrittenBefore(*other.trace, *first));
    };
    m_job.start(make, [this, putsOlderFirst](std::tuple<Query, std::vector<ThreadIndex>, bool> other) {
        bool isOlder = false;
        std::tie(m_against, m_matches, isOlder) = std::move(other);
        putsOlderFirst &&isOlder ? swap() : announce();
    });
}

void Comparison::clear()
{
    m_job.cancel();
    m_against.reset();
}

void Comparison::stop()
{
    clear();
    announce();
}

void Comparison::announce()
{
    Q_EMIT m_session.queryChanged();
    Q_EMIT m_session.comparisonChanged();
    m_session.viewport().setSpan(m_session.viewport().span());
}

} // namespace corelane
