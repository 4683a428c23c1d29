#include "models/document/comparison.h"

#include "core/formats/load.h"
#include "core/query/compare.h"
#include "models/base/freedbyworker.h"
#include "models/document/session.h"

namespace corelane {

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
    start([paths, options = m_session.document().loadOptions(), choice = m_session.query().choice](const Job &job) {
        Query other{.trace = freedByWorker(loadTrace(paths, options, job))};
        if (other.trace->schedulingEvents)
            other.choice = choice;
        return other;
    });
}

void Comparison::compareWithSchedule(const ScheduleChoice &choice)
{
    start([trace = m_session.query().trace, choice](const Job & /*job*/) { return Query{trace, choice}; });
}

void Comparison::start(std::function<Query(const Job &)> choose)
{
    if (m_session.document().status() != Document::Status::Ready)
        return;
    const auto make = [choose = std::move(choose), first = m_session.query().trace](const Job &job) {
        Query other = choose(job);
        other.schedule = freedByWorker(makeSchedule(*other.trace, other.choice, job));
        return std::pair(other, matchThreads(*first, *other.trace));
    };
    m_job.start(make, [this](std::pair<Query, std::vector<ThreadIndex>> other) {
        std::tie(m_against, m_matches) = std::move(other);
        announce();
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
