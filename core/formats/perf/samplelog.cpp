#include "core/formats/perf/samplelog.h"

#include "core/base/sorting.h"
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

std::string_view adviceOnBrokenStacks(const Attr &attr)
{
    if (attr.hasStackDumps() && attr.architecture == Architecture::Other)
        return "Only stack dumps of x86-64 and AArch64 are unwound. Record with --call-graph fp.";
    if (attr.hasStackDumps())
        return "They pass through code whose binary is missing, or are deeper than the part of the stack that was "
               "recorded; --call-graph dwarf,65528 records the most.";
    return attr.hasBranchStacks() ? "They are deeper than the CPU's last branch record. Record with --call-graph dwarf."
                                  : "Record with --call-graph dwarf, or build with -fno-omit-frame-pointer.";
}

} // namespace

void SampleLog::add(const Events &events, std::size_t event, Moment moment, const SampleFields &sample,
                    ThreadIndex thread)
{
    m_samplesByEvent.resize(events.size());
    const Attr &attr = events[event];
    readChain(attr, sample);
    const std::optional<StackDump> dump = attr.hasStackDumps() ? stackDumpOf(attr, sample) : std::nullopt;
    if (dump || sample.registerAbi != 0) {
        keepInnermostUserFrame(dump ? std::optional(dump->instruction) : std::nullopt);
        m_chain.push_back(chain::broken);
    } else if (attr.hasBranchStacks()) {
        addBranches(sample.branches);
    }
    PendingSample pending{moment, Time(sample.origin.time), sample.period, sample.origin.pid, thread, internChain()};
    if (dump) {
        m_chainsOfDumps.push_back(std::exchange(pending.chain, std::uint32_t(m_dumps.size())));
        m_dumps.push_back({sample.place, moment, sample.origin.pid, attr.architecture});
        pending.hasDump = true;
    }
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

void SampleLog::readChain(const Attr &attr, const SampleFields &sample)
{
    const std::uint64_t context = contextOf(sample.misc);
    Cursor entries = sample.callChain;
    m_chain.resize(1 + entries.left() / sizeof(std::uint64_t));
    auto last = m_chain.begin();
    *last = context;
    for (bool followsMarker = true; entries.left() > 0;) {
        const auto entry = entries.read<std::uint64_t>();
        // A marker replaces one just before it, which had no frames.
        last += std::exchange(followsMarker, chain::isMarker(entry)) && chain::isMarker(entry) ? 0 : 1;
        *last = entry;
    }
    m_chain.erase(last + 1, m_chain.end());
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
}

/// A sample in the kernel may have no user frame yet, and then gets `address`.
void SampleLog::keepInnermostUserFrame(std::optional<std::uint64_t> address)
{
    const auto marker = std::ranges::find(m_chain, chain::user);
    const bool hasFrame = m_chain.end() - marker > 1;
    m_chain.erase(hasFrame ? marker + 2 : marker, m_chain.end());
    if (!hasFrame && address && !chain::isMarker(*address))
        m_chain.insert(m_chain.end(), {chain::user, *address});
}

/// Each branch is a call that has not returned, innermost first, and gives the address of the call itself.
void SampleLog::addBranches(Cursor branches)
{
    constexpr std::size_t branchBytes = 24;
    const std::size_t calls = branches.left() / branchBytes;
    for (std::size_t index = 0; index < calls; ++index) {
        Cursor branch = branches.take(branchBytes);
        const auto from = branch.read<std::uint64_t>();
        if (index == 0)
            keepInnermostUserFrame(branch.read<std::uint64_t>());
        m_chain.insert(m_chain.end(), {chain::user, from});
    }
    if (calls >= m_branchCapacity)
        m_chain.push_back(chain::broken);
}

std::uint32_t SampleLog::internChain()
{
    return m_chains.intern({reinterpret_cast<const char *>(m_chain.data()), std::span(m_chain).size_bytes()});
}

void SampleLog::loadChain(std::uint32_t index, std::vector<std::uint64_t> &entries) const
{
    const std::string &bytes = m_chains[index];
    entries.resize(bytes.size() / sizeof(std::uint64_t));
    std::memcpy(entries.data(), bytes.data(), bytes.size());
}

UnwindReport SampleLog::unwind(const std::filesystem::path &recording, const AddressHistory &history,
                               const SymbolSearch &search, const Job &job)
{
    const std::vector<std::uint32_t> beginnings = m_chainsOfDumps;
    const auto complete = [&](std::size_t sample, std::span<const std::uint64_t> callers) {
        loadChain(beginnings[sample], m_chain);
        m_chain.pop_back();
        m_chain.insert(m_chain.end(), callers.begin(), callers.end());
        m_chainsOfDumps[sample] = internChain();
    };
    return unwindSamples(recording, m_dumps, history, search, complete, job);
}

Profile SampleLog::profileOf(Profile heading, std::deque<PendingSample> samples, const AddressHistory &history,
                             const Job &job) const
{
    if (samples.empty())
        return heading;
    sortRuns(samples, &PendingSample::moment);
    const bool isTimed = heading.timed;
    ProfileBuilder builder(std::move(heading));
    // With room for the time that no sample covers, which is added later.
    builder.profile().samples.reserve(isTimed ? samples.size() + samples.size() / 4 : 0);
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
        const std::uint32_t index = sample.hasDump ? m_chainsOfDumps[sample.chain] : sample.chain;
        const auto [last, isNew] = lastStackByChain.try_emplace(index);
        if (isNew || last->second.state != resolver.state()) {
            loadChain(index, entries);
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
        Profile heading = headingOfEvent(name, attr.isClock() || name == perfOffCpuEvent);
        heading.periodNanoseconds = attr.interval;
        heading.timed = attr.hasTimes();
        std::deque<PendingSample> samples = std::move(m_samplesByEvent[attrs.front()]);
        for (const std::size_t other : std::span(attrs).subspan(1))
            samples.insert(samples.end(), m_samplesByEvent[other].begin(), m_samplesByEvent[other].end());
        profiles.push_back({&attr, profileOf(std::move(heading), std::move(samples), history, job)});
        noteBrokenStacks(profiles.back().profile, adviceOnBrokenStacks(attr));
    }
    return profiles;
}

} // namespace corelane::perf
