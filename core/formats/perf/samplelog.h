#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/formats/perf/events.h"
#include "core/symbols/addresshistory.h"

namespace corelane::perf {

/// Keeps the samples of all events, with each call chain stored once, until the mappings of their times are known.
class SampleLog {
public:
    /// A sample that read a group of counters counts for each of them, with what it gained since the last reading.
    void add(const Events &events, std::size_t event, Moment moment, const SampleFields &sample, ThreadIndex thread);

    struct EventProfile {
        /// The first of the attrs that it holds.
        const Attr *attr = nullptr;
        Profile profile;
    };

    /// One for each event, in the order of the file, even if it has no samples.
    [[nodiscard]] std::vector<EventProfile> profiles(const Events &events, const AddressHistory &history,
                                                     const Job &job);

private:
    struct PendingSample {
        Moment moment;
        Time time = 0;
        std::int64_t period = 0;
        std::int32_t pid = 0;
        ThreadIndex thread = noThread;
        std::uint32_t chain = 0;
    };

    std::uint32_t chainOf(const Attr &attr, const SampleFields &sample);
    [[nodiscard]] Profile profileOf(Profile heading, std::vector<PendingSample> samples, const AddressHistory &history,
                                    const Job &job) const;

    std::vector<std::vector<PendingSample>> m_samplesByEvent;
    /// The bytes of arrays of addresses and markers. Each starts with a marker.
    StringPool m_chains;
    std::vector<std::uint64_t> m_chain;
    IdMap<std::uint64_t> m_lastReadingById;
};

} // namespace corelane::perf
