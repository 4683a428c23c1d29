#include "core/formats/ftrace/text.h"

#include "core/base/text.h"
#include "core/formats/ftrace/line.h"
#include "core/formats/ftrace/markers.h"
#include "core/formats/ftrace/pieces.h"

#include <condition_variable>
#include <mutex>

namespace corelane::ftrace {
namespace {

/// `<...>`, `<7952>` or `:7952`, from a tool that did not know the name.
bool isStandIn(std::string_view name)
{
    return name.starts_with(':') || (name.starts_with('<') && name.ends_with('>'));
}

bool hasContent(std::string_view line)
{
    return !line.starts_with('#')
        && line.find_first_not_of(std::string_view(" \t\r\0\x1a", 5)) != std::string_view::npos;
}

/// Workers read pieces in turn, parse them side by side, and apply them in the order of the file.
class TextReader {
public:
    TextReader(ByteStream &text, const std::filesystem::path &file, TraceBuilder &builder)
        : m_stream(text), m_pieces(text, file), m_builder(builder)
    {
        std::error_code unknown;
        m_fileBytes = std::filesystem::file_size(file, unknown);
    }

    std::int64_t read(const Job &job)
    {
        parallelFor(job, job.workerCount(), [this](const Task &task) { work(task.job); });
        warn();
        return m_events;
    }

private:
    void work(const Job &job)
    {
        std::vector<char> buffer;
        std::vector<Line> lines;
        for (;;) {
            std::unique_lock reading(m_readMutex);
            job.checkStop();
            std::string_view piece = m_pieces.next(buffer);
            if (piece.empty())
                return;
            const std::size_t turn = m_piecesRead++;
            job.report("Reading ftrace events", m_stream.sourcePosition(), m_fileBytes);
            reading.unlock();

            bool hasOtherText = false;
            for (lines.clear(); !piece.empty();) {
                if (const std::string_view text = takeLine(piece); !parseLine(text, lines.emplace_back())) {
                    lines.pop_back();
                    hasOtherText = hasOtherText || hasContent(text);
                }
            }

            std::unique_lock applying(m_applyMutex);
            m_turnChanged.wait(applying, job.stop, [&] { return m_piecesApplied == turn; });
            job.checkStop();
            for (const Line &line : lines)
                apply(line);
            m_hasOtherText = m_hasOtherText || hasOtherText;
            ++m_piecesApplied;
            m_turnChanged.notify_all();
        }
    }

    ThreadIndex applyHead(const Line &line)
    {
        ThreadTable &threads = m_builder.threads;
        const ThreadIndex head = threads.unlessIdle(line.head.tid);
        threads.setName(head, line.head.name, isStandIn(line.head.name) ? Credit::Hint : Credit::Listed, line.time);
        if (line.pid > 0)
            threads.setPid(head, line.pid, Credit::Listed);
        m_builder.schedule.noteEvent(line.time, line.cpu);
        ++m_events;
        return head;
    }

    ThreadIndex scheduled(const NamedTask &task, Time time)
    {
        const ThreadIndex thread = m_builder.threads.unlessIdle(task.tid);
        m_builder.threads.setName(thread, task.name, Credit::Scheduler, time);
        return thread;
    }

    void apply(const Line &line)
    {
        ScheduleBuilder &schedule = m_builder.schedule;
        const ThreadIndex head = line.kind == Line::Kind::Gap ? noThread : applyHead(line);
        switch (line.kind) {
        case Line::Kind::Switch: {
            const ThreadIndex outgoing = scheduled(line.source, line.time);
            schedule.contextSwitch(line.time, line.cpu, outgoing, line.reason, scheduled(line.target, line.time));
            break;
        }
        case Line::Kind::Wake:
            schedule.wake(line.time, line.cpu, line.wake, scheduled(line.target, line.time),
                          line.inInterrupt ? noThread : head);
            break;
        case Line::Kind::Fork:
            m_builder.threads.noteFork(line.source.tid, line.target.tid);
            break;
        case Line::Kind::Marker:
            applyMarker(m_builder, line.time, head, line.text);
            break;
        case Line::Kind::SystemCall:
            schedule.systemCall(line.time, head, line.text);
            break;
        case Line::Kind::BlockedIn:
            schedule.blockedIn(line.time, m_builder.threads.find(line.target.tid), line.text);
            break;
        case Line::Kind::BlockedInIo:
            schedule.blockedIn(line.time, m_builder.threads.find(line.target.tid), "I/O in " + std::string(line.text));
            break;
        case Line::Kind::Gap:
            schedule.gap(line.cpu, line.lost);
            break;
        case Line::Kind::Malformed:
            ++m_malformed;
            break;
        case Line::Kind::Other:
            break;
        }
    }

    void warn()
    {
        if (!m_pieces.damage().empty())
            m_builder.warn(m_pieces.offsetOfRest(), "the text is truncated: " + m_pieces.damage(),
                           "The events before that are shown.");
        else if (hasContent(m_pieces.rest()))
            m_builder.warn(m_pieces.offsetOfRest(), "the text is truncated: its last line has no line end",
                           "That line is left out.");
        if (m_malformed > 0)
            m_builder.warn({}, "skipped " + formatCount(m_malformed, "switch or wake line") + " of an unknown form");
        if (m_events == 0 && m_hasOtherText)
            m_builder.warn({}, "no line is an event with a [cpu] and a time in seconds",
                           "Record with latency-format off, and with a trace_clock that counts nanoseconds.");
    }

    ByteStream &m_stream;
    std::uint64_t m_fileBytes = 0;
    std::mutex m_readMutex;
    PieceReader m_pieces;
    std::size_t m_piecesRead = 0;

    std::mutex m_applyMutex;
    std::condition_variable_any m_turnChanged;
    std::size_t m_piecesApplied = 0;
    TraceBuilder &m_builder;
    std::int64_t m_events = 0;
    std::int64_t m_malformed = 0;
    bool m_hasOtherText = false;
};

} // namespace

bool isText(std::string_view head)
{
    for (head = withoutByteOrderMark(head); !head.empty();) {
        const std::string_view text = takeLine(head);
        if (Line line; text.starts_with("# tracer:") || (parseLine(text, line) && line.kind != Line::Kind::Gap))
            return true;
    }
    return false;
}

std::int64_t readText(ByteStream &text, const std::filesystem::path &file, TraceBuilder &builder, const Job &job)
{
    return TextReader(text, file, builder).read(job);
}

} // namespace corelane::ftrace
