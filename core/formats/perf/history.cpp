#include "core/formats/perf/history.h"

#include "core/symbols/addressspace.h"
#include "core/symbols/profilebuilder.h"

#include <linux/perf_event.h>

namespace corelane::perf {
namespace {

bool isContextMarker(std::uint64_t entry)
{
    return entry >= std::uint64_t(PERF_CONTEXT_MAX);
}

/// A child shares its parent's until either maps something.
struct Memory {
    AddressSpace space;
    std::size_t mappings = 0;
    std::uint32_t executable = Mapping::none;
    /// Differs between any two states of any two processes.
    std::uint64_t version = 0;
};

/// The mappings of all processes at one moment, and the stacks that call chains are then.
class Memories {
public:
    Memories(const std::filesystem::path &file, const StringPool &chains, ProfileBuilder &profile)
        : m_file(file), m_chains(chains), m_profile(profile), m_lastStacks(chains.size())
    {
    }

    void map(std::int32_t pid, const Mapping &mapping)
    {
        std::shared_ptr<Memory> &memory = memoryOf(pid);
        if (memory.use_count() > 1) {
            constexpr std::size_t copyLimit = 16'000'000;
            m_copiedMappings += memory->mappings;
            if (m_copiedMappings > copyLimit)
                throw FileError(m_file, {}, "its processes inherit too many mappings", "Record a shorter run.");
            memory = std::make_shared<Memory>(*memory);
        }
        const std::uint32_t index = m_profile.mapping(mapping);
        memory->space.map(mapping.start, mapping.end, index);
        memory->version = ++m_latestVersion;
        if (memory->mappings++ == 0 && pid != kernelPid)
            memory->executable = index;
        if (pid == kernelPid)
            m_kernelVersion = m_latestVersion;
    }

    void inherit(std::int32_t pid, std::int32_t parent)
    {
        std::shared_ptr<Memory> inherited = memoryOf(parent);
        m_byPid[pid] = std::move(inherited);
    }

    void clear(std::int32_t pid) { m_byPid.erase(pid); }

    std::uint32_t stackOf(std::uint32_t chain, std::int32_t pid)
    {
        const Memory &memory = *memoryOf(pid);
        if (memory.executable != Mapping::none)
            ++m_samplesByExecutable[memory.executable];
        LastStack &last = m_lastStacks[chain];
        if (last.version != memory.version || last.kernelVersion != m_kernelVersion)
            last = {memory.version, m_kernelVersion, resolve(m_chains[chain], memory.space)};
        return last.stack;
    }

    /// That of the processes with the most samples, rather than of a shell that started them.
    [[nodiscard]] std::uint32_t mainExecutable() const
    {
        const auto most = std::ranges::max_element(m_samplesByExecutable, {}, [](auto entry) { return entry.second; });
        return most == m_samplesByExecutable.end() ? Mapping::none : most->first;
    }

private:
    static constexpr std::int32_t kernelPid = -1;

    struct LastStack {
        std::uint64_t version = UINT64_MAX;
        std::uint64_t kernelVersion = 0;
        std::uint32_t stack = 0;
    };

    std::shared_ptr<Memory> &memoryOf(std::int32_t pid) { return m_byPid.try_emplace(pid, m_empty).first->second; }

    std::uint32_t resolve(std::string_view chain, const AddressSpace &user)
    {
        const AddressSpace &kernel = memoryOf(kernelPid)->space;
        const AddressSpace *space = &user;
        bool isReturnAddress = false;
        m_locations.clear();
        for (Cursor entries(chain, std::endian::native); entries.left() > 0;) {
            const auto entry = entries.read<std::uint64_t>();
            if (isContextMarker(entry))
                space = entry == std::uint64_t(PERF_CONTEXT_KERNEL) ? &kernel : &user;
            else
                m_locations.push_back(m_profile.location({entry, space->mappingAt(entry), isReturnAddress}));
            isReturnAddress = !isContextMarker(entry);
        }
        return m_profile.stack(m_locations);
    }

    const std::filesystem::path &m_file;
    const StringPool &m_chains;
    ProfileBuilder &m_profile;
    std::shared_ptr<Memory> m_empty = std::make_shared<Memory>();
    std::unordered_map<std::int32_t, std::shared_ptr<Memory>> m_byPid;
    std::uint64_t m_latestVersion = 0;
    std::uint64_t m_kernelVersion = 0;
    std::size_t m_copiedMappings = 0;
    std::vector<LastStack> m_lastStacks;
    std::vector<std::uint32_t> m_locations;
    std::map<std::uint32_t, std::int64_t> m_samplesByExecutable;
};

void applyChange(const TaskChange &change, ThreadTable &threads, Memories &memories)
{
    using enum TaskChange::Kind;
    if (change.kind == Map) {
        memories.map(change.pid, change.mapping);
        return;
    }
    const ThreadIndex thread = threads.find(change.tid);
    if (change.kind == Exec)
        memories.clear(change.pid);
    if (change.kind == Exec || change.kind == Rename) {
        threads.setName(thread, change.name, Credit::Declared);
        return;
    }
    if (const ThreadIndex parent = threads.find(change.parentTid); parent != noThread && !threads.name(parent).empty())
        threads.setName(thread, threads.name(parent), Credit::Declared);
    if (change.pid == change.parentPid || change.pid <= 0 || thread == noThread)
        return;
    if (change.parentPid > 0)
        threads.process(change.pid).parent = change.parentPid;
    if (change.kind == Fork)
        memories.inherit(change.pid, change.parentPid);
}

} // namespace

void History::addSample(Moment moment, const SampleFields &sample, std::uint16_t misc, ThreadIndex thread)
{
    const bool isInKernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    m_chain.assign(1, isInKernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
    for (Cursor entries = sample.callChain; entries.left() > 0;)
        m_chain.push_back(entries.read<std::uint64_t>());
    if (sample.address && std::ranges::all_of(m_chain, isContextMarker))
        m_chain = {m_chain.front(), *sample.address};
    const std::string_view bytes(reinterpret_cast<const char *>(m_chain.data()), std::span(m_chain).size_bytes());
    m_samples.push_back({moment, Time(sample.origin.time), sample.origin.pid, thread, m_chains.intern(bytes)});
}

void History::dropSamples()
{
    m_samples.clear();
    m_chains = {};
}

Profile History::replay(ThreadTable &threads, Profile heading, const Job &job)
{
    std::ranges::sort(m_changes, {}, &TaskChange::moment);
    std::ranges::stable_sort(m_samples, {}, &PendingSample::moment);
    const bool isTimed = heading.timed;
    ProfileBuilder builder(std::move(heading));
    Memories memories(m_file, m_chains, builder);
    auto change = m_changes.begin();
    const auto advanceTo = [&](Moment moment) {
        for (; change != m_changes.end() && change->moment < moment; ++change) {
            job.checkStop();
            if (const auto known = m_buildIds.find(change->mapping.path);
                known != m_buildIds.end() && change->mapping.buildId.empty())
                change->mapping.buildId = known->second;
            applyChange(*change, threads, memories);
        }
    };
    for (const PendingSample &sample : m_samples) {
        job.checkStop();
        advanceTo(sample.moment);
        builder.add({.time = isTimed ? sample.time : 0,
                     .value = 1,
                     .stack = memories.stackOf(sample.chain, sample.pid),
                     .thread = isTimed ? sample.thread : noThread});
    }
    advanceTo({UINT64_MAX});

    Profile profile = builder.finish();
    if (const std::uint32_t main = memories.mainExecutable(); main != Mapping::none) {
        for (Mapping &mapping : profile.mappings)
            mapping.isMainExecutable = mapping.path == profile.mappings[main].path;
    }
    return profile;
}

} // namespace corelane::perf
