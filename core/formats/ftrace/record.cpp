#include "core/formats/ftrace/record.h"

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
        if (!field || tep_read_number_field(field, m_bytes.data(), &value) != 0)
            return 0;
        return (field->flags & TEP_FIELD_IS_SIGNED) != 0 && field->size == 4 ? std::int32_t(value)
                                                                             : std::int64_t(value);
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

    void writeAll(ArgumentWriter &writer) const
    {
        for (const tep_format_field *field = m_layout.format.fields; field; field = field->next) {
            if (!find(field->name))
                continue;
            const std::string_view name = field->name;
            const std::int64_t value = number(field->name);
            const bool isCode = name == "caller" || name == "function" || name.ends_with("ip") || name == "call_site";
            writer.key(name);
            if ((field->flags & TEP_FIELD_IS_STRING) != 0)
                writer.text(text(field->name));
            else if ((field->flags & TEP_FIELD_IS_ARRAY) != 0)
                writeArray(*field, writer);
            else if (const char *symbol = isCode ? tep_find_function(m_layout.tep, std::uint64_t(value)) : nullptr)
                writer.text(symbol);
            else if ((field->flags & TEP_FIELD_IS_POINTER) != 0
                     || (value < 0 && (field->flags & TEP_FIELD_IS_SIGNED) == 0))
                writer.address(std::uint64_t(value));
            else
                writer.number(value);
        }
    }

private:
    void writeArray(const tep_format_field &field, ArgumentWriter &writer) const
    {
        const auto step = int(std::clamp(field.elementsize, 1U, 8U));
        writer.open('[');
        for (int at = 0; at + step <= field.size; at += step)
            writer.number(tep_read_number(m_layout.tep, m_bytes.data() + field.offset + at, step));
        writer.close(']');
    }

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

/// As the kernel would print it.
std::string printedFields(tep_event &layout, tep_record &record)
{
    trace_seq text{};
    trace_seq_init(&text);
    tep_print_event(layout.tep, &text, &record, "%s", TEP_PRINT_INFO);
    std::string printed(text.buffer, text.len);
    trace_seq_destroy(&text);
    return printed;
}

void decodeFields(tep_event &layout, tep_record &record, KernelEvent &event, ArgumentWriter &scratch)
{
    constexpr std::int64_t deadOrParked = 64;
    const RecordFields fields(layout, record);
    event.setName(layout.name);
    event.setFlags(std::uint64_t(fields.number("common_flags")));
    if (event.kind == KernelEvent::Kind::Switch) {
        event.source = {fields.text("prev_comm"), fields.number("prev_pid")};
        event.target = {fields.text("next_comm"), fields.number("next_pid")};
        event.number = fields.number("prev_state");
        // Few files name their kernel's release, but each has its table of state letters.
        if (event.number == deadOrParked && printedFields(layout, record).find("prev_state=P") != std::string::npos)
            event.text = "P";
    } else if (event.kind == KernelEvent::Kind::Wake) {
        event.target = {fields.text("comm"), fields.number("pid")};
    } else if (event.name == "print") {
        event.kind = KernelEvent::Kind::Marker;
        event.text = fields.text("buf");
    } else {
        scratch.clear();
        if (event.name == "bprint" || event.name == "bputs")
            scratch.key("text").text(printedFields(layout, record));
        else
            fields.writeAll(scratch);
        event.text = scratch.members();
    }
}

} // namespace

KernelEvent decodeRecord(tep_handle *layouts, tep_record &record, ArgumentWriter &scratch)
{
    const int tid = tep_data_pid(layouts, &record);
    KernelEvent event{.time = Time(record.ts), .cpu = record.cpu, .head = {tep_data_comm_from_pid(layouts, tid), tid}};
    if (tep_event *layout = tep_find_event_by_record(layouts, &record); layout && layout->name)
        decodeFields(*layout, record, event, scratch);
    else
        event.name = "unknown event";
    return event;
}

} // namespace corelane::ftrace
