#include "core/analysis/waits/waitprofile.h"

#include "core/analysis/schedule/totals.h"
#include "core/symbols/stackcopier.h"
#include "core/trace/synchronization.h"

namespace corelane {
namespace {

std::uint32_t stackNamed(std::string_view name, ProfileBuilder &builder)
{
    const std::uint32_t location = builder.location({.frames = {builder.frame(name)}});
    return builder.stack({&location, 1});
}

/// Each wait is one sample, at the start of the part of it that was asked about.
void addBlockedTime(const Query &query, ProfileBuilder &builder)
{
    const Synchronization &all = *query.events().synchronization;
    StackCopier copy(all.stacks, builder);
    for (const Wait &wait : all.waits) {
        const Span span = wait.span.clippedTo(query.span());
        if (wait.blocked == 0 || span.empty() || !query.includes(wait.thread))
            continue;
        builder.add({.time = span.begin,
                     .value = Time(double(wait.blocked) * (double(span.length()) / double(wait.span.length()))),
                     .stack = wait.stack == noIndex ? stackNamed("[" + std::string(all.labelOf(wait)) + "]", builder)
                                                    : copy(wait.stack),
                     .thread = wait.thread});
    }
}

/// The samples share out each thread's running time, whatever they count.
void addAwakeTime(const Query &query, ProfileBuilder &builder)
{
    const std::vector<RunTotals> running = scheduleTotals(query, {}).threads;
    std::vector<double> sampled(running.size());
    if (const Profile *samples = timedSamplesOf(query.events())) {
        const auto isChosen = [&](const Sample &sample) {
            return sample.thread < running.size() && query.includes(sample.thread)
                && query.window().contains(sample.time) && sample.value > 0;
        };
        for (const Sample &sample : samples->samples) {
            if (isChosen(sample))
                sampled[sample.thread] += double(sample.value);
        }
        StackCopier copy(*samples, builder);
        for (const Sample &sample : samples->samples) {
            if (isChosen(sample))
                builder.add({sample.time,
                             Time(double(sample.value) / sampled[sample.thread] * double(running[sample.thread].busy)),
                             copy(sample.stack), sample.thread});
        }
    }
    for (ThreadIndex thread = 0; thread < running.size(); ++thread) {
        if (!query.includes(thread))
            continue;
        if (sampled[thread] == 0 && running[thread].busy > 0)
            builder.add({query.span().begin, running[thread].busy, stackNamed("[running]", builder), thread});
        if (const Time queued = runnableTime(*query.schedule, thread, query.span()); queued > 0)
            builder.add({query.span().begin, queued, stackNamed("[runnable]", builder), thread});
    }
}

} // namespace

bool hasWaitStacks(const Trace &trace)
{
    return trace.synchronization && (trace.synchronization->isLogged || !trace.synchronization->stacks.stacks.empty());
}

Profile profileOfWaits(const Query &query, std::string_view event)
{
    ProfileBuilder builder({.name = std::string(event), .unit = "nanoseconds", .timed = true});
    addBlockedTime(query, builder);
    if (event == wallEvent)
        addAwakeTime(query, builder);
    return builder.finish();
}

} // namespace corelane
