#include "core/formats/ftrace/systrace.h"

#include "core/formats/ftrace/line.h"
#include "core/io/lines.h"

#include <QByteArray>

// The text is in <script class="trace-data"> elements, of which some hold JSON or a process list instead. Older pages
// have it in a JavaScript string:
//
//     var linuxPerfData = "...
//
// in which each line ends with an escaped newline and a backslash.
namespace corelane::ftrace {
namespace {

class SystraceStream final : public ByteStream {
public:
    SystraceStream(std::unique_ptr<ByteStream> page, const std::filesystem::path &file)
        : m_page(std::move(page)), m_pieces(*m_page, file)
    {
    }

    [[nodiscard]] std::uint64_t sourcePosition() const override { return m_page->sourcePosition(); }

private:
    enum class Place { Outside, ElementStart, TextElement, OtherElement, String };

    std::size_t readSome(std::span<char> buffer) override
    {
        while (m_unread.empty() && !m_hasEnded)
            extractPiece();
        if (m_unread.empty() && !m_pieces.damage().empty())
            throw DamagedStream(m_pieces.damage());
        if (m_unread.empty() && m_place != Place::Outside && m_place != Place::OtherElement)
            throw DamagedStream("the page ends inside its trace data");
        const std::size_t count = m_unread.copy(buffer.data(), buffer.size());
        m_unread.remove_prefix(count);
        return count;
    }

    void extractPiece()
    {
        m_text.clear();
        std::string_view piece = m_pieces.next(m_buffer);
        m_hasEnded = piece.empty();
        if (m_hasEnded)
            piece = m_pieces.rest();
        while (!piece.empty()) {
            for (std::string_view line = takeLine(piece); !line.empty();) {
                if (m_place == Place::Outside)
                    line = findStart(line);
                else
                    line = m_place == Place::String ? extractFromString(line) : extractFromElement(line);
            }
        }
        m_unread = m_text;
    }

    // These three return the part of the line that they leave.
    std::string_view findStart(std::string_view line)
    {
        constexpr std::string_view variable = "linuxPerfData = \"";
        if (const std::size_t at = line.find(R"(class="trace-data")"); at != std::string_view::npos) {
            const std::size_t close = line.find('>', at);
            if (close == std::string_view::npos)
                return {};
            if (line.substr(0, at).rfind("<script") != std::string_view::npos)
                m_place = Place::ElementStart;
            return line.substr(close + 1);
        }
        const std::size_t at = line.find(variable);
        if (at == std::string_view::npos)
            return {};
        m_place = Place::String;
        return line.substr(at + variable.size());
    }

    std::string_view extractFromElement(std::string_view line)
    {
        const std::string_view content = line.substr(0, line.find("</script>"));
        const bool isLast = content.size() < line.size();
        if (const std::size_t first = content.find_first_not_of(" \t");
            m_place == Place::ElementStart && first != std::string_view::npos)
            m_place = content[first] == '{' || content[first] == '[' ? Place::OtherElement : Place::TextElement;
        if (m_place == Place::TextElement && (isLast || !m_hasEnded))
            m_text.append(content).append("\n");
        if (isLast)
            m_place = Place::Outside;
        return line.substr(content.size());
    }

    std::string_view extractFromString(std::string_view line)
    {
        if (line.ends_with("\\n\\")) {
            appendUnlessFiller(line.substr(0, line.size() - 3));
        } else if (const std::size_t quote = line.rfind('"');
                   quote != std::string_view::npos && !line.ends_with('\\')) {
            line = line.substr(0, quote);
            appendUnlessFiller(line.substr(0, line.size() - (line.ends_with("\\n") ? 2 : 0)));
            m_place = Place::Outside;
        }
        return {};
    }

    /// The string ends with a made-up event at time 0.
    void appendUnlessFiller(std::string_view text)
    {
        KernelEvent event;
        if (!parseLine(text, event) || event.kind == KernelEvent::Kind::Gap || event.time != 0)
            m_text.append(text).append("\n");
    }

    std::unique_ptr<ByteStream> m_page;
    PieceReader m_pieces;
    std::vector<char> m_buffer;
    std::string m_text;
    std::string_view m_unread;
    Place m_place = Place::Outside;
    bool m_hasEnded = false;
};

} // namespace

bool isHtmlPage(std::string_view head)
{
    head = withoutByteOrderMark(head).substr(0, 1024);
    const QByteArray start = QByteArray(head.data(), qsizetype(head.size())).trimmed().toLower();
    return std::ranges::any_of(std::array{"<!doctype html", "<html", "<head", "<script", "<!--"},
                               [&](const char *tag) { return start.startsWith(tag); });
}

std::unique_ptr<ByteStream> systraceText(std::unique_ptr<ByteStream> page, const std::filesystem::path &file)
{
    return std::make_unique<SystraceStream>(std::move(page), file);
}

} // namespace corelane::ftrace
