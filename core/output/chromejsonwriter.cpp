#include "core/output/writer.h"

#include "core/analysis/slices/sliceselection.h"
#include "core/base/error.h"
#include "core/base/stringpool.h"
#include "core/base/text.h"
#include "core/output/systemtrace.h"
#include "core/query/tablekind.h"
#include "core/trace/profile.h"

#include <set>

// What the format cannot say is in members named `corelane…`, which other viewers pass over.
namespace corelane::chromejson {
namespace {

/// Exact, with three decimals.
std::string microseconds(Time time)
{
    return fmt::format("{}{}.{:03}", time < 0 ? "-" : "", std::abs(time) / 1000, std::abs(time) % 1000);
}

/// The numbers under which threads are written, and spare ones for made-up threads.
class WrittenIds {
public:
    /// In ftrace text a tid has to tell its thread by itself, and 0 is idle.
    WrittenIds(const Query &query, bool hasRuns)
    {
        for (const Thread &thread : query.trace->threads)
            m_used.insert({thread.tid, thread.pid.value_or(thread.tid)});
        for (const Process &process : query.trace->processes)
            m_used.insert(process.pid);
        std::set<std::pair<TargetId, TargetId>> taken;
        for (const Thread &thread : query.trace->threads) {
            const TargetId pid = thread.pid.value_or(thread.tid);
            const bool isUsable = (!hasRuns || (thread.tid > 0 && thread.tid <= INT32_MAX))
                && taken.emplace(hasRuns ? 0 : pid, thread.tid).second;
            renumbered += std::int64_t(!isUsable && query.includes(ThreadIndex(ofThreads.size())));
            ofThreads.push_back({pid, isUsable ? thread.tid : takeSpare()});
        }
    }

    TargetId takeSpare()
    {
        while (m_used.contains(++m_lastSpare)) {
        }
        return m_lastSpare;
    }

    std::vector<ThreadIds> ofThreads;
    std::int64_t renumbered = 0;

private:
    std::set<TargetId> m_used;
    TargetId m_lastSpare = 0;
};

class JsonWriter {
public:
    JsonWriter(const Query &query, const std::filesystem::path &path, const Job &job)
        : m_query(query), m_trace(query.events()), m_slices(m_trace.slices ? *m_trace.slices : m_noSlices), m_job(job),
          m_output(path, job), m_selection(query, job), m_hasRuns(hasCores(query)), m_ids(query, m_hasRuns)
    {
        // ftrace text has no negative times.
        if (m_hasRuns && query.span().begin < 0)
            m_shift = -query.span().begin;
        m_sliceShift = slicesAreOnAxis(query) ? m_shift : -m_trace.span.begin;
        if (const Profile *profile = m_trace.defaultProfile(); profile && profile->timed && slicesAreOnAxis(query))
            m_profile = profile;
    }

    std::vector<std::string> write()
    {
        m_output.print(R"({{"displayTimeUnit":"ns","traceEvents":[)");
        writeNames();
        std::ranges::transform(m_slices.names, std::back_inserter(m_sliceNames), jsonEscaped);
        std::ranges::transform(m_slices.categories, std::back_inserter(m_categories), jsonEscaped);
        for (const Flow &flow : m_slices.flows)
            m_flowEnds.insert({{flow.source, {}}, {flow.target, {}}});
        for (std::uint32_t track = 0; track < m_slices.tracks.size(); ++track) {
            m_job.report("Writing slices", track, m_slices.tracks.size());
            if (m_selection.includes(m_slices.tracks[track]))
                writeTrack(track);
        }
        std::ranges::for_each(m_slices.flows, std::bind_front(&JsonWriter::writeFlow, this));
        std::ranges::for_each(m_slices.counters, std::bind_front(&JsonWriter::writeCounter, this));
        if (m_profile)
            writeSamples();
        m_output.print("\n]");
        writeStackFrames();
        writeClocks();
        if (m_hasRuns) {
            m_output.print(",\n\"systemTraceEvents\":\"");
            writeSystemTrace(m_output, m_query, m_ids.ofThreads, m_shift);
            m_output.print("\"");
        }
        m_output.print("}}\n");
        m_output.commit();
        return warnings();
    }

private:
    /// Where a slice was written.
    struct Written {
        ThreadIds ids;
        Time begin = 0;
    };

    void startEvent(char phase, ThreadIds ids, std::string_view escapedName)
    {
        m_output.print(R"({}{{"ph":"{}","pid":{},"tid":{},"name":"{}")", m_events++ == 0 ? "\n" : ",\n", phase, ids.pid,
                       ids.tid, escapedName);
    }

    /// `more` is further members of its arguments, each after a comma.
    void writeName(std::string_view kind, ThreadIds ids, std::string_view name, std::string_view more = {})
    {
        startEvent('M', ids, kind);
        m_output.print(R"(,"args":{{"name":"{}"{}}}}})", jsonEscaped(name), more);
    }

    void writeNames()
    {
        std::vector<const SliceTrack *> trackOf(m_trace.threads.size());
        for (const SliceTrack &track : m_slices.tracks) {
            if (track.thread != noThread)
                trackOf[track.thread] = &track;
        }
        std::set<TargetId> pids;
        for (ThreadIndex index = 0; index < m_trace.threads.size(); ++index) {
            const Thread &thread = m_trace.threads[index];
            // A thread of no known process is named by its switches, which spares it a made-up pid.
            if (!m_query.includes(index) || (!thread.pid && m_hasRuns && !trackOf[index] && !m_profile))
                continue;
            std::string more = thread.pid ? "" : R"(,"corelane.kind":"thread without process")";
            more += trackOf[index] && trackOf[index]->newestOwnsTime ? R"(,"corelane.newest_owns_time":true)" : "";
            writeName("thread_name", m_ids.ofThreads[index], thread.name, more);
            pids.insert(m_ids.ofThreads[index].pid);
        }
        for (const Process &process : m_trace.processes) {
            if (!process.name.empty() && (!m_query.threads || pids.contains(process.pid)))
                writeName("process_name", {process.pid, 0}, process.name);
        }
    }

    /// A made-up thread, in the track's process or in the one that holds whatever belongs to none.
    template<class Track>
    ThreadIds takeSpareIds(const Track &track)
    {
        if (track.thread != noThread || track.process)
            return {track.process ? *track.process : m_ids.ofThreads[track.thread].pid, m_ids.takeSpare()};
        if (!m_sparePid) {
            m_sparePid = m_ids.takeSpare();
            writeName("process_name", {*m_sparePid, 0}, "Other tracks", R"(,"corelane.made_up":true)");
        }
        return {*m_sparePid, m_ids.takeSpare()};
    }

    ThreadIds describeTrack(const SliceTrack &track)
    {
        constexpr std::array kinds{"synchronous", "asynchronous", "interrupts"};
        if (track.thread != noThread)
            return m_ids.ofThreads[track.thread];
        const ThreadIds ids = takeSpareIds(track);
        std::string more = fmt::format(R"(,"corelane.kind":"{}")", kinds.at(std::size_t(track.kind)));
        if (track.core)
            more += fmt::format(R"(,"corelane.core":{},"corelane.name":"{}")", *track.core, jsonEscaped(track.name));
        writeName("thread_name", ids, track.core ? fmt::format("{} of core {}", track.name, *track.core) : track.name,
                  more);
        return ids;
    }

    void writeTrack(std::uint32_t number)
    {
        const SliceTrack &track = m_slices.tracks[number];
        const ThreadIds ids = describeTrack(track);
        std::vector<std::pair<Span, std::uint32_t>> chosen;
        m_selection.forEachIn(number, [&](const SlicePlace &place, const Slice & /*slice*/, Span clipped) {
            chosen.emplace_back(clipped, place.index);
        });
        // A reader takes the later of two equal slices for the parent.
        if (!track.newestOwnsTime) {
            std::ranges::reverse(chosen);
            std::ranges::stable_sort(chosen, {},
                                     [](const auto &one) { return std::pair(one.first.begin, -one.first.end); });
        }
        const std::vector<std::uint32_t> roots = rootsOf(track.slices);
        std::vector<Time> parentEnds;
        for (const auto &[span, index] : chosen) {
            while (!parentEnds.empty() && parentEnds.back() <= span.begin)
                parentEnds.pop_back();
            const bool nests =
                track.kind != SliceKind::Asynchronous && (parentEnds.empty() || span.end <= parentEnds.back());
            if (nests)
                parentEnds.push_back(span.end);
            const std::uint32_t group = track.kind == SliceKind::Asynchronous ? roots[index] : index;
            writeSlice(ids, {number, index}, span,
                       nests ? "" : fmt::format(R"(,"id":"{}.{}","corelane_whole":true)", number, group));
        }
    }

    /// Viewers cannot nest an overlapping slice, but show an asynchronous pair, which `pairing` makes, on its own row.
    void writeSlice(ThreadIds ids, SliceRef place, Span span, std::string_view pairing)
    {
        const Slice &slice = m_slices[place];
        const auto start = [&](char phase, Time time) {
            startEvent(phase, ids, m_sliceNames[slice.name]);
            m_output.print(R"(,"ts":{}{})", microseconds(time + m_sliceShift), pairing);
            if (slice.category != 0 || !pairing.empty())
                m_output.print(R"(,"cat":"{}")", m_categories[slice.category]);
        };
        start(pairing.empty() ? (slice.isInstant ? 'i' : 'X') : (slice.isInstant ? 'n' : 'b'), span.begin);
        if (!slice.isInstant)
            m_output.print(R"(,"dur":{})", microseconds(span.length()));
        if (slice.isUnended)
            m_output.print(R"(,"corelane_unended":true)");
        if (slice.arguments != 0)
            m_output.print(R"(,"args":{{{}}})", m_slices.arguments[slice.arguments]);
        if (const auto end = m_flowEnds.find(place); end != m_flowEnds.end()) {
            end->second = {ids, span.begin};
            m_output.print(R"(,"corelane_slice":"{}.{}")", place.track, place.index);
        }
        if (!pairing.empty() && !slice.isInstant) {
            m_output.print("}}");
            start('e', span.end);
        }
        m_output.print("}}");
    }

    void writeFlow(const Flow &flow)
    {
        if (!m_flowEnds[flow.source] || !m_flowEnds[flow.target])
            return;
        const std::int64_t id = m_events;
        for (const auto &[phase, place] : {std::pair('s', flow.source), std::pair('f', flow.target)}) {
            const Written &end = *m_flowEnds[place];
            startEvent(phase, end.ids, "flow");
            m_output.print(R"(,"cat":"flow","id":{},"bp":"e","ts":{},"corelane_slice":"{}.{}"}})", id,
                           microseconds(end.begin + m_sliceShift), place.track, place.index);
        }
    }

    /// To other viewers a counter belongs to a process and has only a name, so that has to say the rest.
    void writeCounter(const CounterTrack &counter)
    {
        if (!m_selection.includes(counter))
            return;
        const ThreadIds ids = takeSpareIds(counter);
        std::string name = counter.name + (counter.unit.empty() ? "" : " (" + counter.unit + ")");
        std::string more = fmt::format(R"(,"unit":"{}")", jsonEscaped(counter.unit));
        if (counter.thread != noThread) {
            name += " of " + labelOf(m_trace.threads[counter.thread]);
            more += fmt::format(R"(,"tid":{})", m_ids.ofThreads[counter.thread].tid);
        } else if (counter.core) {
            name += fmt::format(" of core {}", *counter.core);
            more += fmt::format(R"(,"core":{})", *counter.core);
        }
        if (const int repeat = ++m_counterNames[{ids.pid, name}]; repeat > 1)
            name += " " + std::to_string(repeat);
        writeName("corelane_counter", ids, counter.name, more);
        const std::string escaped = jsonEscaped(name);
        m_selection.forEachValue(counter, [&](Time time, double value) {
            startEvent('C', ids, escaped);
            m_output.print(R"(,"ts":{},"args":{{"value":{}}}}})", microseconds(time + m_sliceShift), value);
        });
    }

    /// The number of the stack's leaf in `stackFrames`.
    std::uint32_t frameOfStack(std::uint32_t stack)
    {
        std::optional<std::uint32_t> parent;
        const std::vector<std::uint32_t> &locations = m_profile->stacks[stack];
        for (std::size_t depth = locations.size(); depth-- > 0;) {
            const std::vector<Frame> &frames = m_profile->locations[locations[depth]].frames;
            for (std::size_t inlined = frames.size(); inlined-- > 0;) {
                const Function &function = m_profile->functions[frames[inlined].function];
                parent = m_stackFrames.intern(fmt::format(R"("name":"{}","category":"{}"{})",
                                                          jsonEscaped(function.name), jsonEscaped(function.module),
                                                          parent ? fmt::format(R"(,"parent":{})", *parent) : ""));
            }
        }
        return parent ? *parent : m_stackFrames.intern("");
    }

    void writeSamples()
    {
        std::vector<std::optional<std::uint32_t>> frames(m_profile->stacks.size());
        for (const Sample &sample : m_profile->samples) {
            if (sample.thread == noThread || !m_query.includes(sample.thread) || !m_selection.holds(sample.time))
                continue;
            std::optional<std::uint32_t> &frame = frames[sample.stack];
            frame = frame ? frame : frameOfStack(sample.stack);
            startEvent('P', m_ids.ofThreads[sample.thread], "sample");
            m_output.print(R"(,"ts":{},"sf":{},"args":{{"weight":{}}}}})", microseconds(sample.time + m_sliceShift),
                           *frame, sample.value);
        }
    }

    void writeStackFrames()
    {
        for (std::uint32_t frame = 0; frame < m_stackFrames.size(); ++frame)
            m_output.print("{}\n\"{}\":{{{}}}", frame == 0 ? ",\n\"stackFrames\":{" : ",", frame, m_stackFrames[frame]);
        if (m_stackFrames.size() > 0)
            m_output.print("}}");
    }

    void writeClocks()
    {
        std::vector<Time> numbers;
        for (const ClockSync &sync : m_trace.clocks)
            numbers.insert(numbers.end(), {Time(sync.clock), sync.time + m_shift, sync.value});
        if (!numbers.empty() && slicesAreOnAxis(m_query))
            m_output.print(",\n\"corelane_clocks\":[{}]", fmt::join(numbers, ","));
    }

    [[nodiscard]] std::vector<std::string> warnings() const
    {
        std::vector<std::string> result;
        if (m_ids.renumbered > 0)
            result.push_back("New tids were given to " + formatCount(m_ids.renumbered, "thread")
                             + ", to tell them apart.");
        if (m_profile && m_trace.profiles.size() > 1)
            result.push_back("Chrome JSON holds one kind of sample, so only those of " + m_profile->name
                             + " were written.");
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
    const Slices m_noSlices;
    const Slices &m_slices;
    const Profile *m_profile = nullptr;
    const Job &m_job;
    JsonOutput m_output;
    SliceSelection m_selection;
    bool m_hasRuns;
    WrittenIds m_ids;
    Time m_shift = 0;
    Time m_sliceShift = 0;
    std::optional<TargetId> m_sparePid;
    std::map<std::pair<TargetId, std::string>, int> m_counterNames;
    /// Escaped.
    std::vector<std::string> m_sliceNames;
    std::vector<std::string> m_categories;
    std::map<SliceRef, std::optional<Written>> m_flowEnds;
    /// The members of each.
    StringPool m_stackFrames;
    std::int64_t m_events = 0;
};

std::vector<std::string> writeChromeJson(const Query &query, const std::filesystem::path &output, const Job &job)
{
    const Profile *profile = query.events().defaultProfile();
    if (const std::string noRuns = whyNoSchedule(query);
        !noRuns.empty() && !query.events().slices && !(profile && profile->timed))
        throw Error("There are neither runs, slices nor timed samples to write. " + noRuns);
    return JsonWriter(query, output, job).write();
}

const Registered<Writer> chromeJsonWriter({.name = "chrome-json", .order = 10, .write = writeChromeJson});

} // namespace
} // namespace corelane::chromejson
