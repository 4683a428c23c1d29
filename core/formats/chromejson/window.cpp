#include "core/formats/chromejson/window.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/chromejson/leniency.h"
#include "core/io/decompress.h"
#include "core/io/filestamp.h"

#include <rapidjson/reader.h>

// NOLINTBEGIN(readability-identifier-naming): rapidjson calls streams and handlers by these names.
namespace corelane::chromejson {
namespace {

class WindowStream {
public:
    explicit WindowStream(Window &window) : m_window(window) {}

    [[nodiscard]] char Peek() const
    {
        if (m_window.rest().empty()) {
            if (m_window.offset() - m_tokenStart > limits::recordBytes)
                m_window.refuseLength();
            m_window.load();
        }
        return *m_window.rest().data();
    }

    char Take()
    {
        const char next = Peek();
        m_window.consume(std::size_t(!m_window.rest().empty()));
        return next;
    }

    [[nodiscard]] std::size_t Tell() const { return m_window.offset(); }
    /// The parser holds a whole string or number in memory, so their length is limited.
    void startToken() { m_tokenStart = m_window.offset(); }

private:
    Window &m_window;
    std::uint64_t m_tokenStart = m_window.offset();
};

/// Keeps a string that is the whole value, and drops all else.
struct LoneString : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, LoneString> {
    WindowStream *stream = nullptr;
    std::string text;
    int depth = 0;

    bool Default() const
    {
        if (stream)
            stream->startToken();
        return true;
    }

    bool String(const char *bytes, rapidjson::SizeType length, bool /*copy*/)
    {
        if (depth == 0)
            text.assign(bytes, length);
        return Default();
    }

    bool StartObject() { return ++depth <= deepestNesting && Default(); }
    bool StartArray() { return StartObject(); }
    bool EndObject(rapidjson::SizeType /*members*/) { return --depth >= 0 && Default(); }
    bool EndArray(rapidjson::SizeType elements) { return EndObject(elements); }
};
// NOLINTEND(readability-identifier-naming)

/// Has the parser unescape the string some lines at a time.
class StringContent final : public ByteStream {
public:
    explicit StringContent(Window &window) : m_window(window) { window.skip('"'); }

    [[nodiscard]] std::uint64_t sourcePosition() const override { return m_window.sourcePosition(); }

private:
    std::size_t readSome(std::span<char> buffer) override
    {
        while (m_unread.empty() && !m_isClosed)
            unescapeLines();
        const std::size_t count = m_unread.copy(buffer.data(), buffer.size());
        m_unread.remove_prefix(count);
        return count;
    }

    /// How many loaded bytes reach to the closing quote or, failing that, past the last newline.
    std::size_t measureLines()
    {
        std::size_t length = 0;
        for (std::size_t at = 0; length == 0;) {
            const std::string_view text = m_window.rest();
            for (; at < text.size(); ++at) {
                m_isClosed = text[at] == '"';
                if (m_isClosed)
                    return at;
                if (text[at] != '\\')
                    continue;
                if (at + 1 == text.size())
                    break;
                if (text[++at] == 'n')
                    length = at + 1;
            }
            if (length == 0 && text.size() > limits::recordBytes)
                m_window.refuseLength();
            if (length == 0 && !m_window.load())
                throw DamagedStream("the file ends inside systemTraceEvents");
        }
        return length;
    }

    void unescapeLines()
    {
        const std::size_t length = measureLines();
        m_quoted.assign("\"").append(m_window.rest().substr(0, length)).append("\"");
        rapidjson::StringStream source(m_quoted.c_str());
        if (m_reader.Parse(source, m_lines).IsError())
            throw DamagedStream("systemTraceEvents is no valid JSON string");
        m_window.consume(length + std::size_t(m_isClosed));
        // The closing quote shows that the last line is whole.
        if (m_isClosed)
            m_lines.text += '\n';
        m_unread = m_lines.text;
    }

    Window &m_window;
    rapidjson::Reader m_reader;
    std::string m_quoted;
    LoneString m_lines;
    std::string_view m_unread;
    bool m_isClosed = false;
};

} // namespace

Window::Window(const std::filesystem::path &file, const Job &job)
    : m_file(file), m_job(job), m_stream(openDecompressed(file)), m_fileBytes(stampOf(file).bytes)
{
}

bool Window::load(std::size_t count)
{
    if (m_isAllLoaded)
        return false;
    m_job.checkStop();
    m_job.report("Reading JSON events", sourcePosition(), m_fileBytes);
    if (m_taken && m_taken->size() <= limits::heldBytes)
        m_taken->append(m_bytes, m_takenFrom, m_used - m_takenFrom);
    m_takenFrom = 0;
    // Moving the rest and then resizing spares most of the buffer from being cleared.
    const std::size_t kept = rest().size();
    std::char_traits<char>::move(m_bytes.data(), m_bytes.data() + m_used, kept);
    const std::size_t known = kept + m_heldBack.size();
    m_bytes.resize(known + count);
    m_heldBack.copy(m_bytes.data() + kept, m_heldBack.size());
    m_used = 0;
    std::size_t added = 0;
    try {
        added = m_stream->read({m_bytes.data() + known, count});
    } catch (const DamagedStream &damage) {
        m_damage = damage.what();
    }
    m_bytes.resize(known + added);
    const std::size_t done = kept + mendSurrogates(std::span(m_bytes).subspan(kept), added < count);
    m_heldBack.assign(m_bytes, done);
    m_bytes.resize(done);
    m_isAllLoaded = added == 0;
    return done > kept;
}

char Window::peek()
{
    while ((m_used < m_bytes.size() || load()) && isJsonSpace(m_bytes[m_used]))
        ++m_used;
    return m_bytes[m_used];
}

bool Window::skip(char expected)
{
    const bool isNext = peek() == expected;
    consume(std::size_t(isNext));
    return isNext;
}

std::string Window::takeValue()
{
    WindowStream stream(*this);
    QuotedNumbers quoted(stream);
    LoneString value{.stream = &stream};
    const rapidjson::ParseResult result =
        rapidjson::Reader()
            .Parse<rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag
                   | rapidjson::kParseNanAndInfFlag>(quoted, value);
    if (result.Code() == rapidjson::kParseErrorTermination)
        refuseNesting();
    if (result.IsError())
        throw SyntaxError{result.Offset(), "a value is cut short or is no valid JSON"};
    return value.text;
}

std::string Window::takeJson()
{
    m_taken.emplace();
    m_takenFrom = m_used;
    takeValue();
    std::string json = std::exchange(m_taken, std::nullopt).value().append(m_bytes, m_takenFrom, m_used - m_takenFrom);
    return json.size() > limits::heldBytes ? std::string() : std::move(json);
}

void Window::refuseNesting() const
{
    throw FileError(m_file, offset(), "its JSON is nested more than " + formatCount(deepestNesting, "level") + " deep",
                    "Record with simpler arguments.");
}

void Window::refuseLength() const
{
    throw FileError(m_file, offset(),
                    "an event or string is longer than the limit of " + formatBytes(limits::recordBytes),
                    "Record with smaller arguments.");
}

std::unique_ptr<ByteStream> openString(Window &window)
{
    return std::make_unique<StringContent>(window);
}

} // namespace corelane::chromejson
