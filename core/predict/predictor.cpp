#include "core/predict/predictor.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/predict/changes.h"
#include "core/predict/retiming.h"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <mutex>

namespace corelane {

struct Predictor::Model {
    std::weak_ptr<const Schedule> recorded;
    predict::TaskGraph graph;
    Time unchangedSpan = 0;
    /// Blocked time outside logged calls that no wake-up explains.
    Time unexplained = 0;
};

namespace {

std::uint32_t coresOf(const WhatIf &whatIf, const Trace &trace)
{
    return std::uint32_t(whatIf.cores > 0 ? whatIf.cores : recordedCoresOf(trace));
}

bool changesProgram(const WhatIf &whatIf)
{
    return !whatIf.faster.empty() || !whatIf.withoutLocks.empty();
}

} // namespace

std::string whyUnpredictable(const Trace &trace)
{
    const Schedule *recorded = trace.recorded.get();
    const bool isLogged = trace.synchronization && trace.synchronization->isLogged;
    if (recorded && !recorded->cores.empty() && (isLogged || recorded->recordsWakes || recorded->wakersInferred))
        return {};
    if (trace.schedulingEvents)
        return "This drmemtrace does not show which thread woke which, so nothing can be predicted from it. Use "
               "--schedule simulated, which ignores that, or record with a DynamoRIO that keeps futex arguments.";
    return "This input does not show what its threads waited for, so nothing can be predicted from it. Record one that "
           "does with: corelane record -- COMMAND";
}

std::int64_t recordedCoresOf(const Trace &trace)
{
    return std::int64_t(trace.availableCores > 0 ? trace.availableCores
                            : trace.recorded     ? trace.recorded->cores.size()
                                                 : 0);
}

Predictor::Predictor(const Trace &trace, const Job &job) : m_trace(trace)
{
    if (const std::string why = whyUnpredictable(trace); !why.empty())
        throw Error(why);
    constexpr std::size_t rememberedCount = 2;
    static std::mutex mutex;
    static std::deque<std::shared_ptr<const Model>> latestFirst;
    {
        const std::scoped_lock lock(mutex);
        std::erase_if(latestFirst, [](const auto &model) { return model->recorded.expired(); });
        for (const std::shared_ptr<const Model> &model : latestFirst) {
            if (model->recorded.lock() == trace.recorded)
                m_model = model;
        }
    }
    if (m_model)
        return;
    Model model{trace.recorded, predict::taskGraphOf(trace, synchronizationOf(trace, *trace.recorded), job)};
    model.unchangedSpan = simulate(model.graph, coresOf({}, trace), predict::Detail::Totals, job).span;
    for (const Wait &wait : model.graph.synchronization->waits) {
        if (model.graph.synchronization->isLogged && wait.kind == WaitKind::Other && wait.ending == WaitEnding::Elapsed)
            model.unexplained += wait.blocked;
    }
    m_model = std::make_shared<const Model>(std::move(model));
    const std::scoped_lock lock(mutex);
    latestFirst.push_front(m_model);
    latestFirst.resize(std::min(latestFirst.size(), rememberedCount));
}

predict::Outcome Predictor::totals(const WhatIf &whatIf, const Job &job) const
{
    const auto run = [&](const predict::TaskGraph &graph) {
        return simulate(graph, coresOf(whatIf, m_trace), predict::Detail::Totals, job);
    };
    return changesProgram(whatIf) ? run(withChanges(m_model->graph, m_trace, whatIf, job)) : run(m_model->graph);
}

Schedule Predictor::schedule(const WhatIf &whatIf, const Job &job) const
{
    const auto run = [&](const predict::TaskGraph &graph) {
        return scheduleOf(simulate(graph, coresOf(whatIf, m_trace), predict::Detail::Everything, job), graph, m_trace,
                          whatIf, notes(), job);
    };
    return changesProgram(whatIf) ? run(withChanges(m_model->graph, m_trace, whatIf, job)) : run(m_model->graph);
}

std::vector<std::string> Predictor::notes() const
{
    const Schedule &recorded = *m_trace.recorded;
    const Time span = recorded.span.length();
    std::vector<std::string> notes{fmt::format(
        "This is a prediction. For the unchanged run on {} it gives {}, {:+.1f}% from the recorded {}. It cannot know "
        "memory bandwidth, cache sharing, or a thread count that the program would have chosen differently.",
        formatCount(recordedCoresOf(m_trace), "core"), formatDuration(m_model->unchangedSpan, recorded.axis),
        double(std::llround(1000 * double(m_model->unchangedSpan - span) / double(std::max<Time>(span, 1)))) / 10,
        formatDuration(span, recorded.axis))};
    const Synchronization &synchronization = *m_model->graph.synchronization;
    if (recorded.wakersInferred)
        notes.emplace_back("It follows futex calls and thread creation, and its times include the tracer's overhead.");
    else if (!synchronization.isLogged)
        notes.emplace_back(
            "It follows only the kernel's wake-ups, so it is coarser: a lock that nobody waited for is unseen.");
    else if (synchronization.isThinned)
        notes.emplace_back("The log thinned out, so some locks may be more contended on more cores than it predicts.");
    if (m_model->unexplained > span / 10)
        notes.push_back(fmt::format("What ended {} of blocked time is not known, so that is replayed as it was.",
                                    formatDuration(m_model->unexplained, recorded.axis)));
    if (m_model->graph.polled > span / 10)
        notes.push_back(fmt::format(
            "{} in loops of sleeps are taken as waits for another thread, since they ended just after its work.",
            formatDuration(m_model->graph.polled, recorded.axis)));
    return notes;
}

} // namespace corelane
