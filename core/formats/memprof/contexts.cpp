#include "core/formats/memprof/contexts.h"

#include "core/io/cursor.h"
#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolname.h"

#include <QCryptographicHash>

#include <array>
#include <map>
#include <set>
#include <unordered_map>

namespace corelane::memprof {
namespace {

/// Only the allocator's entry points are dropped, as by LLVM; other frames of the runtime stay.
bool isDropped(const SourceFrames &frames)
{
    constexpr std::array allocatorFiles{"memprof_malloc_linux.cpp", "memprof_interceptors.cpp",
                                        "memprof_new_delete.cpp"};
    if (frames.empty() || frames.front().function->linkageName.empty())
        return true;
    const std::string_view file = *frames.front().file;
    return std::ranges::count(allocatorFiles, file.substr(file.rfind('/') + 1)) > 0;
}

std::vector<std::uint64_t> distinctAddressesOf(const RawProfile &raw)
{
    std::vector<std::uint64_t> addresses;
    for (const RawContext &context : raw.contexts)
        addresses.insert(addresses.end(), context.addresses.begin(), context.addresses.end());
    std::ranges::sort(addresses);
    addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    return addresses;
}

class ContextBuilder {
public:
    explicit ContextBuilder(HeapSchema schema) : m_heap{std::move(schema)} {}

    void addAddresses(std::span<const std::uint64_t> addresses, Resolution resolution, const Job &job)
    {
        Profile &profile = m_builder.profile();
        profile.warnings = std::move(resolution.warnings);
        profile.missingModules = std::move(resolution.missingModules);
        for (std::size_t index = 0; index < addresses.size(); ++index) {
            job.checkStop();
            const ResolvedAddress &resolved = resolution.addresses.at(index);
            if (isDropped(resolved.frames))
                continue;
            const Mapping *mapping =
                resolved.mapping == Mapping::none ? nullptr : &resolution.mappings[resolved.mapping];
            const std::string module = mapping ? moduleNameOf(*mapping) : "";
            Location location{addresses[index], mapping ? m_builder.mapping(*mapping) : Mapping::none};
            std::vector<HeapFrame> &frames = m_sites.emplace_back().frames;
            for (const SourceFrame &frame : resolved.frames) {
                location.frames.push_back(m_builder.frame(frame.function->name, module, *frame.file, frame.line));
                frames.push_back({guidOf(frame.function->linkageName), frame.line - frame.function->declarationLine,
                                  frame.column, &frame != &resolved.frames.back()});
            }
            m_locationOfAddress.emplace(addresses[index], m_builder.location(location));
        }
    }

    void addContext(const RawContext &raw)
    {
        std::vector<std::uint32_t> stack;
        HeapContext context{.info = raw.info};
        for (const std::uint64_t address : raw.addresses) {
            const auto location = m_locationOfAddress.find(address);
            if (location == m_locationOfAddress.end())
                continue;
            Site &site = m_sites[location->second];
            site.firstCaller = std::min<std::size_t>(site.firstCaller, stack.empty() ? 1 : 0);
            context.frames.insert(context.frames.end(), site.frames.begin(), site.frames.end());
            stack.push_back(location->second);
        }
        if (stack.empty())
            return;
        const auto index = std::uint32_t(m_heap.contexts.size());
        for (const HeapFrame &frame : m_sites[stack.front()].frames)
            m_records[frame.guid].allocationSites.push_back(index);
        m_heap.contexts.push_back(std::move(context));
        // Not through the builder, which would merge contexts that differ only in dropped addresses.
        m_builder.profile().stacks.push_back(std::move(stack));
        if (__builtin_add_overflow(m_bytes, raw.info[HeapField::TotalSize], &m_bytes))
            throw Error("the sizes add up to more than 63 bits can hold");
        m_builder.add({.value = std::int64_t(raw.info[HeapField::TotalSize]), .stack = index});
        m_allocations += std::int64_t(raw.info[HeapField::AllocCount]);
    }

    Trace finish(const RawProfile &raw)
    {
        addCallSites();
        std::int64_t sites = 0;
        std::int64_t allocators = 0;
        for (auto &[guid, record] : m_records) {
            record.guid = guid;
            sites += std::ssize(record.allocationSites);
            allocators += !record.allocationSites.empty();
            m_heap.records.push_back(std::move(record));
        }
        Trace trace{.counts = {{"version", std::int64_t(raw.version)},
                               {"profiles", raw.profiles},
                               {"segments", std::ssize(raw.segments)},
                               {"contexts", std::ssize(m_heap.contexts)},
                               {"allocations", m_allocations},
                               {"bytes", m_bytes},
                               {"alloc_sites", sites},
                               {"alloc_functions", allocators}},
                    .warnings = raw.warnings,
                    .profiles = {std::make_shared<const Profile>(m_builder.finish())},
                    .heap = std::make_shared<const HeapProfile>(std::move(m_heap))};
        trace.warnings.insert(trace.warnings.end(), trace.defaultProfile()->warnings.begin(),
                              trace.defaultProfile()->warnings.end());
        return trace;
    }

private:
    /// What is known of a location.
    struct Site {
        std::vector<HeapFrame> frames;
        /// The frames from here on make a call. The first does not if the address is only ever a stack's leaf.
        std::size_t firstCaller = SIZE_MAX;
    };

    void addCallSites()
    {
        for (const Site &site : m_sites) {
            std::set<std::uint64_t> callers;
            for (std::size_t frame = site.firstCaller; frame < site.frames.size(); ++frame)
                callers.insert(site.frames[frame].guid);
            for (const std::uint64_t guid : callers)
                m_records[guid].callSites.push_back(site.frames);
        }
    }

    ProfileBuilder m_builder{{.unit = "bytes"}};
    HeapProfile m_heap;
    std::unordered_map<std::uint64_t, std::uint32_t> m_locationOfAddress;
    std::vector<Site> m_sites;
    std::map<std::uint64_t, HeapRecord> m_records;
    std::int64_t m_allocations = 0;
    std::int64_t m_bytes = 0;
};

} // namespace

std::uint64_t guidOf(std::string_view linkageName)
{
    const std::string_view name = withoutNumberedSuffix(withoutNumberedSuffix(linkageName, ".llvm."), ".part.");
    const QByteArray digest = QCryptographicHash::hash(QByteArrayView(name), QCryptographicHash::Md5);
    return Cursor({digest.data(), std::size_t(digest.size())}).read<std::uint64_t>();
}

Trace traceOf(const RawProfile &raw, const Resolver &resolve, const Job &job)
{
    const std::vector<std::uint64_t> addresses = distinctAddressesOf(raw);
    ContextBuilder builder(raw.schema);
    builder.addAddresses(addresses, resolve(addresses, job), job);
    for (const RawContext &context : raw.contexts) {
        job.checkStop();
        builder.addContext(context);
    }
    return builder.finish(raw);
}

} // namespace corelane::memprof
