#include "core/base/damagelog.h"
#include "core/base/text.h"
#include "core/formats/chromejson/eventarray.h"
#include "core/formats/ftrace/text.h"
#include "core/import/format.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"

namespace corelane::chromejson {
namespace {

/// Pids and tids that are names get numbers from here up, until it is known which ones the trace leaves unused.
constexpr TargetId firstProvisionalId = INT64_MIN / 3 * 2;

constexpr Damage oddId{
    "an event's pid or tid is neither a whole number nor a string, so it may be on the wrong thread"};
constexpr Damage oddDuration{
    "a slice's dur is no usable number of microseconds, so it lasts until the end of the trace"};

class JsonReader {
public:
    JsonReader(const std::filesystem::path &file, const Job &job)
        : m_file(file), m_job(job), m_window(file, job), m_builder(file)
    {
    }

    Trace read()
    {
        try {
            readDocument();
        } catch (const SyntaxError &error) {
            m_builder.warn(error.offset,
                           "the trace is truncated: " + (m_window.damage().empty() ? error.cause : m_window.damage()),
                           "The events before that are shown.");
        }
        if (m_untimed > 0)
            m_builder.warn({}, "skipped " + formatCount(m_untimed, "slice event") + " without a usable ts");
        Trace trace = m_builder.finish(m_job);
        m_damage.appendTo(trace.warnings);
        numberNamedIds(trace);
        trace.counts = {{"events", m_events}, {"slices", m_builder.slices.size()}};
        if (const ScheduleBuilder &schedule = m_builder.schedule; m_hasSystemEvents)
            trace.counts.insert(
                trace.counts.end(),
                {{"switches", schedule.switches()}, {"wakeups", schedule.wakes()}, {"lost", schedule.lostEvents()}});
        return trace;
    }

private:
    void expect(bool isMet, std::string_view what) const
    {
        if (!isMet)
            throw SyntaxError{m_window.offset(), "expected " + std::string(what)};
    }

    bool readEvents()
    {
        m_hasEventArray = true;
        return readEventArray(
            m_window, [this](const Batch &batch) { apply(batch); }, m_job);
    }

    void readDocument()
    {
        m_window.load();
        m_window.consume(m_window.rest().size() - withoutByteOrderMark(m_window.rest()).size());
        if (m_window.skip('[')) {
            readEvents();
        } else {
            expect(m_window.skip('{'), "[ or {");
            if (!readMembers())
                return;
            if (!m_hasEventArray && !m_hasSystemEvents)
                throw FileError(m_file, {}, "this JSON object has no array traceEvents",
                                "Open a file in the Trace Event format.");
        }
        m_window.peek();
        expect(m_window.rest().empty() && m_window.damage().empty(), "the end of the file");
    }

    /// False if the embedded text was damaged, of which its reader has warned.
    bool readMembers()
    {
        while (m_window.peek() == '"') {
            const std::string key = m_window.takeValue();
            expect(m_window.skip(':'), "a colon");
            if (key == "traceEvents" && m_window.skip('[')) {
                expect(readEvents(), "the end of traceEvents");
            } else if (key == "systemTraceEvents" && m_window.peek() == '"') {
                m_hasSystemEvents = true;
                if (!ftrace::readText(*openString(m_window), m_file, m_builder, m_job).isWhole)
                    return false;
            } else {
                m_window.takeValue();
            }
            if (!m_window.skip(','))
                break;
        }
        expect(m_window.skip('}'), "the end of the object");
        return true;
    }

    TargetId numberOf(const Batch &batch, const Id &id)
    {
        return id.name.size == 0 ? id.number : firstProvisionalId + m_idNames.intern(batch[id.name]);
    }

    ThreadIndex threadOf(const Batch &batch, const JsonEvent &event)
    {
        const ThreadIndex thread = m_builder.threads.thread(numberOf(batch, event.pid), numberOf(batch, event.tid));
        if (event.tid.name.size > 0)
            m_builder.threads.setName(thread, batch[event.tid.name], Credit::Listed);
        return thread;
    }

    void apply(const Batch &batch)
    {
        m_events += std::ssize(batch.events);
        std::size_t firstArgument = 0;
        for (const JsonEvent &event : batch.events) {
            if (event.hasOddId && event.phase != 'M')
                m_damage.note(oddId, m_file);
            if (event.hasOddDuration && event.phase == 'X')
                m_damage.note(oddDuration, m_file);
            if (event.phase == 'M')
                applyMetadata(batch, event);
            else if (event.phase == 'B' || event.phase == 'E' || event.phase == 'X'
                     || (event.phase == 'b' && event.overlaps))
                applySlice(batch, event);
            else
                applyOther(batch, event,
                           std::span(batch.arguments).subspan(firstArgument, event.argumentsEnd - firstArgument));
            firstArgument = event.argumentsEnd;
        }
    }

    void applyMetadata(const Batch &batch, const JsonEvent &event)
    {
        Process &process = m_builder.threads.process(numberOf(batch, event.pid));
        if (batch[event.name] == "process_name" && event.givenName) {
            process.name = batch[*event.givenName];
        } else if (batch[event.name] == "thread_name") {
            const ThreadIndex thread = threadOf(batch, event);
            if (event.givenName)
                m_builder.threads.setName(thread, batch[*event.givenName], Credit::Declared);
        }
    }

    void applySlice(const Batch &batch, const JsonEvent &event)
    {
        const ThreadIndex thread = threadOf(batch, event);
        if (!event.time) {
            ++m_untimed;
            return;
        }
        SliceBuilder &slices = m_builder.slices;
        const SliceBuilder::Channel channel = slices.channelOf(thread);
        if (event.phase == 'B')
            slices.begin(channel, *event.time, batch[event.name]);
        else if (event.phase == 'E')
            slices.end(channel, *event.time);
        else
            slices.whole(channel, *event.time,
                         event.duration ? std::optional(*event.time + *event.duration) : std::nullopt,
                         batch[event.name]);
        if (event.phase == 'b')
            slices.allowOverlaps(thread);
    }

    /// Each number in a counter's `args` is a series of its own.
    void applyOther(const Batch &batch, const JsonEvent &event, std::span<const Argument> arguments)
    {
        threadOf(batch, event);
        if (!event.time)
            return;
        m_builder.noteEvent(*event.time);
        for (const Argument &argument : event.phase == 'C' ? arguments : arguments.first(0)) {
            const std::optional<double> value = TextScanner::whole<double>(batch[argument.value]);
            if (!value)
                continue;
            std::string name(batch[event.name]);
            if (event.id.size > 0)
                name.append(" ").append(batch[event.id]);
            if (batch[argument.key] != "value")
                name.append(" ").append(batch[argument.key]);
            m_builder.slices.count(m_builder.slices.counter(numberOf(batch, event.pid), name), *event.time, *value);
        }
    }

    void numberNamedIds(Trace &trace) const
    {
        if (m_idNames.size() == 0)
            return;
        std::set<TargetId> used;
        for (const Thread &thread : trace.threads)
            used.insert(thread.tid);
        for (const Process &process : trace.processes)
            used.insert(process.pid);
        std::vector<TargetId> numbers;
        for (TargetId number = 1; numbers.size() < m_idNames.size(); ++number) {
            if (!used.contains(number))
                numbers.push_back(number);
        }
        const auto renumber = [&](TargetId &id) -> const std::string * {
            if (id < firstProvisionalId || id >= firstProvisionalId + std::ssize(numbers))
                return nullptr;
            const auto index = std::uint32_t(id - firstProvisionalId);
            id = numbers[index];
            return &m_idNames[index];
        };
        for (Thread &thread : trace.threads) {
            renumber(thread.tid);
            if (thread.pid)
                renumber(*thread.pid);
        }
        for (Process &process : trace.processes) {
            if (const std::string *name = renumber(process.pid); name && process.name.empty())
                process.name = *name;
            if (process.parent)
                renumber(*process.parent);
        }
    }

    std::filesystem::path m_file;
    const Job &m_job;
    Window m_window;
    TraceBuilder m_builder;
    DamageLog m_damage;
    StringPool m_idNames;
    std::int64_t m_events = 0;
    std::int64_t m_untimed = 0;
    bool m_hasEventArray = false;
    bool m_hasSystemEvents = false;
};

bool isChromeJson(const Probe &probe)
{
    const std::string_view head = withoutByteOrderMark(probe.head);
    std::string start;
    for (std::size_t at = 0; at < head.size() && start.size() < 3; ++at) {
        if (!isJsonSpace(head[at]))
            start += head[at];
    }
    // What shows the format may come after other members, beyond the head.
    const auto mayHold = [&](std::string_view key) {
        return head.find(key) != std::string_view::npos || probe.head.size() == Probe::headBytes;
    };
    return start == "[" || start == "[]" || ((start == "[{\"" || start == "[{}") && mayHold("\"ph\""))
        || (start.starts_with("{\"") && mayHold("raceEvents\""));
}

const Registered<Format> chromeJsonFormat({
    .name = "chrome-json",
    .order = Signature::Structure,
    .recognises = isChromeJson,
    .read = [](const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/,
               const Job &job) { return JsonReader(paths.front(), job).read(); },
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::chromejson
