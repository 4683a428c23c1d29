#include "core/formats/perf/tracepoints.h"

#include "core/formats/perf/events.h"

#include <QRegularExpression>

namespace corelane::perf {
namespace {

std::string_view readBlob(Cursor &data)
{
    return data.bytes(data.read<std::uint64_t>());
}

/// libtraceevent's parser is not used for this, since it crashes on a damaged declaration.
std::vector<TracepointField> fieldsIn(const QString &format)
{
    constexpr std::size_t mostFields = 256;
    static const QRegularExpression declaration(
        R"(\tfield:(__data_loc )?([^;\n]{0,200}?)\b(\w{1,99}+)(\[[^;\]]{0,99}+\])?;\s?offset:(\d{1,9});\s?size:(\d{1,9});(\s?signed:1)?)");
    std::vector<TracepointField> fields;
    for (const QRegularExpressionMatch &match : declaration.globalMatch(format)) {
        const bool isArray = match.hasCaptured(1) || match.hasCaptured(4) || match.captured(6) == "0";
        if (fields.size() < mostFields)
            fields.push_back({match.captured(3).toStdString(), match.captured(5).toULongLong(),
                              match.captured(6).toULongLong(), match.hasCaptured(1),
                              isArray && match.captured(2).contains("char"), isArray, match.hasCaptured(7)});
    }
    return fields;
}

void addTracepoint(std::string_view format, std::map<std::uint64_t, Tracepoint> &tracepoints)
{
    static const QRegularExpression head(R"(^name: (\w{1,99})\nID: (\d{1,9})\n)");
    const QString text = QString::fromLatin1(format.data(), std::ssize(format));
    if (const QRegularExpressionMatch match = head.match(text); match.hasMatch())
        tracepoints.insert_or_assign(match.captured(2).toULongLong(),
                                     Tracepoint(match.captured(1).toStdString(), fieldsIn(text)));
}

void writeField(const TracepointField &field, Cursor raw, ArgumentWriter &writer)
{
    constexpr std::uint64_t wordBytes = 8;
    if (field.isText) {
        writer.key(field.name).text(field.textIn(raw));
    } else if (field.isArray && !field.isIndirect && field.size % wordBytes == 0) {
        writer.key(field.name).open('[');
        raw.seek(field.offset);
        for (Cursor words = raw.take(field.size); words.left() > 0;)
            writer.number(words.read<std::int64_t>());
        writer.close(']');
    } else if (!field.isArray && std::has_single_bit(field.size) && field.size <= wordBytes) {
        const std::int64_t value = field.numberIn(raw);
        if (field.isSigned || value >= 0)
            writer.key(field.name).number(value);
        else if (field.size == wordBytes)
            writer.key(field.name).address(std::uint64_t(value));
        else
            writer.key(field.name).number(value + (std::int64_t(1) << 8 * field.size));
    }
}

} // namespace

Tracepoint::Tracepoint(std::string name, std::vector<TracepointField> fields)
    : m_name(std::move(name)), m_fields(std::move(fields)), m_flags(field("common_flags")),
      m_targetTid(field(m_name == "sched_switch" ? "next_pid" : "pid")),
      m_targetName(field(m_name == "sched_switch" ? "next_comm" : "comm")), m_sourceTid(field("prev_pid")),
      m_sourceName(field("prev_comm")), m_state(field("prev_state"))
{
}

TracepointField Tracepoint::field(std::string_view name) const
{
    const auto found = std::ranges::find(m_fields, name, &TracepointField::name);
    return found != m_fields.end() ? *found : TracepointField();
}

KernelEvent Tracepoint::decode(Cursor raw, ArgumentWriter &scratch) const
{
    KernelEvent event;
    event.setName(m_name);
    event.setFlags(std::uint64_t(m_flags.numberIn(raw)));
    if (event.kind != KernelEvent::Kind::Other)
        event.target = {m_targetName.textIn(raw), m_targetTid.numberIn(raw)};
    if (event.kind == KernelEvent::Kind::Switch) {
        event.source = {m_sourceName.textIn(raw), m_sourceTid.numberIn(raw)};
        event.number = m_state.numberIn(raw);
    } else if (m_name == "print") {
        event.kind = KernelEvent::Kind::Marker;
        event.text = field("buf").textIn(raw);
    } else if (event.kind == KernelEvent::Kind::Other) {
        scratch.clear();
        for (const TracepointField &one : m_fields) {
            if (!one.name.starts_with("common_"))
                writeField(one, raw, scratch);
        }
        event.text = scratch.members();
    }
    return event;
}

std::int64_t TracepointField::numberIn(Cursor raw) const
{
    raw.seek(offset);
    switch (size) {
    case 1:
        return raw.read<std::uint8_t>();
    case 2:
        return raw.read<std::int16_t>();
    case 4:
        return raw.read<std::int32_t>();
    case 8:
        return raw.read<std::int64_t>();
    default:
        throw Overrun();
    }
}

std::string_view TracepointField::textIn(Cursor raw) const
{
    const auto place = isIndirect ? std::uint32_t(numberIn(raw)) : 0;
    raw.seek(isIndirect ? place & 0xffff : offset);
    Cursor text = raw.take(isIndirect ? place >> 16 : (size > 0 ? size : raw.left()));
    return readText(text);
}

std::map<std::uint64_t, Tracepoint> readTracepoints(std::string_view tracingData)
{
    Cursor head(tracingData);
    if (!readText(head).starts_with("\x17\x08\x44tracing"))
        throw Overrun();
    const std::endian order = head.read<std::uint8_t>() != 0 ? std::endian::big : std::endian::little;
    Cursor data(head.rest(), order);
    constexpr std::size_t longAndPageSizeBytes = 5;
    data.skip(longAndPageSizeBytes);
    for (int header = 0; header < 2; ++header) {
        readText(data);
        readBlob(data);
    }
    std::map<std::uint64_t, Tracepoint> tracepoints;
    for (auto ftraceEvents = data.read<std::uint32_t>(); ftraceEvents > 0; --ftraceEvents)
        addTracepoint(readBlob(data), tracepoints);
    for (auto systems = data.read<std::uint32_t>(); systems > 0; --systems) {
        readText(data);
        for (auto events = data.read<std::uint32_t>(); events > 0; --events)
            addTracepoint(readBlob(data), tracepoints);
    }
    return tracepoints;
}

} // namespace corelane::perf
