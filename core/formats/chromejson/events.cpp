#include "core/formats/chromejson/events.h"

#include "core/import/argumentwriter.h"
#include "core/io/textscanner.h"

#include <fmt/format.h>

#include <cmath>

namespace corelane::chromejson {
namespace {

constexpr Damage oddId{
    "an event's pid or tid is neither a whole number nor a string, so it may be on the wrong thread", {}, "odd_id"};
constexpr Damage oddDuration{
    "a slice's dur is no usable number of microseconds, so it lasts until the end of the trace", {}, "odd_duration"};
constexpr Damage untimedEvent{"skipped an event without a usable ts", {}, "event_without_time"};
constexpr Damage mendedEvent{
    "an event is malformed JSON, and was read as it was most likely meant", {}, "mended_event"};
constexpr Damage malformedEvent{"an event is malformed JSON, and was skipped", {}, "malformed_event"};

/// The arguments of a metadata event.
class Metadata {
public:
    explicit Metadata(std::string_view members) : m_arguments(flattenArguments(members)) {}

    [[nodiscard]] std::optional<std::string> text(std::string_view key) const
    {
        const auto found = std::ranges::find(m_arguments, key, &SliceArgument::key);
        return found == m_arguments.end() ? std::nullopt : std::optional(textOf(found->value));
    }

    [[nodiscard]] std::optional<std::int64_t> number(std::string_view key) const
    {
        return TextScanner::whole<std::int64_t>(text(key).value_or(""));
    }

private:
    std::vector<SliceArgument> m_arguments;
};

SliceKind kindNamed(const std::optional<std::string> &name)
{
    return name == "asynchronous" ? SliceKind::Asynchronous
                                  : (name == "interrupts" ? SliceKind::Interrupts : SliceKind::Synchronous);
}

} // namespace

TargetId EventDecoder::numberOf(const Batch &batch, const Id &id)
{
    return id.name.size == 0 ? id.number : m_importer.threads.idNamed(batch[id.name]);
}

ThreadIndex EventDecoder::threadOf(const Batch &batch, const JsonEvent &event)
{
    const auto [pid, tid] = idsOf(batch, event);
    const ThreadIndex thread = m_importer.threads.thread(pid, tid);
    m_importer.threads.setName(thread, batch[event.tid.name], InfoSource::Listed);
    return thread;
}

SliceChannel EventDecoder::channelOf(const Batch &batch, const JsonEvent &event)
{
    const auto madeUp = m_madeUpThreads.empty() ? m_madeUpThreads.end() : m_madeUpThreads.find(idsOf(batch, event));
    return madeUp != m_madeUpThreads.end() ? madeUp->second : m_importer.slices.channelOf(threadOf(batch, event));
}

void EventDecoder::apply(const Batch &batch)
{
    Diagnostics &diagnostics = m_importer.diagnostics;
    for (const Fault &fault : batch.faults)
        diagnostics.note(fault.wasMended ? mendedEvent : malformedEvent, batch.fileOffset + fault.offset);
    m_count += std::ssize(batch.events);
    for (const JsonEvent &event : batch.events) {
        // Another core has written the batch.
        constexpr std::ptrdiff_t ahead = 8;
        if (&batch.events.back() - &event > ahead) {
            const JsonEvent &later = (&event)[ahead];
            __builtin_prefetch(&later);
            __builtin_prefetch(&later.id);
            __builtin_prefetch(&later.phase);
            __builtin_prefetch(batch[(&event)[ahead / 2].name].data());
        }
        if (event.hasOddId && event.phase != 'M')
            diagnostics.note(oddId);
        if (event.hasOddDuration && event.phase == 'X')
            diagnostics.note(oddDuration);
        if (event.phase == 'M') {
            applyMetadata(batch, event);
        } else if (event.phase == 0) {
            diagnostics.count("event_without_phase");
        } else if (event.phase == 'C') {
            applyCounter(batch, event);
        } else if (!event.time) {
            threadOf(batch, event);
            diagnostics.note(untimedEvent);
        } else if (!applySample(batch, event)) {
            applySlice(batch, event);
        }
    }
}

void EventDecoder::applyMetadata(const Batch &batch, const JsonEvent &event)
{
    SliceBuilder &slices = m_importer.slices;
    const std::string_view kind = batch[event.name];
    const Metadata metadata(batch[event.arguments]);
    const std::optional<std::string> name = metadata.text("name");
    const Ids ids = idsOf(batch, event);
    if (kind == "thread_name" && metadata.text("corelane.kind") == "thread without process") {
        const ThreadIndex thread = m_importer.threads.threadAt(ids.second);
        m_importer.threads.setName(thread, name.value_or(""), InfoSource::Declared);
        m_madeUpThreads[ids] = slices.channelOf(thread);
        slices.heading(m_madeUpThreads[ids]).newestOwnsTime = metadata.text("corelane.newest_owns_time").has_value();
        return;
    }
    if (kind == "process_name" && metadata.text("corelane.made_up"))
        m_madeUpProcess = ids.first;
    const std::optional<TargetId> pid = m_madeUpProcess == ids.first ? std::nullopt : std::optional(ids.first);
    if (pid)
        m_importer.threads.process(*pid);

    if (kind == "thread_name" && metadata.text("corelane.kind")) {
        m_madeUpThreads[ids] = slices.addChannel({.name = metadata.text("corelane.name").value_or(name.value_or("")),
                                                  .process = pid,
                                                  .core = metadata.number("corelane.core"),
                                                  .kind = kindNamed(metadata.text("corelane.kind"))});
    } else if (kind == "thread_name") {
        m_importer.threads.setName(threadOf(batch, event), name.value_or(""), InfoSource::Declared);
    } else if (kind == "corelane_counter") {
        const std::optional<TargetId> tid = metadata.number("tid");
        m_describedCounters[ids] =
            slices.addCounter({.thread = tid ? m_importer.threads.thread(ids.first, *tid) : noThread,
                               .name = name.value_or(""),
                               .unit = metadata.text("unit").value_or(""),
                               .process = tid ? std::nullopt : pid,
                               .core = metadata.number("core")});
    } else if (kind == "process_name" && name && pid) {
        m_importer.threads.process(*pid).name = *name;
    } else if (pid) {
        m_importer.diagnostics.count("unused_metadata");
    }
    if (kind == "thread_name" && metadata.text("corelane.newest_owns_time"))
        slices.heading(channelOf(batch, event)).newestOwnsTime = true;
}

/// Each number in `args` is a series of its own.
void EventDecoder::applyCounter(const Batch &batch, const JsonEvent &event)
{
    SliceBuilder &slices = m_importer.slices;
    const Ids ids = idsOf(batch, event);
    const auto described = m_describedCounters.find(ids);
    if (described == m_describedCounters.end())
        m_importer.threads.process(ids.first);
    if (!event.time) {
        m_importer.diagnostics.note(untimedEvent);
        return;
    }
    m_importer.noteEvent(*event.time);
    const std::vector<SliceArgument> series = flattenArguments(batch[event.arguments]);
    if (series.empty())
        m_importer.diagnostics.count("counter_without_number");
    for (const auto &[key, value] : series) {
        std::string name(batch[event.name]);
        if (event.id.size > 0)
            name.append(" ").append(batch[event.id]);
        if (key != "value")
            name.append(" ").append(key);
        const auto *real = std::get_if<double>(&value);
        slices.count(described != m_describedCounters.end() ? described->second
                                                            : slices.counterOf({.name = name, .process = ids.first}),
                     *event.time, real ? *real : TextScanner::whole<double>(textOf(value)).value_or(NAN));
    }
}

bool EventDecoder::applySample(const Batch &batch, const JsonEvent &event)
{
    if (event.phase != 'P' && ((event.phase != 'I' && event.phase != 'i') || batch[event.name] != "CpuProfile"))
        return false;
    const ThreadIndex thread = m_importer.slices.heading(channelOf(batch, event)).thread;
    m_importer.noteEvent(*event.time);
    if (event.stackFrame.size > 0) {
        m_samples.addSample(*event.time, thread, batch[event.stackFrame],
                            findArgument(batch[event.arguments], "weight"));
        return true;
    }
    const auto [pid, tid] = idsOf(batch, event);
    const std::string key =
        event.id.size > 0 ? fmt::format("{} {}", pid, batch[event.id]) : fmt::format("{}/{}", pid, tid);
    return m_samples.readV8Event(key, *event.time, thread, batch[event.arguments]);
}

/// Only a slice that a flow names needs one.
SliceTag EventDecoder::tagOf(const Batch &batch, const JsonEvent &event)
{
    using Role = FlowPoint::Role;
    const bool isInFlow = event.bindId.size > 0 && (event.flowsIn || event.flowsOut);
    if ((!isInFlow && event.sliceId.size == 0) || !startsSlice(event.phase))
        return SliceTag::None;
    const SliceTag tag = m_importer.slices.addTag();
    if (event.sliceId.size > 0)
        m_tags[std::string(batch[event.sliceId])] = tag;
    if (isInFlow)
        m_importer.slices.flows.add(
            batch[event.bindId],
            {*event.time, !event.flowsIn ? Role::Start : (event.flowsOut ? Role::Step : Role::Branch), tag});
    return tag;
}

void EventDecoder::applySlice(const Batch &batch, const JsonEvent &event)
{
    const std::string id =
        event.scope.size == 0 ? std::string() : fmt::format("{} {}", batch[event.scope], batch[event.id]);
    TraceEvent decoded{.phase = event.phase,
                       .time = *event.time,
                       .end = event.duration ? std::optional(*event.time + *event.duration) : std::nullopt,
                       .label = {batch[event.name],
                                 batch[event.category],
                                 batch[event.arguments],
                                 {},
                                 tagOf(batch, event),
                                 event.isUnended},
                       .channel = channelOf(batch, event),
                       .pid = numberOf(batch, event.pid),
                       .id = id.empty() ? batch[event.id] : id,
                       .isIdLocal = event.isIdLocal,
                       .scope = event.instantScope,
                       .bindsToEnclosing = event.bindsToEnclosing};
    m_importer.noteEvent(decoded.time);
    if (event.isWhole) {
        decoded.phase = event.phase == 'n' ? 'i' : 'X';
        decoded.label.group =
            m_importer.slices.heading(decoded.channel).kind == SliceKind::Asynchronous ? decoded.id : "";
    }
    const auto tag = event.phase == 's' || event.phase == 'f' ? m_tags.find(batch[event.sliceId]) : m_tags.end();
    if (tag != m_tags.end())
        m_importer.slices.flows.add(
            decoded.id, {0, event.phase == 's' ? FlowPoint::Role::Start : FlowPoint::Role::End, tag->second});
    else if (!event.isWhole || event.phase != 'e')
        addTraceEvent(m_importer.slices, decoded);
}

} // namespace corelane::chromejson
