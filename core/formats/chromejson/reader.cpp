#include "core/formats/chromejson/eventarray.h"
#include "core/formats/chromejson/events.h"
#include "core/formats/ftrace/text.h"
#include "core/import/format.h"
#include "core/io/lines.h"

namespace corelane::chromejson {
namespace {

/// Reads what surrounds the events.
class JsonReader {
public:
    JsonReader(const std::filesystem::path &file, Importer &importer, const Job &job)
        : m_file(file), m_job(job), m_window(file, job), m_importer(importer), m_events(importer)
    {
    }

    void read()
    {
        try {
            readDocument();
        } catch (const SyntaxError &error) {
            m_importer.diagnostics.warn({"truncated", 1, error.offset},
                                        "the trace is truncated: "
                                            + (m_window.damage().empty() ? error.cause : m_window.damage()),
                                        "The events before that are shown.");
        }
        m_importer.counts = {{"events", m_events.count()}};
        m_importer.countSlices();
        if (const ScheduleBuilder &schedule = m_importer.schedule; m_hasSystemEvents)
            m_importer.counts.insert(
                m_importer.counts.end(),
                {{"switches", schedule.switches()}, {"wakeups", schedule.wakes()}, {"lost", schedule.lostEvents()}});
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
            m_window, [this](const Batch &batch) { m_events.apply(batch); }, m_job);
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
                if (!ftrace::readText(*openString(m_window), m_file, m_importer, m_job).isWhole)
                    return false;
            } else if (key == "stackFrames" || key == "samples") {
                m_events.samples().readMember(key, m_window.takeJson());
            } else if (key == "metadata" || key == "otherData" || key == "baseTimeNanoseconds"
                       || key == "beginningOfTime" || key == "corelane_clocks") {
                readClocks(key, m_window.takeJson());
            } else {
                m_window.takeValue();
            }
            if (!m_window.skip(','))
                break;
        }
        expect(m_window.skip('}'), "the end of the object");
        return true;
    }

    /// Chrome names its clock, and PyTorch and clang give the date at which their times start.
    void readClocks(const std::string &key, const std::string &json)
    {
        constexpr std::size_t longestExamined = std::size_t(16) << 20;
        const auto isTime = [](const std::int64_t *number) {
            return number && *number >= -limits::time && *number <= limits::time;
        };
        const std::vector<SliceArgument> values = flattenArguments(json.size() < longestExamined ? "\"\":" + json : "");
        for (std::size_t index = 0; index < values.size(); ++index) {
            const auto numberAt = [&](std::size_t ahead) {
                return index + ahead < values.size() ? std::get_if<std::int64_t>(&values[index + ahead].value)
                                                     : nullptr;
            };
            if (values[index] == SliceArgument{".clock-domain", "LINUX_CLOCK_MONOTONIC"})
                m_importer.clocks.push_back({SystemClock::Monotonic});
            else if (key == "baseTimeNanoseconds" && isTime(numberAt(0)))
                m_importer.clocks.push_back({SystemClock::Realtime, 0, *numberAt(0)});
            else if (key == "beginningOfTime" && isTime(numberAt(0)) && std::abs(*numberAt(0)) < limits::time / 1000)
                m_importer.clocks.push_back({SystemClock::Realtime, 0, *numberAt(0) * 1000});
            else if (key == "corelane_clocks" && index % 3 == 0 && numberAt(0) && isTime(numberAt(1))
                     && isTime(numberAt(2)))
                m_importer.clocks.push_back({SystemClock(*numberAt(0)), *numberAt(1), *numberAt(2)});
        }
    }

    std::filesystem::path m_file;
    const Job &m_job;
    Window m_window;
    Importer &m_importer;
    EventDecoder m_events;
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
    .read =
        [](const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job) {
            return importFile(
                paths.front(), [&](Importer &importer) { JsonReader(paths.front(), importer, job).read(); }, job);
        },
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::chromejson
