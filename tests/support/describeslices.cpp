#include "tests/support/describeslices.h"

#include "core/trace/slices.h"

#include <fmt/format.h>

namespace corelane::test {
namespace {

template<class Track>
std::string describeOwner(const Trace &trace, const Track &track)
{
    if (track.thread != noThread)
        return fmt::format("thread {}", trace.threads[track.thread].tid);
    if (track.core)
        return fmt::format("core {}", *track.core);
    return track.process ? fmt::format("process {}", *track.process) : "global";
}

const Slices &slicesOrNone(const Trace &trace)
{
    static const Slices none;
    return trace.slices ? *trace.slices : none;
}

} // namespace

QStringList describeSlices(const Trace &trace)
{
    const Slices &slices = slicesOrNone(trace);
    QStringList rows;
    for (const SliceTrack &track : slices.tracks) {
        for (const Slice &slice : track.slices) {
            std::string text = describeOwner(trace, track) + (track.name.empty() ? "" : " " + track.name) + ": ";
            if (slice.parent != Slice::noParent)
                text += slices.names[track.slices[slice.parent].name] + " > ";
            text +=
                slices.names[slice.name] + (slice.category != 0 ? " [" + slices.categories[slice.category] + "]" : "");
            text += slice.isInstant ? fmt::format(" {}", slice.span.begin)
                                    : fmt::format(" {}-{}", slice.span.begin, slice.span.end);
            for (const auto &[key, value] : slices.argumentsOf(slice))
                text += fmt::format(" {}={}", key, textOf(value));
            rows << QString::fromStdString(text);
        }
    }
    rows.sort();
    return rows;
}

QStringList describeFlows(const Trace &trace)
{
    const Slices &slices = slicesOrNone(trace);
    const auto describe = [&](SliceRef end) {
        return fmt::format("{}@{}", slices.names[slices[end].name], slices[end].span.begin);
    };
    QStringList rows;
    for (const Flow &flow : slices.flows)
        rows << QString::fromStdString(describe(flow.source) + " > " + describe(flow.target));
    rows.sort();
    return rows;
}

QStringList describeCounters(const Trace &trace)
{
    QStringList rows;
    for (const CounterTrack &counter : slicesOrNone(trace).counters) {
        std::string text = fmt::format("{}: {} {}", describeOwner(trace, counter), counter.name, counter.unit);
        for (const CounterPoint &point : counter.points)
            text += fmt::format(" {}={}", point.time, point.value);
        rows << QString::fromStdString(text);
    }
    return rows;
}

std::int64_t diagnosed(const Trace &trace, std::string_view code)
{
    std::int64_t sum = 0;
    for (const Diagnostic &diagnostic : trace.diagnostics)
        sum += diagnostic.code == code ? diagnostic.count : 0;
    return sum;
}

} // namespace corelane::test
