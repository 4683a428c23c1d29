// How a `Session` keeps a second trace or schedule beside its own.
#include "models/session.h"

#include "core/analysis/compare.h"
#include "core/formats/load.h"
#include "core/output/overwrite.h"

namespace corelane {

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
    if (m_against)
        std::ranges::move(warningsAgainst(m_query, *m_against), std::back_inserter(all));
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
        m_against->options = m_query.options;
        m_against = narrowedLike(m_query, *m_against, m_timeline.compareOffset, m_matches);
    }
    Q_EMIT queryChanged();
}

} // namespace corelane
