#include "core/formats/ftrace/text.h"

#include "core/base/text.h"
#include "core/formats/ftrace/fieldtext.h"
#include "core/formats/ftrace/line.h"
#include "core/io/filestamp.h"
#include "core/io/lines.h"
#include "core/io/textscanner.h"

#include <condition_variable>
#include <mutex>

namespace corelane::ftrace {
namespace {

bool hasContent(std::string_view line)
{
    return !line.starts_with('#')
        && line.find_first_not_of(std::string_view(" \t\r\0\x1a", 5)) != std::string_view::npos;
}

/// For a line that did not parse: it has an event's `[cpu]`, and something after it.
bool isGarbledEvent(std::string_view line)
{
    const std::size_t bracket = line.find("] ");
    return hasContent(line) && bracket != std::string_view::npos && bracket >= 4 && line[bracket - 4] == '['
        && isDigit(line[bracket - 1]) && line.find(": ", bracket) != std::string_view::npos;
}

/// How many events the ring buffers overwrote, if this comment says that they did; 0 if it gives no number.
std::optional<std::int64_t> overwrittenEvents(std::string_view comment)
{
    TextScanner scanner(comment);
    std::int64_t kept = 0;
    std::int64_t written = 0;
    if (scanner.skip("# entries-in-buffer/entries-written: ") && scanner.digits(kept) && scanner.skip("/")
        && scanner.digits(written) && written > kept)
        return written - kept;
    return scanner.skip("##### CPU ") && scanner.digits(kept) && scanner.skip(" buffer started") ? std::optional(0L)
                                                                                                 : std::nullopt;
}

/// Workers read pieces in turn, parse them side by side, and apply them in the order of the file.
class TextReader {
public:
    TextReader(ByteStream &text, const std::filesystem::path &file, Importer &importer)
        : m_stream(text), m_fileBytes(stampOf(file).bytes), m_pieces(text, file), m_importer(importer)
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
        std::vector<KernelEvent> events;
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
            std::int64_t garbled = 0;
            std::optional<std::int64_t> overwritten;
            for (events.clear(); !piece.empty();) {
                if (const std::string_view text = takeLine(piece); !parseLine(text, events.emplace_back())) {
                    events.pop_back();
                    hasOtherText = hasOtherText || hasContent(text);
                    garbled += isGarbledEvent(text) ? 1 : 0;
                    overwritten = std::max(overwritten, overwrittenEvents(text));
                }
            }

            std::unique_lock applying(m_applyMutex);
            m_turnChanged.wait(applying, job.stop, [&] { return m_piecesApplied == turn; });
            job.checkStop();
            apply(events);
            if (overwritten)
                m_importer.schedule.noteOverwritten(*overwritten);
            m_hasOtherText = m_hasOtherText || hasOtherText;
            m_garbled += garbled;
            ++m_piecesApplied;
            m_turnChanged.notify_all();
        }
    }

    void apply(std::vector<KernelEvent> &events)
    {
        for (KernelEvent &event : events) {
            if (event.kind == KernelEvent::Kind::Other)
                m_fields.convert(event);
            m_importer.kernel.apply(event);
        }
        m_events += std::ssize(events);
    }

    void warn()
    {
        Diagnostics &diagnostics = m_importer.diagnostics;
        const Diagnostic truncated{"truncated", 1, m_pieces.offsetOfRest()};
        if (!m_pieces.damage().empty())
            diagnostics.warn(truncated, "the text is truncated: " + m_pieces.damage(),
                             "The events before that are shown.");
        else if (hasContent(m_pieces.rest()))
            diagnostics.warn(truncated, "the text is truncated: its last line has no line end",
                             "That line is left out.");
        if (m_events > 0 && m_garbled > 0)
            diagnostics.warn({"unread_line", m_garbled},
                             "skipped " + formatCount(m_garbled, "line") + " with a garbled task, core or time",
                             "Check how the text was copied.");
        if (m_events == 0 && m_hasOtherText)
            diagnostics.note({"no line is an event with a [cpu] and a time in seconds",
                              "Record with latency-format off, and with a trace_clock that counts nanoseconds.",
                              "no_events"});
    }

    ByteStream &m_stream;
    std::uint64_t m_fileBytes;
    std::mutex m_readMutex;
    PieceReader m_pieces;
    std::size_t m_piecesRead = 0;

    std::mutex m_applyMutex;
    std::condition_variable_any m_turnChanged;
    std::size_t m_piecesApplied = 0;
    Importer &m_importer;
    std::int64_t m_events = 0;
    std::int64_t m_garbled = 0;
    FieldText m_fields;
    bool m_hasOtherText = false;
};

} // namespace

bool isText(std::string_view head)
{
    for (head = withoutByteOrderMark(head); !head.empty();) {
        const std::string_view text = takeLine(head);
        if (KernelEvent event;
            text.starts_with("# tracer:") || (parseLine(text, event) && event.kind != KernelEvent::Kind::Gap))
            return true;
    }
    return false;
}

TextOutcome readText(ByteStream &text, const std::filesystem::path &file, Importer &importer, const Job &job)
{
    return TextReader(text, file, importer).read(job);
}

} // namespace corelane::ftrace
