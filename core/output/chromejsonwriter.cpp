#include "core/output/writer.h"

#include "core/analysis/slices/sliceselection.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/chromejson/batch.h"
#include "core/formats/chromejson/systemtrace.h"
#include "core/query/tablekind.h"

#include <cmath>
#include <set>

namespace corelane::chromejson {
namespace {

/// Exact, with three decimals.
std::string microseconds(Time time)
{
    return fmt::format("{}{}.{:03}", time < 0 ? "-" : "", std::abs(time) / 1000, std::abs(time) % 1000);
}

/// For each slice, whether it outlasts one that is open and nested when it begins.
std::vector<bool> findOverlaps(const std::vector<Slice> &slices)
{
    std::vector<bool> overlaps;
    std::vector<Time> parentEnds;
    for (const Slice &slice : slices) {
        while (!parentEnds.empty() && parentEnds.back() <= slice.span.begin)
            parentEnds.pop_back();
        overlaps.push_back(!parentEnds.empty() && slice.span.end > parentEnds.back());
        if (!overlaps.back())
            parentEnds.push_back(slice.span.end);
    }
    return overlaps;
}

class JsonWriter {
public:
    JsonWriter(const Query &query, const std::filesystem::path &path, const Job &job)
        : m_query(query), m_trace(*query.trace), m_job(job), m_output(path, job), m_selection(query, job),
          m_hasRuns(hasCores(query))
    {
        // ftrace text has no negative times.
        if (m_hasRuns && query.span().begin < 0)
            m_shift = -query.span().begin;
        m_sliceShift = slicesAreOnAxis(query) ? m_shift : -m_trace.span.begin;
    }

    std::vector<std::string> write()
    {
        assignIds();
        m_output.print(R"({{"displayTimeUnit":"ns","traceEvents":[)");
        writeNames();
        if (m_trace.slices) {
            std::ranges::transform(m_trace.slices->names, std::back_inserter(m_sliceNames), jsonEscaped);
            const std::vector<SliceTrack> &tracks = m_trace.slices->tracks;
            for (std::uint32_t track = 0; track < tracks.size(); ++track) {
                m_job.report("Writing slices", track, tracks.size());
                if (m_query.includes(tracks[track].thread))
                    writeTrack(track);
            }
            for (const CounterTrack &counter : m_trace.slices->counters) {
                if (m_query.includes(counter.thread))
                    writeCounter(counter);
            }
        }
        m_output.print("\n]");
        if (m_hasRuns) {
            m_output.print(",\n\"systemTraceEvents\":\"");
            writeSystemTrace(m_output, m_query, m_ids, m_shift);
            m_output.print("\"");
        }
        m_output.print("}}\n");
        m_output.commit();
        return warnings();
    }

private:
    TargetId unusedId()
    {
        while (m_usedIds.contains(++m_lastSpareId)) {
        }
        return m_lastSpareId;
    }

    /// In ftrace text a tid has to tell its thread by itself, and 0 is idle.
    void assignIds()
    {
        for (const Thread &thread : m_trace.threads)
            m_usedIds.insert({thread.tid, thread.pid.value_or(thread.tid)});
        for (const Process &process : m_trace.processes)
            m_usedIds.insert(process.pid);
        std::set<std::pair<TargetId, TargetId>> taken;
        for (const Thread &thread : m_trace.threads) {
            const TargetId pid = thread.pid.value_or(thread.tid);
            const bool isUsable = (!m_hasRuns || (thread.tid > 0 && thread.tid <= INT32_MAX))
                && taken.emplace(m_hasRuns ? 0 : pid, thread.tid).second;
            m_renumbered += std::int64_t(!isUsable && m_query.includes(ThreadIndex(m_ids.size())));
            m_ids.push_back({pid, isUsable ? thread.tid : unusedId()});
        }
    }

    void startEvent(char phase, ThreadIds ids, std::string_view escapedName)
    {
        m_output.print(R"({}{{"ph":"{}","pid":{},"tid":{},"name":"{}")", m_events++ == 0 ? "\n" : ",\n", phase, ids.pid,
                       ids.tid, escapedName);
    }

    void writeName(std::string_view kind, ThreadIds ids, std::string_view name)
    {
        startEvent('M', ids, kind);
        m_output.print(R"(,"args":{{"name":"{}"}}}})", jsonEscaped(name));
    }

    void writeNames()
    {
        std::set<TargetId> pids;
        for (ThreadIndex index = 0; index < m_trace.threads.size(); ++index) {
            // A thread of no known process is named by its switches, which spares it a made-up pid.
            if (const Thread &thread = m_trace.threads[index]; m_query.includes(index) && (thread.pid || !m_hasRuns)) {
                writeName("thread_name", m_ids[index], thread.name);
                pids.insert(m_ids[index].pid);
            }
        }
        for (const Process &process : m_trace.processes) {
            if (!process.name.empty() && pids.contains(process.pid))
                writeName("process_name", {process.pid, 0}, process.name);
        }
    }

    /// A thread of its own, in the one process that holds whatever belongs to no thread.
    ThreadIds addSpareThread(std::string_view name)
    {
        if (!m_sparePid) {
            m_sparePid = unusedId();
            writeName("process_name", {*m_sparePid, 0}, "Other tracks");
        }
        const ThreadIds ids{*m_sparePid, unusedId()};
        writeName("thread_name", ids, name);
        return ids;
    }

    void writeTrack(std::uint32_t number)
    {
        const SliceTrack &track = m_trace.slices->tracks[number];
        std::vector<Slice> slices;
        m_selection.forEachIn(number, [&](const SlicePlace & /*place*/, std::uint32_t name, Span clipped) {
            slices.push_back({clipped, name});
        });
        const ThreadIds ids = track.thread == noThread ? addSpareThread(track.name) : m_ids[track.thread];
        const std::vector<bool> overlaps = findOverlaps(slices);
        // Where all nest, a reader takes the later of two equal slices for the parent.
        if (std::ranges::find(overlaps, true) == overlaps.end()) {
            std::ranges::reverse(slices);
            std::ranges::stable_sort(slices, {},
                                     [](const Slice &slice) { return std::pair(slice.span.begin, -slice.span.end); });
        }
        for (std::size_t index = 0; index < slices.size(); ++index)
            writeSlice(ids, slices[index], overlaps[index]);
    }

    /// Viewers cannot nest an overlapping slice, but show an asynchronous pair on a row of its own.
    void writeSlice(ThreadIds ids, const Slice &slice, bool overlaps)
    {
        const std::string &name = m_sliceNames[slice.name];
        startEvent(overlaps ? 'b' : 'X', ids, name);
        m_output.print(R"(,"ts":{},"dur":{})", microseconds(slice.span.begin + m_sliceShift),
                       microseconds(slice.span.length()));
        if (overlaps) {
            const std::string pairing = fmt::format(R"(,"cat":"{}","id":{})", overlapCategory, m_events);
            m_output.print("{}}}", pairing);
            startEvent('e', ids, name);
            m_output.print(R"(,"ts":{}{})", microseconds(slice.span.end + m_sliceShift), pairing);
        }
        m_output.print("}}");
    }

    /// Counters belong to a process, so that of a thread is named after it.
    void writeCounter(const CounterTrack &counter)
    {
        std::string name = counter.name + (counter.unit.empty() ? "" : " (" + counter.unit + ")");
        if (counter.thread != noThread)
            name += " of " + labelOf(m_trace.threads[counter.thread]);
        if (const int repeat = ++m_counterNames[name]; repeat > 1)
            name += " " + std::to_string(repeat);
        if (counter.thread == noThread && !m_counterThread)
            m_counterThread = addSpareThread("Counters");
        const std::string escaped = jsonEscaped(name);
        for (const CounterPoint &point : counter.points) {
            if (!m_selection.holds(point.time) || !std::isfinite(point.value))
                continue;
            startEvent('C', counter.thread == noThread ? *m_counterThread : m_ids[counter.thread], escaped);
            m_output.print(R"(,"ts":{},"args":{{"value":{}}}}})", microseconds(point.time + m_sliceShift), point.value);
        }
    }

    [[nodiscard]] std::vector<std::string> warnings() const
    {
        std::vector<std::string> result;
        if (m_renumbered > 0)
            result.push_back("New tids were given to " + formatCount(m_renumbered, "thread") + ", to tell them apart.");
        if (!m_hasRuns)
            return result;
        if (m_query.axis() == Axis::Steps)
            result.push_back(
                std::string("Each step of the schedule is written as one nanosecond.")
                + (m_trace.slices ? " Slices keep their recorded lengths, so they do not line up with the runs." : ""));
        const auto hasLoss = [&](const CoreLane &core) {
            const auto unknown = overlapping(core.unknown, m_query.span());
            return !unknown.empty() && unknown.back().begin > m_query.span().begin;
        };
        if (!m_query.schedule->gapsAreIdle || std::ranges::any_of(m_query.schedule->cores, hasLoss))
            result.emplace_back(
                "Chrome JSON cannot mark the time in which a core was not recorded, so it shows as idle.");
        return result;
    }

    const Query &m_query;
    const Trace &m_trace;
    const Job &m_job;
    JsonOutput m_output;
    SliceSelection m_selection;
    bool m_hasRuns;
    Time m_shift = 0;
    Time m_sliceShift = 0;
    std::vector<ThreadIds> m_ids;
    std::set<TargetId> m_usedIds;
    TargetId m_lastSpareId = 0;
    std::optional<TargetId> m_sparePid;
    std::optional<ThreadIds> m_counterThread;
    std::map<std::string, int> m_counterNames;
    std::vector<std::string> m_sliceNames;
    std::int64_t m_events = 0;
    std::int64_t m_renumbered = 0;
};

std::vector<std::string> writeChromeJson(const Query &query, const std::filesystem::path &output, const Job &job)
{
    if (const std::string noRuns = whyNoSchedule(query); !noRuns.empty() && !query.events().slices)
        throw Error("There are neither runs nor slices to write. " + noRuns);
    return JsonWriter(query, output, job).write();
}

const Registered<Writer> chromeJsonWriter({.name = "chrome-json", .order = 10, .write = writeChromeJson});

} // namespace
} // namespace corelane::chromejson
