#pragma once

#include "core/base/idmap.h"
#include "core/formats/perfetto/packet.h"
#include "core/import/tracebuilder.h"

namespace corelane::perfetto {

/// What a sequence's packets leave for its later ones, until it is cleared.
struct IncrementalState {
    Defaults defaults;
    IdMap<std::string> names;
    /// The running values of incremental counters, by track.
    IdMap<double> counterSums;
};

struct Sequence {
    /// It was cleared, and nothing was dropped since.
    bool isIntact = false;
    IncrementalState state;
    /// The track of the thread that it last described.
    std::uint64_t threadTrack = 0;
};

/// Turns track events into slices and counters. A descriptor may repeat, or come after its events.
class Tracks {
public:
    explicit Tracks(TraceBuilder &builder) : m_builder(builder) {}

    void describe(const TrackDescriptor &descriptor, Sequence &sequence);
    void add(const TrackEvent &event, Time time, Sequence &sequence);
    /// Gives each track its thread or name, now that all are known.
    void finish();

private:
    struct Track {
        std::string name;
        std::uint64_t parent = 0;
        TargetId tid = 0;
        ThreadIndex thread = noThread;
        std::string unit;
        double multiplier = 1;
        bool isIncremental = false;
        std::optional<SliceBuilder::Channel> channel;
        std::optional<SliceBuilder::Counter> counter;
    };

    void bindThread(Track &track, const ListedTask &thread);
    SliceBuilder::Channel channelOf(std::uint64_t uuid);
    void count(std::uint64_t uuid, Time time, double value, Sequence &sequence);

    TraceBuilder &m_builder;
    IdMap<Track> m_tracks;
    IdMap<bool> m_describedTids;
};

} // namespace corelane::perfetto
