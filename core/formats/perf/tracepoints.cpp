#include "core/formats/perf/tracepoints.h"

#include "core/formats/perf/events.h"

#include <event-parse.h>

#include <mutex>

namespace corelane::perf {
namespace {

std::string_view readBlob(Cursor &data)
{
    return data.bytes(data.read<std::uint64_t>());
}

TracepointField fieldOf(tep_event *event, const char *name)
{
    const tep_format_field *field = tep_find_any_field(event, name);
    if (!field)
        return {};
    return {std::uint64_t(field->offset), std::uint64_t(field->size), (field->flags & TEP_FIELD_IS_DYNAMIC) != 0};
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
    // Only the fields matter, and the library evaluates a print format without guarding against a damaged one.
    const std::string fields = std::string(format.substr(0, format.find("print fmt:"))) + "print fmt: \"\"\n";
    // The library's parser keeps its state in globals.
    static std::mutex parserMutex;
    const std::scoped_lock lock(parserMutex);
    const std::unique_ptr<tep_handle, decltype(&tep_free)> parser(tep_alloc(), &tep_free);
    tep_event *event = nullptr;
    if (tep_parse_format(parser.get(), &event, fields.data(), fields.size(), "sched") != 0)
        throw Overrun();
    const bool isSwitch = kind->second == TracepointKind::Switch;
    tracepoints[std::uint64_t(event->id)] = {.kind = kind->second,
                                             .flags = fieldOf(event, "common_flags"),
                                             .tid = fieldOf(event, isSwitch ? "next_pid" : "pid"),
                                             .name = fieldOf(event, isSwitch ? "next_comm" : "comm"),
                                             .outgoingTid = fieldOf(event, "prev_pid"),
                                             .outgoingName = fieldOf(event, "prev_comm"),
                                             .outgoingState = fieldOf(event, "prev_state")};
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
