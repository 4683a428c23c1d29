#include "core/formats/ftrace/text.h"

#include "core/base/text.h"
#include "core/formats/ftrace/line.h"
#include "core/io/filestamp.h"
#include "core/io/lines.h"

#include <condition_variable>
#include <mutex>

namespace corelane::ftrace {
namespace {

bool hasContent(std::string_view line)
{
    return !line.starts_with('#')
        && line.find_first_not_of(std::string_view(" \t\r\0\x1a", 5)) != std::string_view::npos;
}

/// Workers read pieces in turn, parse them side by side, and apply them in the order of the file.
class TextReader {
public:
    TextReader(ByteStream &text, const std::filesystem::path &file, TraceBuilder &builder)
        : m_stream(text), m_fileBytes(stampOf(file).bytes), m_pieces(text, file), m_builder(builder)
    {
    }

    TextOutcome read(const Job &job)
    {
        parallelFor(job, job.workerCount(), [this](const Task &task) { work(task.job); });
        warn();
        return {m_events, m_pieces.damage().empty()};
    }

private:
    void work(const Job &job)
    {
        std::vector<char> buffer;
        std::vector<Event> events;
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
            for (events.clear(); !piece.empty();) {
                if (const std::string_view text = takeLine(piece); !parseLine(text, events.emplace_back())) {
                    events.pop_back();
                    hasOtherText = hasOtherText || hasContent(text);
                }
            }

            std::unique_lock applying(m_applyMutex);
            m_turnChanged.wait(applying, job.stop, [&] { return m_piecesApplied == turn; });
            job.checkStop();
            apply(events);
            m_hasOtherText = m_hasOtherText || hasOtherText;
            ++m_piecesApplied;
            m_turnChanged.notify_all();
        }
    }

    void apply(const std::vector<Event> &events)
    {
        for (const Event &event : events) {
            applyEvent(m_builder, event);
            m_malformed += std::int64_t(event.kind == Event::Kind::Malformed);
        }
        m_events += std::ssize(events);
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
    std::uint64_t m_fileBytes;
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
        if (Event event; text.starts_with("# tracer:") || (parseLine(text, event) && event.kind != Event::Kind::Gap))
            return true;
    }
    return false;
}

TextOutcome readText(ByteStream &text, const std::filesystem::path &file, TraceBuilder &builder, const Job &job)
{
    return TextReader(text, file, builder).read(job);
}

} // namespace corelane::ftrace
