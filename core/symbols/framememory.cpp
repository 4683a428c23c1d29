#include "core/symbols/framememory.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace corelane {
namespace {

/// In ascending order of address.
using KnownFrames = std::vector<std::pair<std::uint64_t, SourceFrames>>;

class FrameMemory {
public:
    /// Never null. What it points to does not change, so nobody waits while another resolves more.
    std::shared_ptr<const KnownFrames> find(const std::string &key)
    {
        const std::scoped_lock lock(m_mutex);
        const auto found = m_files.find(key);
        return found == m_files.end() ? std::make_shared<const KnownFrames>() : found->second;
    }

    void keep(const std::string &key, std::shared_ptr<const KnownFrames> frames)
    {
        constexpr std::size_t mostAddresses = 1'000'000;
        const std::scoped_lock lock(m_mutex);
        if (const auto older = m_files.extract(key))
            m_addresses -= older.mapped()->size();
        if (m_addresses + frames->size() > mostAddresses) {
            m_files.clear();
            m_addresses = 0;
        }
        m_addresses += frames->size();
        m_files.emplace(key, std::move(frames));
    }

private:
    std::mutex m_mutex;
    std::map<std::string, std::shared_ptr<const KnownFrames>> m_files;
    std::size_t m_addresses = 0;
};

} // namespace

std::vector<SourceFrames> rememberedFrames(const std::string &key, std::span<const std::uint64_t> addresses,
                                           const ResolveAddresses &resolve)
{
    static FrameMemory memory;
    constexpr auto addressOf = &KnownFrames::value_type::first;
    std::shared_ptr<const KnownFrames> known = memory.find(key);
    std::vector<std::uint64_t> unknown;
    for (const std::uint64_t address : addresses) {
        if (!std::ranges::binary_search(*known, address, {}, addressOf))
            unknown.push_back(address);
    }
    if (!unknown.empty()) {
        std::vector<SourceFrames> found = resolve(unknown);
        KnownFrames all = *known;
        for (std::size_t index = 0; index < unknown.size(); ++index)
            all.emplace_back(unknown[index], std::move(found[index]));
        std::ranges::inplace_merge(all, all.end() - std::ssize(unknown), {}, addressOf);
        known = std::make_shared<const KnownFrames>(std::move(all));
        memory.keep(key, known);
    }
    std::vector<SourceFrames> frames;
    frames.reserve(addresses.size());
    for (const std::uint64_t address : addresses)
        frames.push_back(std::ranges::lower_bound(*known, address, {}, addressOf)->second);
    return frames;
}

} // namespace corelane
