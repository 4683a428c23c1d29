#include "core/import/traceevent.h"

#include <fmt/format.h>

namespace corelane {
namespace {

std::string pairingKey(const TraceEvent &event)
{
    return fmt::format("{}\n{}\n{}", event.label.category, event.id, event.isIdLocal ? fmt::to_string(event.pid) : "");
}

void addAsynchronous(SliceBuilder &slices, const TraceEvent &event)
{
    const std::string_view category = event.label.category;
    const SliceChannel channel = slices.channelOf({.name = std::string(category.empty() ? "Asynchronous" : category),
                                                   .process = event.pid,
                                                   .kind = SliceKind::Asynchronous});
    const std::string group = pairingKey(event);
    SliceLabel label = event.label;
    label.group = group;
    if (event.phase == 'b' || event.phase == 'S')
        slices.begin(channel, event.time, label);
    else if (event.phase == 'e' || event.phase == 'F')
        slices.end(channel, event.time, label);
    else
        slices.instant(channel, event.time, label);
}

void addFlowPoint(SliceBuilder &slices, const TraceEvent &event)
{
    using Role = FlowPoint::Role;
    slices.flows.add(pairingKey(event).append("\n").append(event.label.name),
                     {.time = event.time,
                      .role = event.phase == 's' ? Role::Start : (event.phase == 't' ? Role::Step : Role::End),
                      .channel = event.channel,
                      .isInNextSlice = event.phase == 'f' && !event.bindsToEnclosing});
}

SliceChannel channelOfInstant(SliceBuilder &slices, const TraceEvent &event)
{
    if (event.scope == 'p')
        return slices.channelOf({.name = "Process events", .process = event.pid});
    return event.scope == 'g' ? slices.channelOf({.name = "Global events"}) : event.channel;
}

} // namespace

bool startsSlice(char phase)
{
    return std::string_view("EeFstfCPM").find(phase) == std::string_view::npos;
}

void addTraceEvent(SliceBuilder &slices, const TraceEvent &event)
{
    switch (event.phase) {
    case 'B':
        return slices.begin(event.channel, event.time, event.label);
    case 'E':
        return slices.end(event.channel, event.time, event.label);
    case 'X':
        return slices.whole(event.channel, event.time, event.end, event.label);
    case 'b':
    case 'e':
    case 'n':
    case 'S':
    case 'F':
    case 'T':
    case 'p':
        return addAsynchronous(slices, event);
    case 's':
    case 't':
    case 'f':
        return addFlowPoint(slices, event);
    default:
        return slices.instant(channelOfInstant(slices, event), event.time, event.label);
    }
}

} // namespace corelane
