#include "core/formats/perfetto/tracks.h"

#include "core/formats/perfetto/annotations.h"
#include "core/import/traceevent.h"
#include "core/io/textscanner.h"

#include <protozero/exception.hpp>

#include <bit>
#include <cmath>

namespace corelane::perfetto {
namespace {

/// Any number of tracks may each take a copy of their parent's or their process's name.
constexpr std::size_t longestBorrowedName = 256;

constexpr Damage badAnnotations{
    "the arguments of a track event do not parse, and were left out", {}, "malformed_arguments"};

} // namespace

void Tracks::bindThread(Track &track, const ListedTask &thread)
{
    ThreadTable &threads = m_importer.threads;
    if (track.tid != thread.tid) {
        const bool isFirst = m_describedTids.emplace(thread.tid, true).second;
        track.thread = isFirst ? threads.threadAt(thread.tid) : threads.startAnother(thread.tid);
        track.tid = thread.tid;
    }
    if (thread.pid > 0) {
        track.pid = thread.pid;
        threads.setPid(track.thread, thread.pid, InfoSource::Declared);
    }
    threads.setName(track.thread, thread.name, InfoSource::Declared);
}

void Tracks::describe(const TrackDescriptor &descriptor, Sequence &sequence)
{
    Track &track = m_tracks[descriptor.uuid];
    track.parent = descriptor.parent != 0 ? descriptor.parent : track.parent;
    track.unit = descriptor.counter.unit;
    track.multiplier = descriptor.counter.multiplier;
    track.isIncremental = descriptor.counter.isIncremental;
    if (!descriptor.name.empty())
        track.name = descriptor.name;
    if (descriptor.process && descriptor.process->pid > 0) {
        track.pid = descriptor.process->pid;
        Process &process = m_importer.threads.process(descriptor.process->pid);
        // Chrome describes a process by its role and by its command line, in turns.
        const std::string_view name = descriptor.process->name;
        const bool isCommandLine = name.starts_with('/') && name.find(" --") != std::string_view::npos;
        if (isCommandLine)
            process.commandLine = name;
        if (!name.empty() && (!isCommandLine || process.name.empty()))
            process.name = isCommandLine ? name.substr(0, name.find(" --")) : name;
        if (descriptor.name.empty())
            track.name = process.name.substr(0, longestBorrowedName);
    }
    if (descriptor.thread && descriptor.thread->tid > 0) {
        bindThread(track, *descriptor.thread);
        sequence.threadTrack = descriptor.uuid;
    }
}

SliceChannel Tracks::channelOf(std::uint64_t uuid)
{
    Track &track = m_tracks[uuid];
    if (!track.channel)
        track.channel = m_importer.slices.addChannel();
    return *track.channel;
}

void Tracks::count(std::uint64_t uuid, Time time, double value, Sequence &sequence)
{
    Track &track = m_tracks[uuid];
    if (!track.counter)
        track.counter = m_importer.slices.addCounter();
    if (track.isIncremental)
        value = sequence.state.counterSums[uuid] += value;
    m_importer.slices.count(*track.counter, time, value * track.multiplier);
}

void Tracks::addLegacyCounter(const SliceLabel &label, Time time, TargetId pid)
{
    for (const auto &[key, value] : flattenArguments(label.arguments)) {
        const std::string name = key == "value" ? std::string(label.name) : fmt::format("{} {}", label.name, key);
        m_importer.slices.count(m_importer.slices.counterOf({.name = name, .process = pid}), time,
                                TextScanner::whole<double>(textOf(value)).value_or(NAN));
    }
}

SliceLabel Tracks::labelOf(const TrackEvent &event, const IncrementalState &state)
{
    m_categories.clear();
    const auto addCategory = [&](std::string_view category) {
        if (m_categories.size() < longestBorrowedName)
            m_categories.append(m_categories.empty() ? "" : ",").append(category);
    };
    for (const std::uint64_t id : event.categoryIds)
        addCategory(state.text(Interned::Category, id));
    std::ranges::for_each(event.categories, addCategory);
    try {
        m_arguments.clear();
        writeArguments(event.bytes, state, m_schema, m_arguments);
    } catch (const protozero::exception &) {
        m_arguments.clear();
        m_importer.diagnostics.note(badAnnotations);
    }
    return {event.name.value_or(state.text(Interned::EventName, event.nameId)), m_categories, m_arguments.members()};
}

SliceTag Tracks::addFlowPoints(const TrackEvent &event, Time time, char phase, SliceChannel channel)
{
    using Role = FlowPoint::Role;
    const LegacyEvent &legacy = event.legacy;
    if (event.flows.empty() && event.endedFlows.empty() && !legacy.flowsIn && !legacy.flowsOut)
        return SliceTag::None;
    const SliceTag tag = startsSlice(phase) ? m_importer.slices.addTag() : SliceTag::None;
    const auto addPoint = [&](std::uint64_t id, Role role) {
        m_importer.slices.flows.add(fmt::to_string(id), {time, role, tag, channel});
    };
    for (const std::uint64_t id : event.flows)
        addPoint(id, Role::Step);
    for (const std::uint64_t id : event.endedFlows)
        addPoint(id, Role::End);
    if (legacy.flowsIn || legacy.flowsOut)
        addPoint(legacy.bindId, !legacy.flowsIn ? Role::Start : (legacy.flowsOut ? Role::Step : Role::Branch));
    return tag;
}

void Tracks::add(const TrackEvent &event, Time time, Sequence &sequence)
{
    const Defaults &defaults = sequence.state.defaults;
    const auto countExtras = [&](auto list, const std::vector<std::uint64_t> &values, auto valueOf) {
        const std::vector<std::uint64_t> &uuids =
            (event.extraTracks.*list).empty() ? defaults.extraTracks.*list : event.extraTracks.*list;
        for (std::size_t index = 0; index < std::min(uuids.size(), values.size()); ++index)
            count(uuids[index], time, valueOf(values[index]), sequence);
    };
    countExtras(&ExtraCounterTracks::ofIntegers, event.extraIntegers,
                [](std::uint64_t bits) { return double(std::int64_t(bits)); });
    countExtras(&ExtraCounterTracks::ofDoubles, event.extraDoubleBits,
                [](std::uint64_t bits) { return std::bit_cast<double>(bits); });

    const LegacyEvent &legacy = event.legacy;
    const bool isLegacy = event.type == TrackEvent::Untyped;
    std::uint64_t uuid = event.track.value_or(defaults.track);
    if (isLegacy && uuid == 0)
        uuid = sequence.threadTrack;
    m_importer.noteEvent(time);
    if (event.type == TrackEvent::Counter) {
        count(uuid, time, event.value, sequence);
        return;
    }
    const bool ends = legacy.microseconds >= 0 && legacy.microseconds <= (limits::time - time) / 1000;
    const std::string id = isLegacy ? fmt::format("{} {}", legacy.idScope, legacy.id) : "";
    TraceEvent decoded{.phase = isLegacy
                           ? legacy.phase
                           : (event.type == TrackEvent::Begin ? 'B' : (event.type == TrackEvent::End ? 'E' : 'i')),
                       .time = time,
                       .end = ends ? std::optional(time + legacy.microseconds * 1000) : std::nullopt,
                       .label = labelOf(event, sequence.state),
                       .channel = channelOf(uuid),
                       .pid = m_tracks[uuid].pid,
                       .id = id,
                       .isIdLocal = legacy.isIdLocal,
                       .scope = legacy.instantScope,
                       .bindsToEnclosing = legacy.bindsToEnclosing};
    if (decoded.phase == 'E')
        decoded.label.name = {};
    if (decoded.phase == 'C') {
        addLegacyCounter(decoded.label, time, decoded.pid);
    } else if (decoded.phase == 'P') {
        if (!m_samples.readV8Event(fmt::format("{} {}", decoded.pid, id), time, m_tracks[uuid].thread,
                                   decoded.label.arguments))
            m_importer.diagnostics.count("unread_sample");
    } else if (decoded.phase == 0 || decoded.phase == 'M') {
        m_importer.diagnostics.count(decoded.phase == 'M' ? "unused_metadata" : "event_without_phase");
    } else {
        decoded.label.tag = addFlowPoints(event, time, decoded.phase, decoded.channel);
        addTraceEvent(m_importer.slices, decoded);
    }
}

/// That of its nearest ancestor which has one. The bound ends a cycle.
std::optional<TargetId> Tracks::processOf(const Track &track) const
{
    constexpr int mostAncestors = 16;
    const Track *ancestor = &track;
    for (int step = 0;
         step < mostAncestors && ancestor->pid == 0 && ancestor->parent != 0 && m_tracks.contains(ancestor->parent);
         ++step)
        ancestor = &m_tracks.at(ancestor->parent);
    return ancestor->pid != 0 ? std::optional(ancestor->pid) : std::nullopt;
}

void Tracks::finish()
{
    const Track none;
    for (const auto &[uuid, track] : m_tracks) {
        const auto found = track.parent != 0 ? m_tracks.find(track.parent) : m_tracks.end();
        const Track &parent = found != m_tracks.end() ? found->second : none;
        std::string name = track.name.empty() ? parent.name.substr(0, longestBorrowedName) : track.name;
        if (name.empty())
            name = uuid == 0 ? "global" : "track " + std::to_string(uuid);
        const auto describeAs = [&, process = processOf(track)](auto &heading, ThreadIndex thread) {
            heading.thread = thread;
            heading.process = thread == noThread ? process : std::nullopt;
            heading.name = name;
        };
        if (track.channel)
            describeAs(m_importer.slices.heading(*track.channel), track.thread);
        if (track.counter) {
            describeAs(m_importer.slices.heading(*track.counter), parent.thread);
            m_importer.slices.heading(*track.counter).unit = track.unit;
        }
    }
}

} // namespace corelane::perfetto
