#include "core/base/damagelog.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace corelane {

void DamageLog::note(const Damage &damage, const std::filesystem::path &file, std::optional<std::uint64_t> offset,
                     std::int64_t count)
{
    const auto known =
        std::ranges::find(m_entries, damage.cause, [](const Entry &entry) { return entry.damage.cause; });
    if (known != m_entries.end())
        known->count += count;
    else if (count > 0)
        m_entries.push_back({damage, file, offset, count});
}

void DamageLog::add(const DamageLog &later)
{
    for (const Entry &entry : later.m_entries)
        note(entry.damage, entry.file, entry.offset, entry.count);
}

void DamageLog::appendTo(std::vector<std::string> &warnings) const
{
    for (const Entry &entry : m_entries) {
        const std::string others = entry.count > 1 ? " (" + formatCount(entry.count) + " times in all)" : "";
        warnings.push_back(
            fileMessage(entry.file, entry.offset, std::string(entry.damage.cause) + others, entry.damage.nextStep));
    }
}

} // namespace corelane
