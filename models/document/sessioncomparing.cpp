// How a `Session` keeps a second trace or schedule beside its own.
#include "models/document/session.h"

#include "core/formats/load.h"
#include "core/query/compare.h"
#include "models/base/freedbyworker.h"

namespace corelane {

void Session::compareWith(const std::vector<std::filesystem::path> &paths)
{
    startComparing([paths, options = m_loadOptions, choice = m_query.choice](const Job &job) {
        Query other{.trace = freedByWorker(loadTrace(paths, options, job))};
        if (other.trace->schedulingEvents)
            other.choice = choice;
        return other;
    });
}

void Session::compareWithSchedule(const ScheduleChoice &choice)
{
    startComparing([trace = m_query.trace, choice](const Job & /*job*/) { return Query{trace, choice}; });
}

void Session::startComparing(std::function<Query(const Job &)> choose)
{
    if (m_status != Status::Ready)
        return;
    const auto make = [choose = std::move(choose), first = m_query.trace](const Job &job) {
        Query other = choose(job);
        other.schedule = freedByWorker(makeSchedule(*other.trace, other.choice, job));
        return std::pair(other, matchThreads(*first, *other.trace));
    };
    m_comparing.start(make, [this](std::pair<Query, std::vector<ThreadIndex>> other) {
        std::tie(m_against, m_matches) = std::move(other);
        announceQuery();
        Q_EMIT comparisonChanged();
        Q_EMIT visibleSpanChanged();
    });
}

std::vector<std::string> Session::warnings() const
{
    std::vector<std::string> all = m_query.trace ? warningsOf(m_query) : std::vector<std::string>();
    if (m_against)
        std::ranges::move(warningsAgainst(m_query, *m_against), std::back_inserter(all));
    return all;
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
        m_against->options = m_query.options;
        m_against = narrowedLike(m_query, *m_against, m_timeline.compareOffset, m_matches);
    }
    Q_EMIT queryChanged();
}

} // namespace corelane
