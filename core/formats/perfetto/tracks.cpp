#include "core/formats/perfetto/tracks.h"

namespace corelane::perfetto {
namespace {

/// Any number of tracks may each take a copy of their parent's or their process's name.
constexpr std::size_t longestBorrowedName = 256;

} // namespace

void Tracks::bindThread(Track &track, const ListedTask &thread)
{
    ThreadTable &threads = m_builder.threads;
    if (track.tid != thread.tid) {
        const bool isFirst = m_describedTids.emplace(thread.tid, true).second;
        track.thread = isFirst ? threads.thread(thread.tid) : threads.startAnother(thread.tid);
        track.tid = thread.tid;
    }
    if (thread.pid > 0)
        threads.setPid(track.thread, thread.pid, Credit::Declared);
    if (!thread.name.empty())
        threads.setName(track.thread, thread.name, Credit::Declared);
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
        Process &process = m_builder.threads.process(descriptor.process->pid);
        if (!descriptor.process->name.empty())
            process.name = descriptor.process->name;
        if (descriptor.name.empty())
            track.name = process.name.substr(0, longestBorrowedName);
    }
    if (descriptor.thread && descriptor.thread->tid > 0) {
        bindThread(track, *descriptor.thread);
        sequence.threadTrack = descriptor.uuid;
    }
}

SliceBuilder::Channel Tracks::channelOf(std::uint64_t uuid)
{
    Track &track = m_tracks[uuid];
    if (!track.channel)
        track.channel = m_builder.slices.addChannel();
    return *track.channel;
}

void Tracks::count(std::uint64_t uuid, Time time, double value, Sequence &sequence)
{
    Track &track = m_tracks[uuid];
    if (!track.counter)
        track.counter = m_builder.slices.counter(std::int64_t(uuid), "\ntrack");
    if (track.isIncremental)
        value = sequence.state.counterSums[uuid] += value;
    m_builder.slices.count(*track.counter, time, value * track.multiplier);
}

void Tracks::add(const TrackEvent &event, Time time, Sequence &sequence)
{
    const bool isLegacy = event.type == TrackEvent::Untyped;
    std::uint64_t uuid = event.track.value_or(sequence.state.defaults.track);
    if (isLegacy && uuid == 0)
        uuid = sequence.threadTrack;
    const auto name = [&]() -> std::string_view {
        if (event.name)
            return *event.name;
        const auto interned = sequence.state.names.find(event.nameId);
        return interned != sequence.state.names.end() ? interned->second : std::string_view();
    };

    m_builder.noteEvent(time);
    if (event.type == TrackEvent::Begin || (isLegacy && event.phase == 'B')) {
        m_builder.slices.begin(channelOf(uuid), time, name());
    } else if (event.type == TrackEvent::End || (isLegacy && event.phase == 'E')) {
        m_builder.slices.end(channelOf(uuid), time);
    } else if (isLegacy && event.phase == 'X') {
        const bool ends = event.microseconds >= 0 && event.microseconds <= (limits::time - time) / 1000;
        const auto end = ends ? std::optional(time + event.microseconds * 1000) : std::nullopt;
        m_builder.slices.whole(channelOf(uuid), time, end, name());
    } else if (event.type == TrackEvent::Counter) {
        count(uuid, time, event.value, sequence);
    }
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
        if (track.counter)
            m_builder.slices.describe(*track.counter, parent.thread, name, track.unit);
        if (track.channel)
            m_builder.slices.describe(*track.channel, track.thread, track.thread == noThread ? name : "");
    }
}

} // namespace corelane::perfetto
