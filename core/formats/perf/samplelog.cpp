#include "core/formats/perf/samplelog.h"

#include "core/formats/perf/eventnames.h"
#include "core/symbols/stackresolver.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <cstring>

namespace corelane::perf {
namespace {

std::uint64_t contextOf(std::uint16_t misc)
{
    const int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        return chain::kernel;
    return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN ? chain::user : chain::guest;
}

/// The attrs of each event, with its name: several attrs only where a hybrid CPU has one for each type of core.
std::vector<std::pair<std::string, std::vector<std::size_t>>> groupIntoEvents(const Events &events)
{
    std::vector<std::pair<std::string, std::vector<std::size_t>>> groups;
    // How often each attr's name has come, and the group for each count of an event's name.
    std::map<std::pair<std::string, std::uint64_t>, int> repeats;
    std::map<std::pair<std::string, int>, std::size_t> groupByName;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Attr &attr = events[index];
        const std::string fullName = nameOf(attr);
        const std::string name = withoutCoreType(fullName);
        const int repeat = ++repeats[{fullName, attr.coreType()}];
        const auto [entry, isNew] = groupByName.try_emplace({name, repeat}, groups.size());
        if (isNew)
            groups.push_back({repeat == 1 ? name : fmt::format("{}#{}", name, repeat), {}});
        groups[entry->second].second.push_back(index);
    }
    return groups;
}

} // namespace

void SampleLog::add(const Events &events, std::size_t event, Moment moment, const SampleFields &sample,
                    ThreadIndex thread)
{
    m_samplesByEvent.resize(events.size());
    PendingSample pending{moment, Time(sample.origin.time),      sample.period, sample.origin.pid,
                          thread, chainOf(events[event], sample)};
    bool hasReadings = false;
    for (const CounterReading &reading : sample.readings) {
        const std::optional<std::size_t> counter = events.indexOfId(reading.id);
        if (!counter)
            continue;
        hasReadings = true;
        const std::uint64_t gain = reading.value - std::exchange(m_lastReadingById[reading.id], reading.value);
        pending.period = std::int64_t(gain);
        if (gain > 0 && gain <= longestPeriod)
            m_samplesByEvent[*counter].push_back(pending);
    }
    if (!hasReadings)
        m_samplesByEvent[event].push_back(pending);
}

std::uint32_t SampleLog::chainOf(const Attr &attr, const SampleFields &sample)
{
    const std::uint64_t context = contextOf(sample.misc);
    m_chain.assign(1, context);
    for (Cursor entries = sample.callChain; entries.left() > 0;) {
        // A marker replaces one just before it, which had no frames.
        if (const auto entry = entries.read<std::uint64_t>(); chain::isMarker(entry) && chain::isMarker(m_chain.back()))
            m_chain.back() = entry;
        else
            m_chain.push_back(entry);
    }
    if (sample.address && !chain::isMarker(*sample.address)) {
        // The chain may hold only user frames. That of a precise sample is taken a little later than its address.
        if (attr.isPrecise && context == chain::user)
            m_chain.erase(m_chain.begin(), std::ranges::find(m_chain, chain::user));
        if (m_chain.size() < 2)
            m_chain = {context, *sample.address};
        else if (context != chain::user && m_chain.front() == chain::user)
            m_chain.insert(m_chain.begin(), {context, *sample.address});
        else if (attr.isPrecise && m_chain.front() == context)
            m_chain[1] = *sample.address;
    }
    return m_chains.intern({reinterpret_cast<const char *>(m_chain.data()), std::span(m_chain).size_bytes()});
}

Profile SampleLog::profileOf(Profile heading, std::vector<PendingSample> samples, const AddressHistory &history,
                             const Job &job) const
{
    if (samples.empty())
        return heading;
    std::ranges::stable_sort(samples, {}, &PendingSample::moment);
    const bool isTimed = heading.timed;
    ProfileBuilder builder(std::move(heading));
    builder.profile().samples.reserve(isTimed ? samples.size() : 0);
    StackResolver resolver(history, builder);
    struct LastStack {
        std::uint64_t state = 0;
        std::uint32_t stack = 0;
    };
    IdMap<LastStack> lastStackByChain;
    std::vector<std::uint64_t> entries;
    for (const PendingSample &sample : samples) {
        job.checkStop();
        resolver.enter(sample.pid, sample.moment);
        const auto [last, isNew] = lastStackByChain.try_emplace(sample.chain);
        if (isNew || last->second.state != resolver.state()) {
            const std::string &bytes = m_chains[sample.chain];
            entries.resize(bytes.size() / sizeof(std::uint64_t));
            std::memcpy(entries.data(), bytes.data(), bytes.size());
            last.value() = {resolver.state(), resolver.stack(entries)};
        }
        builder.add({.time = isTimed ? sample.time : 0,
                     .value = sample.period,
                     .stack = last->second.stack,
                     .thread = isTimed ? sample.thread : noThread,
                     .count = 1});
    }
    resolver.markMainExecutable();
    return builder.finish();
}

std::vector<SampleLog::EventProfile> SampleLog::profiles(const Events &events, const AddressHistory &history,
                                                         const Job &job)
{
    m_samplesByEvent.resize(events.size());
    std::vector<EventProfile> profiles;
    for (const auto &[name, attrs] : groupIntoEvents(events)) {
        const Attr &attr = events[attrs.front()];
        Profile heading = headingOfEvent(name, attr.isClock() || name == "offcpu-time");
        heading.periodNanoseconds = attr.interval;
        heading.timed = attr.hasTimes();
        std::vector<PendingSample> samples = std::move(m_samplesByEvent[attrs.front()]);
        for (const std::size_t other : std::span(attrs).subspan(1))
            samples.insert(samples.end(), m_samplesByEvent[other].begin(), m_samplesByEvent[other].end());
        profiles.push_back({&attr, profileOf(std::move(heading), std::move(samples), history, job)});
    }
    return profiles;
}

} // namespace corelane::perf
