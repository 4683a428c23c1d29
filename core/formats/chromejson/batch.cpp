#include "core/formats/chromejson/batch.h"

#include "core/base/text.h"
#include "core/formats/chromejson/mending.h"
#include "core/formats/chromejson/plainjson.h"
#include "core/formats/chromejson/window.h"
#include "core/io/decimal.h"
#include "core/io/textscanner.h"

#include <rapidjson/reader.h>

namespace corelane::chromejson {
namespace {

bool isAsciiText(std::string_view text)
{
    std::uint64_t bits = 0;
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        bits |= word;
    }
    for (const char byte : text)
        bits |= std::uint8_t(byte);
    return (bits & 0x8080808080808080) == 0;
}

// NOLINTBEGIN(readability-identifier-naming): rapidjson calls handlers by these names.
/// Picks what matters out of one element of the array. Numbers come as text, so quoted ones need no rule of their own.
class EventHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventHandler> {
public:
    EventHandler(Batch &batch, std::string_view copied) : m_batch(batch), m_copied(copied) {}

    /// The parser reads on from where `source` is.
    void restart(const rapidjson::StringStream &source)
    {
        m_source = &source;
        m_member = Member::Other;
        m_depth = 0;
    }

    bool StartObject()
    {
        if (m_depth == 0)
            m_event = m_blank;
        else if (m_depth == 1)
            m_inside = m_member;
        m_argumentsStart = m_depth == 1 ? m_source->src_ : m_argumentsStart;
        return enter();
    }

    bool StartArray()
    {
        m_inside = m_depth <= 1 ? Member::Other : m_inside;
        return enter();
    }

    bool EndObject(rapidjson::SizeType members)
    {
        m_member = Member::Other;
        if (--m_depth == 0)
            m_batch.events.push_back(m_event);
        else if (m_depth == 1 && m_inside == Member::Arguments && members > 0)
            m_event.arguments = keep({m_argumentsStart, m_source->src_ - 1});
        return true;
    }

    bool EndArray(rapidjson::SizeType /*elements*/)
    {
        m_member = Member::Other;
        --m_depth;
        return true;
    }

    [[gnu::always_inline]] bool Key(const char *bytes, rapidjson::SizeType length, bool /*copy*/)
    {
        const std::string_view key(bytes, length);
        m_member = m_depth == 1 ? memberOf(key) : Member::Other;
        if (m_depth == 2 && m_inside == Member::ScopedId) {
            m_member = Member::Id;
            m_event.isIdLocal = key == "local";
        }
        return true;
    }

    /// Takes one of the keys that nearly all events have from the eight bytes at `text`, and returns its length with
    /// quotes and colon, or else 0. The processor foresees these branches, where it must wait for a search of the
    /// quote.
    [[gnu::always_inline]] std::size_t usualKey(const char *text)
    {
        const auto is = [&](std::string_view key, Member member) __attribute__((always_inline))
        {
            return std::memcmp(text, key.data(), key.size()) == 0 && (m_member = member, true);
        };
        if (m_depth != 1)
            return 0;
        if (is(R"("pid":)", Member::Pid) || is(R"("tid":)", Member::Tid) || is(R"("cat":)", Member::Category)
            || is(R"("dur":)", Member::Duration))
            return 6;
        if (is(R"("ph":)", Member::Phase) || is(R"("ts":)", Member::Time))
            return 5;
        return is(R"("name":)", Member::Name) || is(R"("args":)", Member::Arguments) ? 7 : 0;
    }

    bool Bool(bool value)
    {
        m_event.flowsIn |= value && m_member == Member::FlowIn;
        m_event.flowsOut |= value && m_member == Member::FlowOut;
        m_event.isWhole |= value && m_member == Member::Whole;
        m_event.isUnended |= value && m_member == Member::Unended;
        return Default();
    }

    [[gnu::always_inline]] bool String(const char *bytes, rapidjson::SizeType length, bool /*copy*/)
    {
        if (m_member != Member::Other)
            setMember({bytes, length});
        return true;
    }

    [[gnu::always_inline]] bool RawNumber(const char *bytes, rapidjson::SizeType length, bool copy)
    {
        String(bytes, length, copy);
        if (m_member == Member::Pid || m_member == Member::Tid)
            m_event.hasOddId |= (m_member == Member::Pid ? m_event.pid : m_event.tid).name.size > 0;
        return true;
    }

    /// Also for null, or the start of an object or array.
    bool Default()
    {
        m_event.hasOddId |= m_member == Member::Pid || m_member == Member::Tid;
        m_event.hasOddDuration |= m_member == Member::Duration;
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

private:
    enum class Member {
        Other,
        Phase,
        Time,
        Duration,
        Pid,
        Tid,
        Name,
        Category,
        Id,
        ScopedId,
        Scope,
        InstantScope,
        BindingPoint,
        BindId,
        FlowIn,
        FlowOut,
        StackFrame,
        SliceId,
        Whole,
        Unended,
        Arguments
    };

    [[gnu::always_inline]] static Member memberOf(std::string_view key)
    {
        if (key.size() == 2 && (std::memcmp(key.data(), "ph", 2) == 0 || std::memcmp(key.data(), "ts", 2) == 0))
            return key[0] == 'p' ? Member::Phase : Member::Time;
        if (key.size() == 3 && (std::memcmp(key.data(), "pid", 3) == 0 || std::memcmp(key.data(), "tid", 3) == 0))
            return key[0] == 'p' ? Member::Pid : Member::Tid;
        if (key.size() == 3 && (std::memcmp(key.data(), "dur", 3) == 0 || std::memcmp(key.data(), "cat", 3) == 0))
            return key[0] == 'd' ? Member::Duration : Member::Category;
        if (key.size() == 4 && (std::memcmp(key.data(), "name", 4) == 0 || std::memcmp(key.data(), "args", 4) == 0))
            return key[0] == 'n' ? Member::Name : Member::Arguments;
        return rarerMemberOf(key);
    }

    static Member rarerMemberOf(std::string_view key)
    {
        static constexpr std::array<std::pair<std::string_view, Member>, 12> rarer{
            {{"id", Member::Id},
             {"id2", Member::ScopedId},
             {"scope", Member::Scope},
             {"s", Member::InstantScope},
             {"bp", Member::BindingPoint},
             {"bind_id", Member::BindId},
             {"flow_in", Member::FlowIn},
             {"flow_out", Member::FlowOut},
             {"sf", Member::StackFrame},
             {"corelane_slice", Member::SliceId},
             {"corelane_whole", Member::Whole},
             {"corelane_unended", Member::Unended}}};
        const auto *found = std::ranges::find_if(rarer, [&](const auto &entry) { return entry.first == key; });
        return found == rarer.end() ? Member::Other : found->second;
    }

    bool enter()
    {
        Default();
        m_member = Member::Other;
        return ++m_depth <= deepestNesting;
    }

    [[gnu::always_inline]] Text keep(std::string_view text)
    {
        // Most events lie in the copy of the stretch that the batch starts with.
        const std::uintptr_t offset = std::uintptr_t(text.data()) - std::uintptr_t(m_copied.data());
        if (offset <= m_copied.size() && text.size() <= m_copied.size() - offset)
            return {std::uint32_t(offset), std::uint32_t(text.size())};
        return append(text);
    }

    Text append(std::string_view text)
    {
        std::string &strings = m_batch.strings;
        const std::size_t end = strings.size();
        if (isAsciiText(text))
            strings.append(text);
        else
            strings.append(validUtf8(text));
        return {std::uint32_t(end), std::uint32_t(strings.size() - end)};
    }

    [[gnu::always_inline]] Id idOf(std::string_view text)
    {
        TextScanner scanner(text);
        std::int64_t usual = 0;
        return scanner.digits(usual) && scanner.rest().empty() ? Id{usual} : rarerIdOf(text);
    }

    Id rarerIdOf(std::string_view text)
    {
        if (const auto number = TextScanner::whole<std::int64_t>(text))
            return {*number};
        if (const auto number = TextScanner::whole<std::uint64_t>(text))
            return {std::int64_t(*number)};
        if (const auto number = text.ends_with(".0") ? scaledDecimal(text, 0) : std::nullopt)
            return {*number};
        return {.name = keep(text)};
    }

    [[gnu::always_inline]] void setMember(std::string_view text)
    {
        switch (m_member) {
        case Member::Phase:
            m_event.phase = text.size() == 1 ? text[0] : '?';
            break;
        case Member::Time:
            readNanoseconds(text, m_event.time);
            break;
        case Member::Duration:
            readNanoseconds(text, m_event.duration);
            m_event.hasOddDuration = !m_event.duration;
            break;
        case Member::Pid:
            m_event.pid = idOf(text);
            break;
        case Member::Tid:
            m_event.tid = idOf(text);
            break;
        case Member::Name:
            m_event.name = keep(text);
            break;
        case Member::Category:
            m_event.category = keep(text);
            break;
        case Member::Id:
            m_event.id = keep(text);
            break;
        case Member::Scope:
            m_event.scope = keep(text);
            break;
        case Member::InstantScope:
            m_event.instantScope = text.empty() ? 't' : text[0];
            break;
        case Member::BindingPoint:
            m_event.bindsToEnclosing = text == "e";
            break;
        case Member::BindId:
            m_event.bindId = keep(text);
            break;
        case Member::StackFrame:
            m_event.stackFrame = keep(text);
            break;
        case Member::SliceId:
            m_event.sliceId = keep(text);
            break;
        default:
            break;
        }
    }

    Batch &m_batch;
    std::string_view m_copied;
    const rapidjson::StringStream *m_source = nullptr;
    const char *m_argumentsStart = nullptr;
    JsonEvent m_event;
    /// Copying it is several times as fast as what GCC makes of assigning `{}`.
    JsonEvent m_blank;
    Member m_member = Member::Other;
    /// The member of the event that the parser is inside of.
    Member m_inside = Member::Other;
    int m_depth = 0;
};

std::size_t afterSpace(std::string_view text, std::size_t at)
{
    while (at < text.size() && isJsonSpace(text[at]))
        ++at;
    return at;
}

class ElementParser {
public:
    ElementParser(std::string_view text, std::string_view copied, bool isAll, Batch &batch)
        : m_text(text), m_isAll(isAll), m_batch(batch), m_handler(batch, copied)
    {
    }

    /// Moves `batch.end` past one element and its comma, unless it has to stop.
    Batch::Stop parseNext()
    {
        const std::size_t start = m_batch.end;
        const std::size_t eventsBefore = m_batch.events.size();
        rapidjson::StringStream source(m_text.data() + start);
        m_handler.restart(source);
        const rapidjson::ParseErrorCode error =
            PlainJsonReader(source, m_text.data() + m_text.size(), m_handler).readObject()
            ? rapidjson::kParseErrorNone
            : parse(source = rapidjson::StringStream(m_text.data() + start));
        if (error == rapidjson::kParseErrorTermination)
            return Batch::Stop::TooDeep;
        // An error this near the end may only be a cut in a word, number or escape.
        constexpr std::size_t longestCutToken = 16;
        if (error != rapidjson::kParseErrorNone && !m_isAll
            && start + m_reader.GetErrorOffset() + longestCutToken > m_text.size())
            return Batch::Stop::Incomplete;
        std::size_t next = afterSpace(m_text, start + source.Tell());
        std::optional<Fault> fault;
        if (error != rapidjson::kParseErrorNone || !endsElement(next)) {
            // Only what follows the element is wrong if it did parse, and its event stands.
            const Mending mending = error == rapidjson::kParseErrorNone ? Mending() : mendElement(m_text.substr(start));
            if (mending.isCut && !m_isAll)
                return Batch::Stop::Incomplete;
            if (rapidjson::StringStream mended(mending.json.c_str()); !mending.json.empty())
                parse(mended);
            const bool isRead = m_batch.events.size() > eventsBefore;
            next = !mending.json.empty() ? afterSpace(m_text, start + mending.length) : (isRead ? next : start + 1);
            if (!isRead || !endsElement(next))
                next = findNextEvent(m_text, next);
            // JSON allows a number too large for a double, and only the parser does not.
            if (error != rapidjson::kParseErrorNumberTooBig || !isRead)
                fault = {start, isRead};
        }
        if (next >= m_text.size() && !m_isAll) {
            m_batch.events.resize(eventsBefore);
            return Batch::Stop::Incomplete;
        }
        if (next == std::string_view::npos)
            return Batch::Stop::Invalid;
        if (fault)
            m_batch.faults.push_back(*fault);
        m_batch.end = m_text.substr(next).starts_with(',') ? afterSpace(m_text, next + 1) : next;
        return Batch::Stop::Between;
    }

private:
    rapidjson::ParseErrorCode parse(rapidjson::StringStream &source)
    {
        m_handler.restart(source);
        return m_reader
            .Parse<rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag>(source, m_handler)
            .Code();
    }

    [[nodiscard]] bool endsElement(std::size_t at) const
    {
        return at == m_text.size() || m_text[at] == ',' || m_text[at] == ']';
    }

    std::string_view m_text;
    bool m_isAll;
    Batch &m_batch;
    rapidjson::Reader m_reader;
    EventHandler m_handler;
};

} // namespace

void Batch::parse(std::string_view text, std::size_t from, std::size_t until, bool isAll)
{
    events.clear();
    faults.clear();
    const std::string_view stretch = text.substr(std::min(from, until), until - std::min(from, until));
    const std::string_view copied = isAsciiText(stretch) ? stretch : "";
    strings = copied;
    begin = from;
    end = afterSpace(text, from);
    ElementParser parser(text, copied, isAll, *this);
    for (stop = Stop::Between; stop == Stop::Between && end < until;) {
        if (text[end] == ']') {
            ++end;
            stop = Stop::Closed;
        } else {
            stop = parser.parseNext();
        }
    }
}

} // namespace corelane::chromejson
