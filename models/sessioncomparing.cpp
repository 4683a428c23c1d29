// How a `Session` keeps a second trace or schedule beside its own.
#include "models/session.h"

#include "core/analysis/compare.h"
#include "core/formats/load.h"
#include "core/output/overwrite.h"
#include "models/timeline/scene.h"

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

} // namespace corelane
