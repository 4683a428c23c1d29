#pragma once

#include "core/formats/chromejson/batch.h"
#include "core/import/jsonsamples.h"
#include "core/import/traceevent.h"

namespace corelane::chromejson {

/// Gives the events of the array to an importer, in the order of the file.
class EventDecoder {
public:
    explicit EventDecoder(Importer &importer) : m_importer(importer), m_samples(importer) {}

    void apply(const Batch &batch);
    [[nodiscard]] std::int64_t count() const { return m_count; }
    JsonSampleDecoder &samples() { return m_samples; }

private:
    using Ids = std::pair<TargetId, TargetId>;

    TargetId numberOf(const Batch &batch, const Id &id);
    Ids idsOf(const Batch &batch, const JsonEvent &event)
    {
        const TargetId tid = numberOf(batch, event.tid);
        return {numberOf(batch, event.pid), tid};
    }
    ThreadIndex threadOf(const Batch &batch, const JsonEvent &event);
    SliceChannel channelOf(const Batch &batch, const JsonEvent &event);
    void applyMetadata(const Batch &batch, const JsonEvent &event);
    void applyCounter(const Batch &batch, const JsonEvent &event);
    bool applySample(const Batch &batch, const JsonEvent &event);
    void applySlice(const Batch &batch, const JsonEvent &event);
    SliceTag tagOf(const Batch &batch, const JsonEvent &event);

    Importer &m_importer;
    JsonSampleDecoder m_samples;
    std::int64_t m_count = 0;
    /// Corelane's own files write a track of no thread as a made-up thread, for the sake of other viewers.
    std::map<Ids, SliceChannel> m_madeUpThreads;
    std::map<Ids, SliceBuilder::Counter> m_describedCounters;
    std::optional<TargetId> m_madeUpProcess;
    /// By `JsonEvent::sliceId`.
    std::map<std::string, SliceTag, std::less<>> m_tags;
};

} // namespace corelane::chromejson
