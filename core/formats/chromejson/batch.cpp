#include "core/formats/chromejson/batch.h"

#include "core/base/text.h"
#include "core/formats/chromejson/decimal.h"
#include "core/formats/chromejson/leniency.h"
#include "core/formats/chromejson/window.h"
#include "core/io/textscanner.h"

#include <rapidjson/reader.h>

namespace corelane::chromejson {
namespace {

// NOLINTBEGIN(readability-identifier-naming): rapidjson calls handlers by these names.
/// Picks what matters out of one element of the array. Numbers come as text, so quoted ones need no rule of their own.
class EventHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventHandler> {
public:
    explicit EventHandler(Batch &batch) : m_batch(batch) {}

    void restart()
    {
        m_member = Member::Other;
        m_depth = 0;
    }

    bool StartObject()
    {
        if (m_depth == 0)
            m_event = {};
        else if (m_depth == 1)
            m_inArguments = m_member == Member::Arguments;
        return enter();
    }

    bool StartArray()
    {
        m_inArguments = m_inArguments && m_depth > 1;
        return enter();
    }

    bool EndObject(rapidjson::SizeType /*members*/)
    {
        m_member = Member::Other;
        if (--m_depth == 0) {
            m_event.argumentsEnd = std::uint32_t(m_batch.arguments.size());
            m_batch.events.push_back(m_event);
        }
        return true;
    }

    bool EndArray(rapidjson::SizeType /*elements*/)
    {
        m_member = Member::Other;
        --m_depth;
        return true;
    }

    bool Key(const char *bytes, rapidjson::SizeType length, bool /*copy*/)
    {
        const std::string_view key(bytes, length);
        m_member = Member::Other;
        if (m_depth == 1) {
            m_member = memberOf(key);
        } else if (m_depth == 2 && m_inArguments && usesArguments()) {
            m_member = key == "name" ? Member::GivenName : Member::Argument;
            m_key = keep(key);
        }
        return true;
    }

    bool String(const char *bytes, rapidjson::SizeType length, bool /*copy*/)
    {
        if (m_member != Member::Other)
            setMember({bytes, length});
        return true;
    }

    bool RawNumber(const char *bytes, rapidjson::SizeType length, bool copy)
    {
        String(bytes, length, copy);
        if (m_member == Member::Pid || m_member == Member::Tid)
            m_event.hasOddId |= (m_member == Member::Pid ? m_event.pid : m_event.tid).name.size > 0;
        return true;
    }

    /// Null, a boolean, or the start of an object or array.
    bool Default()
    {
        m_event.hasOddId |= m_member == Member::Pid || m_member == Member::Tid;
        m_event.hasOddDuration |= m_member == Member::Duration;
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

private:
    enum class Member { Other, Phase, Time, Duration, Pid, Tid, Name, Category, Id, Arguments, GivenName, Argument };

    static Member memberOf(std::string_view key)
    {
        switch (key.size()) {
        case 2:
            return key == "ph" ? Member::Phase : key == "ts" ? Member::Time : key == "id" ? Member::Id : Member::Other;
        case 3:
            if (key == "pid" || key == "tid")
                return key[0] == 'p' ? Member::Pid : Member::Tid;
            return key == "dur" ? Member::Duration : key == "cat" ? Member::Category : Member::Other;
        case 4:
            return key == "name" ? Member::Name : key == "args" ? Member::Arguments : Member::Other;
        default:
            return Member::Other;
        }
    }

    bool enter()
    {
        Default();
        m_member = Member::Other;
        return ++m_depth <= deepestNesting;
    }

    /// The phase may come after the arguments.
    [[nodiscard]] bool usesArguments() const
    {
        return m_event.phase == 0 || m_event.phase == 'M' || m_event.phase == 'C';
    }

    Text keep(std::string_view text)
    {
        std::string &strings = m_batch.strings;
        const std::size_t offset = strings.size();
        if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; }))
            strings.append(text);
        else
            strings.append(validUtf8(text));
        return {std::uint32_t(offset), std::uint32_t(strings.size() - offset)};
    }

    Id idOf(std::string_view text)
    {
        if (const auto number = TextScanner::whole<std::int64_t>(text))
            return {*number};
        if (const auto number = TextScanner::whole<std::uint64_t>(text))
            return {std::int64_t(*number)};
        if (const auto number = text.ends_with(".0") ? scaledDecimal(text, 0) : std::nullopt)
            return {*number};
        return {.name = keep(text)};
    }

    void setMember(std::string_view text)
    {
        constexpr int microseconds = 3;
        switch (m_member) {
        case Member::Phase:
            m_event.phase = text.size() == 1 ? text[0] : '?';
            break;
        case Member::Time:
            m_event.time = scaledDecimal(text, microseconds);
            break;
        case Member::Duration:
            m_event.duration = scaledDecimal(text, microseconds);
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
            m_event.overlaps = text == overlapCategory;
            break;
        case Member::Id:
            m_event.id = keep(text);
            break;
        case Member::GivenName:
            m_event.givenName = keep(text);
            [[fallthrough]];
        case Member::Argument:
            m_batch.arguments.push_back({m_key, keep(text)});
            break;
        case Member::Arguments:
        case Member::Other:
            break;
        }
    }

    Batch &m_batch;
    JsonEvent m_event;
    Text m_key;
    Member m_member = Member::Other;
    int m_depth = 0;
    bool m_inArguments = false;
};

std::size_t afterSpace(std::string_view text, std::size_t at)
{
    while (at < text.size() && isJsonSpace(text[at]))
        ++at;
    return at;
}

/// Moves `batch.end` past one element and its comma, unless it has to stop.
Batch::Stop parseElement(std::string_view text, bool isAll, rapidjson::Reader &reader, EventHandler &handler,
                         Batch &batch)
{
    // An error this near the end may only be a cut in a word, number or escape.
    constexpr std::size_t longestCutToken = 16;
    const std::size_t eventsBefore = batch.events.size();
    const std::size_t argumentsBefore = batch.arguments.size();
    constexpr unsigned flags =
        rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
    rapidjson::StringStream source(text.data() + batch.end);
    rapidjson::ParseResult result = reader.Parse<flags>(source, handler);
    if (result.Code() == rapidjson::kParseErrorNumberTooBig) {
        batch.arguments.resize(argumentsBefore);
        handler.restart();
        source = rapidjson::StringStream(text.data() + batch.end);
        QuotedNumbers quoted(source);
        result = reader.Parse<flags>(quoted, handler);
    }
    if (result.Code() == rapidjson::kParseErrorTermination)
        return Batch::Stop::TooDeep;
    if (result.IsError())
        return !isAll && batch.end + result.Offset() + longestCutToken > text.size() ? Batch::Stop::Incomplete
                                                                                     : Batch::Stop::Invalid;
    const std::size_t next = afterSpace(text, batch.end + source.Tell());
    if (next == text.size() && !isAll) {
        batch.events.resize(eventsBefore);
        return Batch::Stop::Incomplete;
    }
    batch.end = next;
    if (next < text.size() && text[next] == ',')
        batch.end = afterSpace(text, next + 1);
    else if (next < text.size() && text[next] != ']')
        return Batch::Stop::Invalid;
    return Batch::Stop::Between;
}

} // namespace

void Batch::parse(std::string_view text, std::size_t from, std::size_t until, bool isAll)
{
    events.clear();
    arguments.clear();
    strings.clear();
    begin = from;
    end = afterSpace(text, from);
    rapidjson::Reader reader;
    EventHandler handler(*this);
    for (stop = Stop::Between; stop == Stop::Between && end < until;) {
        if (text[end] == ']') {
            ++end;
            stop = Stop::Closed;
        } else {
            stop = parseElement(text, isAll, reader, handler, *this);
        }
    }
}

} // namespace corelane::chromejson
