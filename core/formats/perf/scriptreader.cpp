#include "core/formats/ftrace/eventbody.h"
#include "core/formats/ftrace/fieldtext.h"
#include "core/formats/perf/eventnames.h"
#include "core/formats/perf/schedulelog.h"
#include "core/formats/perf/scriptsamples.h"
#include "core/import/format.h"
#include "core/import/unsampledtime.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"

#include <linux/perf_event.h>

#include <bitset>

namespace corelane::perf {
namespace {

constexpr std::string_view recordPrefix = "PERF_RECORD_";
constexpr Damage strangeLine{"a line is no record or frame of perf script, and was skipped", {}, "unknown_line"};
constexpr Damage lostInScript{"perf lost records here, so runs and samples may be missing",
                              "Record with larger buffers (perf record -m) or a lower frequency.", "lost_records"};

bool isOfUserCodeOnly(std::string_view event)
{
    const std::size_t separator = event.find_last_of(":/");
    return separator != std::string_view::npos && event.find('u', separator) != std::string_view::npos
        && event.find('k', separator) == std::string_view::npos;
}

bool isTracepointName(std::string_view event)
{
    return event.find(':') != std::string_view::npos && event.find('/') == std::string_view::npos
        && headingOfEvent(event, false).unit == "events";
}

/// A sample's data address may stand before that of its instruction.
std::optional<ScriptFrame> frameInHead(const ScriptHead &head)
{
    const std::optional<ScriptFrame> frame = parseScriptFrame(head.rest);
    const std::optional<ScriptFrame> second = frame && !frame->function.empty()
        ? parseScriptFrame(head.rest.substr(std::size_t(frame->function.data() - head.rest.data())))
        : std::nullopt;
    return second && !second->function.empty() && second->address > 0xfff ? second : frame;
}

class ScriptReader {
public:
    ScriptReader(const std::filesystem::path &path, Importer &importer) : m_path(path), m_importer(importer) {}

    void read(const Job &job)
    {
        const std::unique_ptr<ByteStream> stream = openDecompressed(m_path);
        const std::uint64_t fileBytes = stampOf(m_path).bytes;
        PieceReader pieces(*stream, m_path);
        std::vector<char> buffer;
        for (std::string_view piece; !(piece = pieces.next(buffer)).empty(); job.checkStop()) {
            job.report("Reading samples", stream->sourcePosition(), fileBytes);
            while (!piece.empty()) {
                m_offset = pieces.offsetOfRest() - piece.size();
                readLine(takeLine(piece));
            }
        }
        // Text that was pasted often lacks its last line end, and a line that ends in its module is whole.
        if (pieces.damage().empty() && pieces.rest().ends_with(')'))
            readLine(pieces.rest());
        else if (!pieces.damage().empty() || pieces.rest().find_first_not_of(" \t\r") != std::string_view::npos)
            m_importer.diagnostics.warn({"truncated", 1, pieces.offsetOfRest()}, "the text is truncated",
                                        "The samples and events before that are shown.");
        m_log.replay(m_importer, job);
        m_importer.profiles = m_samples.finish(job);
        m_importer.counts = {{"samples", m_sampleCount}, {"switches", m_switchRecords}};
    }

    [[nodiscard]] std::size_t coreCount() const { return m_cpus.count(); }

private:
    void readLine(std::string_view line)
    {
        const std::size_t indent = line.find_first_not_of(" \t");
        if (indent == std::string_view::npos || line[indent] == '#')
            return;
        // A frame starts with a tab, unless the text was pasted through something that turned it into spaces.
        if (const std::optional<ScriptHead> head = line.starts_with('\t') ? std::nullopt : parseScriptHead(line))
            return readRecord(*head, line);
        const std::optional<ScriptFrame> frame = parseScriptFrame(line);
        // The fields that perf prints on lines of their own, such as a source line, are indented.
        if ((!frame || !m_samples.addFrame(*frame)) && indent == 0)
            m_importer.diagnostics.note(strangeLine, m_offset);
    }

    void readRecord(const ScriptHead &head, std::string_view line)
    {
        m_samples.end();
        const Origin &origin = head.origin;
        const bool isSample = !head.event.starts_with(recordPrefix);
        if (origin.time == 0 && !isSample)
            return;
        const auto time = Time(origin.time);
        const ThreadIndex thread = m_importer.threads.unlessIdle(origin.tid, time);
        // perf shows a thread whose name it does not know as ":TID".
        if (!head.threadName.starts_with(':'))
            m_importer.threads.setName(thread, head.threadName, InfoSource::Scheduler, time);
        if (origin.pid > 0)
            m_importer.threads.setPid(thread, origin.pid, InfoSource::Declared);
        m_importer.noteEvent(time);
        if (origin.cpu)
            m_cpus.set(*origin.cpu);
        if (!isSample)
            return readTaskRecord(head);
        ++m_sampleCount;
        m_samples.begin(head, thread);
        if (isTracepointName(head.event)) {
            KernelEvent event;
            ftrace::parseEventBody(line.substr(std::size_t(head.event.data() - line.data())), event);
            if (event.kind == KernelEvent::Kind::Other)
                m_fields.convert(event);
            if (event.kind == KernelEvent::Kind::Malformed)
                m_importer.diagnostics.note(strangeLine, m_offset);
            else
                m_log.addEvent(origin, event);
            return;
        }
        m_log.addSeen(origin);
        if (const std::optional<ScriptFrame> frame = frameInHead(head))
            m_samples.addFrame(*frame, true);
    }

    /// What --show-switch-events, --show-task-events and --show-lost-events add.
    void readTaskRecord(const ScriptHead &head)
    {
        const std::string_view kind = head.event.substr(recordPrefix.size());
        // A fork or an exit goes on with "(PID:TID):(PARENT PID:PARENT TID)".
        TextScanner fields(head.rest);
        std::int32_t pid = 0;
        std::int32_t tid = 0;
        const bool hasIds = fields.skip("(") && fields.number(pid) && fields.skip(":") && fields.number(tid);
        if (kind.starts_with("SWITCH")) {
            const int misc = (head.rest.starts_with("OUT") ? PERF_RECORD_MISC_SWITCH_OUT : 0)
                | (head.rest.starts_with("OUT preempt") ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0);
            ++m_switchRecords;
            m_log.addSwitch(
                head.origin,
                {kind == "SWITCH" ? RecordType::Switch : RecordType::SwitchCpuWide, std::uint16_t(misc), Cursor({})});
        } else if (kind == "FORK" && hasIds) {
            m_importer.threads.setPid(m_importer.threads.unlessIdle(tid, Time(head.origin.time)), pid,
                                      InfoSource::Declared);
            m_importer.threads.noteBirth({Time(head.origin.time), tid, head.origin.tid, pid != tid});
            m_log.addFork(head.origin, tid);
        } else if (kind == "EXIT" && hasIds) {
            m_importer.threads.noteExit(tid, Time(head.origin.time));
            m_log.addExit(head.origin, tid);
        } else if (kind == "LOST") {
            m_importer.diagnostics.note(lostInScript, m_offset);
            m_log.addLoss(head.origin);
        } else {
            m_log.addSeen(head.origin);
        }
    }

    const std::filesystem::path &m_path;
    Importer &m_importer;
    ScheduleLog m_log;
    ScriptSamples m_samples;
    ftrace::FieldText m_fields;
    std::bitset<limits::cores> m_cpus;
    std::uint64_t m_offset = 0;
    std::int64_t m_sampleCount = 0;
    std::int64_t m_switchRecords = 0;
};

/// Text with tracepoints alone is left to the ftrace reader, which is faster.
bool isScriptText(const Probe &probe)
{
    bool followsHead = false;
    for (std::string_view text = withoutByteOrderMark(probe.head); !text.empty();) {
        const std::string_view line = takeLine(text);
        const std::optional<ScriptHead> head = parseScriptHead(line);
        if (head && head->event.starts_with(recordPrefix))
            return true;
        const bool isSample = head && !isTracepointName(head->event);
        const std::optional<ScriptFrame> frame =
            isSample ? frameInHead(*head) : (followsHead && !head ? parseScriptFrame(line) : std::nullopt);
        if ((isSample && head->period && !head->event.empty()) || (frame && frame->address > 0xff))
            return true;
        followsHead = head.has_value();
    }
    return false;
}

Trace readScriptText(const std::vector<std::filesystem::path> &paths, const LoadOptions & /*options*/, const Job &job)
{
    std::size_t cores = 0;
    const auto decode = [&](Importer &importer) {
        ScriptReader reader(paths.front(), importer);
        reader.read(job);
        cores = reader.coreCount();
    };
    Trace trace = importFile(paths.front(), decode, job);
    trace.format = "perf";
    trace.coreCount = cores;
    const bool hasLosses = std::ranges::count(trace.diagnostics, lostInScript.code, &Diagnostic::code) > 0;
    for (std::shared_ptr<const Profile> &profile : trace.profiles) {
        if (profile->periodNanoseconds == 0 || !isOfUserCodeOnly(profile->name) || !trace.recorded || hasLosses)
            continue;
        Profile completed = *profile;
        addUnsampledTime(completed, *trace.recorded, 0);
        profile = std::make_shared<const Profile>(std::move(completed));
    }
    return trace;
}

const Registered<Format> perfScriptFormat({
    .name = "perf-script",
    .order = Signature::Structure,
    .recognises = isScriptText,
    .read = readScriptText,
    .sourceFiles = onlyThatFile,
});

} // namespace
} // namespace corelane::perf
