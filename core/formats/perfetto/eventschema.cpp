#include "core/formats/perfetto/eventschema.h"

#include "core/formats/perfetto/wire.h"

namespace corelane::perfetto {
namespace {

/// Each nested type and each argument repeats a name, so its length is limited.
std::string identifierIn(std::string_view descriptor, std::uint32_t field)
{
    constexpr std::size_t longest = 256;
    return std::string(bytesIn(descriptor, field).substr(0, longest));
}

} // namespace

EventSchema::EventSchema()
{
    constexpr std::pair<std::uint32_t, const char *> builtIn[]{{24, "cc_scheduler_state"},
                                                               {25, "chrome_user_event"},
                                                               {26, "chrome_keyed_service"},
                                                               {27, "chrome_legacy_ipc"},
                                                               {28, "chrome_histogram_sample"},
                                                               {29, "chrome_latency_info"},
                                                               {32, "chrome_frame_reporter"},
                                                               {35, "chrome_message_pump"},
                                                               {38, "chrome_mojo_event_info"},
                                                               {39, "chrome_application_state_info"},
                                                               {40, "chrome_renderer_scheduler_state"},
                                                               {41, "chrome_window_handle_event_info"},
                                                               {43, "chrome_content_settings_event_info"},
                                                               {49, "chrome_active_processes"},
                                                               {55, "callstack"}};
    auto &event = m_messages[std::string(trackEvent)];
    for (const auto &[number, name] : builtIn)
        event[number] = {name, Type::Message, name};
    event[52] = event[53] = {"correlation_id"};
    m_messages["chrome_histogram_sample"] = {{1, {"name_hash"}}, {2, {"name"}}, {3, {"sample", Type::Int64}}};
    m_messages["chrome_mojo_event_info"] = {{1, {"watcher_notify_interface_tag"}},
                                            {2, {"ipc_hash"}},
                                            {3, {"mojo_interface_tag"}},
                                            {4, {"mojo_interface_method_iid"}}};
    m_messages["callstack"] = {{1, {"frames", Type::Message, "frame", true}}};
    m_messages["frame"] = {{1, {"function_name"}}, {2, {"source_file"}}, {3, {"line_number"}}};
}

void EventSchema::addFiles(std::string_view set)
{
    for (Message in(set); in.next();) {
        if (in.key() != delimited(1))
            continue;
        const std::string package = identifierIn(in.bytes(), 2);
        addScope(in.bytes(), package.empty() ? "" : "." + package, 0);
    }
    m_cameLate |= m_missedExtension;
}

/// A file at depth 0, and else a message. Each lists its messages, enums and extensions under numbers of its own.
void EventSchema::addScope(std::string_view descriptor, const std::string &name, int depth)
{
    constexpr int deepest = 8;
    const std::uint32_t shift = depth == 0 ? 1 : 0;
    for (Message in(descriptor); in.next();) {
        if (in.key() == delimited(2) && depth > 0) {
            addField(in.bytes(), name);
        } else if (in.key() == delimited(3 + shift) && depth < deepest) {
            addScope(in.bytes(), name + "." + identifierIn(in.bytes(), 1), depth + 1);
        } else if (in.key() == delimited(4 + shift)) {
            auto &values = m_enumerations[name + "." + identifierIn(in.bytes(), 1)];
            for (Message value(in.bytes()); value.next();) {
                if (value.key() == delimited(2))
                    values[std::int32_t(numberIn(value.bytes(), 2))] = identifierIn(value.bytes(), 1);
            }
        } else if (in.key() == delimited(6 + shift)) {
            addField(in.bytes(), identifierIn(in.bytes(), 2));
        }
    }
}

void EventSchema::addField(std::string_view descriptor, std::string_view owner)
{
    constexpr std::uint64_t repeated = 3;
    m_messages[std::string(owner)][std::uint32_t(numberIn(descriptor, 3))] = {
        identifierIn(descriptor, 1), Type(numberIn(descriptor, 5)), identifierIn(descriptor, 6),
        numberIn(descriptor, 4) == repeated};
}

const EventSchema::Field *EventSchema::fieldOf(std::string_view message, std::uint32_t number)
{
    if (const auto fields = m_messages.find(message); fields != m_messages.end()) {
        if (const auto field = fields->second.find(number); field != fields->second.end())
            return &field->second;
    }
    m_missedExtension |= message == trackEvent && number >= firstExtension;
    return nullptr;
}

std::string_view EventSchema::nameOfValue(std::string_view enumeration, std::int32_t value) const
{
    const auto values = m_enumerations.find(enumeration);
    return values != m_enumerations.end() && values->second.contains(value) ? values->second.at(value)
                                                                            : std::string_view();
}

} // namespace corelane::perfetto
