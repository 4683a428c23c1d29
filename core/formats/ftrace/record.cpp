#include "core/formats/ftrace/record.h"

#include "core/formats/ftrace/eventbody.h"
#include "core/formats/ftrace/taskstate.h"

#include <event-parse.h>

namespace corelane::ftrace {
namespace {

/// A field that the event lacks, or that overruns the record, is 0 or empty.
class RecordFields {
public:
    RecordFields(tep_event &layout, const tep_record &record)
        : m_layout(layout), m_bytes(static_cast<const char *>(record.data), std::size_t(std::max(record.size, 0)))
    {
    }

    [[nodiscard]] std::int64_t number(const char *name) const
    {
        tep_format_field *field = find(name);
        unsigned long long value = 0;
        return field && tep_read_number_field(field, m_bytes.data(), &value) == 0 ? std::int64_t(value) : 0;
    }

    [[nodiscard]] std::string_view text(const char *name) const
    {
        const tep_format_field *field = find(name);
        if (!field)
            return {};
        auto offset = std::size_t(field->offset);
        std::size_t size = field->size > 0 ? std::size_t(field->size) : std::string_view::npos;
        if ((field->flags & TEP_FIELD_IS_DYNAMIC) != 0) {
            const auto place = std::size_t(number(name));
            offset = (place & 0xffff) + ((field->flags & TEP_FIELD_IS_RELATIVE) != 0 ? offset + size : 0);
            size = (place >> 16) & 0xffff;
        }
        const std::string_view room = m_bytes.substr(std::min(offset, m_bytes.size()), size);
        return room.substr(0, room.find('\0'));
    }

private:
    [[nodiscard]] tep_format_field *find(const char *name) const
    {
        tep_format_field *field = tep_find_any_field(&m_layout, name);
        const bool fits = field && field->offset >= 0 && field->size >= 0
            && std::size_t(field->offset) + std::size_t(field->size) <= m_bytes.size();
        return fits ? field : nullptr;
    }

    tep_event &m_layout;
    std::string_view m_bytes;
};

void decodeFields(tep_event &layout, const RecordFields &fields, Event &event, std::string &scratch)
{
    const std::string_view name = layout.name;
    if (name == "sched_switch") {
        event.kind = Event::Kind::Switch;
        event.source = {fields.text("prev_comm"), fields.number("prev_pid")};
        event.target = {fields.text("next_comm"), fields.number("next_pid")};
        event.reason = reasonOfNumber(fields.number("prev_state"), false);
    } else if (const std::optional<WakeKind> wake = wakeKindOf(name)) {
        event.kind = Event::Kind::Wake;
        event.wake = *wake;
        event.target = {fields.text("comm"), fields.number("pid")};
    } else if (name == "print") {
        event.kind = Event::Kind::Marker;
        event.text = fields.text("buf");
    } else if (name == "sched_process_fork") {
        event.kind = Event::Kind::Fork;
        event.source.tid = fields.number("parent_pid");
        event.target.tid = fields.number("child_pid");
    } else if (name == "sched_blocked_reason") {
        if (const char *caller = tep_find_function(layout.tep, std::uint64_t(fields.number("caller")))) {
            event.kind = fields.number("io_wait") != 0 ? Event::Kind::BlockedInIo : Event::Kind::BlockedIn;
            event.target.tid = fields.number("pid");
            event.text = caller;
        }
    } else if (name.starts_with("sys_")) {
        scratch.assign(name).append(": NR ").append(std::to_string(fields.number("id")));
        parseEventBody(scratch, event);
    }
}

} // namespace

Event decodeRecord(tep_handle *layouts, tep_record &record, int cpu, std::string &scratch)
{
    const int tid = tep_data_pid(layouts, &record);
    Event event{.time = Time(record.ts), .cpu = cpu, .head = {tep_data_comm_from_pid(layouts, tid), tid}};
    if (tep_event *layout = tep_find_event_by_record(layouts, &record); layout && layout->name) {
        const RecordFields fields(*layout, record);
        event.inInterrupt = (fields.number("common_flags") & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_SOFTIRQ)) != 0;
        decodeFields(*layout, fields, event, scratch);
    }
    return event;
}

} // namespace corelane::ftrace
