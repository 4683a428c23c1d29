#include "core/formats/gperftools/collector.h"

#include <QtEndian>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace corelane::gperftools {

Collector::~Collector()
{
    stop();
}

bool Collector::start(const std::filesystem::path &file, int frequency, std::vector<Mapping> mappings)
{
    if (state().isRunning || frequency <= 0)
        return false;
    std::ofstream output(file, std::ios::binary);
    if (!output)
        return false;
    std::ranges::stable_partition(mappings, &Mapping::isMainExecutable);
    m_run = {.state = {true, file, std::chrono::system_clock::now()},
             .output = std::move(output),
             .mappings = std::move(mappings),
             .header = {{0, 3, 0, std::uint64_t(1'000'000 / frequency), 0}}};
    return true;
}

void Collector::add(std::span<const std::uint64_t> stack, std::uint64_t count)
{
    if (!state().isRunning || stack.empty() || count == 0)
        return;
    stack = stack.first(std::min(stack.size(), deepestStack));
    const auto [entry, isNew] = m_run.pending.try_emplace({stack.begin(), stack.end()});
    if (isNew)
        m_run.pendingOrder.emplace_back(entry);
    entry->second += count;
    m_run.state.samples += count;
}

void Collector::flush()
{
    if (!state().isRunning)
        return;
    if (const auto header = std::exchange(m_run.header, std::nullopt))
        writeSlots(*header);
    for (const Counts::const_iterator &entry : m_run.pendingOrder) {
        writeSlots(std::array<std::uint64_t, 2>{entry->second, entry->first.size()});
        writeSlots(entry->first);
    }
    m_run.pendingOrder.clear();
    m_run.pending.clear();
    m_run.output.flush();
}

bool Collector::stop()
{
    if (!state().isRunning)
        return true;
    flush();
    writeSlots(std::array<std::uint64_t, 3>{0, 1, 0});
    writeText();
    m_run.output.close();
    const bool isWhole = m_run.output.good();
    reset();
    return isWhole;
}

void Collector::reset()
{
    m_run = {};
}

void Collector::writeSlots(std::span<const std::uint64_t> slots)
{
    for (const std::uint64_t slot : slots) {
        const quint64_le stored(slot);
        m_run.output.write(reinterpret_cast<const char *>(&stored), sizeof stored);
    }
}

void Collector::writeText()
{
    if (m_run.mappings.empty())
        m_run.output << "build=unknown\n";
    for (Mapping &mapping : m_run.mappings) {
        std::ranges::replace(mapping.path, '\n', '?');
        m_run.output << fmt::format("{:08x}-{:08x} r-xp {:08x} 00:00 0 {}\n", mapping.start, mapping.end,
                                    mapping.offset, mapping.path);
    }
}

} // namespace corelane::gperftools
