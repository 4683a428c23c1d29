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
std::map<QString, TracepointField> fieldsIn(const QString &format)
{
    static const QRegularExpression declaration(
        R"(\tfield:(__data_loc )?[^;\n]{0,200}?\b(\w{1,99}+)(?:\[[^;\]]{0,99}+\])?;\s?offset:(\d{1,9});\s?size:(\d{1,9});)");
    std::map<QString, TracepointField> fields;
    for (const QRegularExpressionMatch &match : declaration.globalMatch(format))
        fields[match.captured(2)] = {match.captured(3).toULongLong(), match.captured(4).toULongLong(),
                                     match.hasCaptured(1)};
    return fields;
}

void addIfScheduling(std::string_view format, std::map<std::uint64_t, Tracepoint> &tracepoints)
{
    static const std::map<std::string_view, TracepointKind> kinds{
        {"name: sched_switch", TracepointKind::Switch},
        {"name: sched_waking", TracepointKind::Waking},
        {"name: sched_wakeup", TracepointKind::Wakeup},
        {"name: sched_wakeup_new", TracepointKind::WakeupNew}};
    const auto kind = kinds.find(format.substr(0, format.find('\n')));
    if (kind == kinds.end())
        return;
    static const QRegularExpression idLine(R"(\nID: (\d{1,9})\n)");
    const QString text = QString::fromLatin1(format.data(), std::ssize(format));
    const QRegularExpressionMatch id = idLine.match(text);
    if (!id.hasMatch())
        throw Overrun();
    std::map<QString, TracepointField> fields = fieldsIn(text);
    const bool isSwitch = kind->second == TracepointKind::Switch;
    tracepoints[id.captured(1).toULongLong()] = {.kind = kind->second,
                                                 .flags = fields["common_flags"],
                                                 .tid = fields[isSwitch ? "next_pid" : "pid"],
                                                 .name = fields[isSwitch ? "next_comm" : "comm"],
                                                 .outgoingTid = fields["prev_pid"],
                                                 .outgoingName = fields["prev_comm"],
                                                 .outgoingState = fields["prev_state"]};
}

} // namespace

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
    Cursor text = raw.take(isIndirect ? place >> 16 : size);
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
    for (auto ftraceEvents = data.read<std::uint32_t>(); ftraceEvents > 0; --ftraceEvents)
        readBlob(data);

    std::map<std::uint64_t, Tracepoint> tracepoints;
    for (auto systems = data.read<std::uint32_t>(); systems > 0; --systems) {
        readText(data);
        for (auto events = data.read<std::uint32_t>(); events > 0; --events)
            addIfScheduling(readBlob(data), tracepoints);
    }
    return tracepoints;
}

} // namespace corelane::perf
