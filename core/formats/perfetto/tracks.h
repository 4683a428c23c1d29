#pragma once

#include "core/formats/perfetto/eventschema.h"
#include "core/formats/perfetto/sequence.h"
#include "core/import/argumentwriter.h"
#include "core/import/importer.h"
#include "core/import/jsonsamples.h"

namespace corelane::perfetto {

/// Turns track events into slices, flows and counters. A descriptor may repeat, or come after its events.
class Tracks {
public:
    Tracks(Importer &importer, EventSchema &schema) : m_importer(importer), m_schema(schema) {}

    void describe(const TrackDescriptor &descriptor, Sequence &sequence);
    void add(const TrackEvent &event, Time time, Sequence &sequence);
    /// Gives each track its owner and name, now that all are known.
    void finish();

private:
    struct Track {
        std::string name;
        std::uint64_t parent = 0;
        TargetId pid = 0;
        TargetId tid = 0;
        ThreadIndex thread = noThread;
        std::string unit;
        double multiplier = 1;
        bool isIncremental = false;
        std::optional<SliceChannel> channel;
        std::optional<SliceBuilder::Counter> counter;
    };

    void bindThread(Track &track, const ListedTask &thread);
    SliceChannel channelOf(std::uint64_t uuid);
    void count(std::uint64_t uuid, Time time, double value, Sequence &sequence);
    void addLegacyCounter(const SliceLabel &label, Time time, TargetId pid);
    SliceLabel labelOf(const TrackEvent &event, const IncrementalState &state);
    SliceTag addFlowPoints(const TrackEvent &event, Time time, char phase, SliceChannel channel);
    [[nodiscard]] std::optional<TargetId> processOf(const Track &track) const;

    Importer &m_importer;
    EventSchema &m_schema;
    JsonSampleDecoder m_samples{m_importer, JsonSampleDecoder::Start::AtEvent};
    IdMap<Track> m_tracks;
    IdMap<bool> m_describedTids;
    ArgumentWriter m_arguments;
    std::string m_categories;
};

} // namespace corelane::perfetto
