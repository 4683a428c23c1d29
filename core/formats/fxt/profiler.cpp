#include "core/formats/fxt/profiler.h"

#include "core/io/cursor.h"
#include "core/symbols/addressspace.h"
#include "core/symbols/elffile.h"
#include "core/symbols/profilebuilder.h"

namespace corelane::fxt {

std::size_t Profiler::moduleIndex(std::uint64_t process, std::uint64_t id)
{
    const auto [known, isNew] = m_moduleIndexes.try_emplace({process, id}, m_modules.size());
    // The loader numbers the executable 0.
    if (isNew)
        m_modules.push_back({.isMain = id == 0});
    return known->second;
}

void Profiler::addModule(std::uint64_t process, std::uint64_t id, std::string_view name, std::string_view buildId)
{
    if (m_modules[moduleIndex(process, id)].isDefined)
        m_moduleIndexes.erase({process, id});
    Module &module = m_modules[moduleIndex(process, id)];
    module.isDefined = true;
    module.name = name;
    module.buildId = buildIdText(buildId);
}

void Profiler::addMapping(std::uint64_t process, std::uint64_t module, std::uint64_t start, std::uint64_t length,
                          std::uint64_t elfAddress)
{
    const std::uint64_t end = start + std::min(length, UINT64_MAX - start);
    m_mappings.push_back({process,
                          moduleIndex(process, module),
                          {.start = start, .end = end, .offset = elfAddress, .offsetIsElfAddress = true}});
}

void Profiler::addBacktrace(Time time, std::uint64_t process, ThreadIndex thread, std::string_view addresses)
{
    std::string key(reinterpret_cast<const char *>(&process), sizeof(process));
    m_samples.push_back({time, 1, m_backtraces.intern(key.append(addresses)), thread});
}

std::shared_ptr<const Profile> Profiler::finish(const Job &job) const
{
    if (m_samples.empty())
        return nullptr;
    ProfileBuilder builder({.timed = true});
    std::map<std::uint64_t, AddressSpace> spaces;
    for (const Mapped &mapped : m_mappings) {
        const Module &module = m_modules[mapped.module];
        Mapping mapping = mapped.range;
        mapping.isMainExecutable = module.isMain;
        mapping.path = module.name;
        mapping.buildId = module.buildId;
        if (module.isDefined)
            spaces[mapped.process].map(mapping.start, mapping.end, builder.mapping(mapping));
    }
    std::vector<std::uint32_t> stacks;
    for (std::uint32_t index = 0; index < m_backtraces.size(); ++index) {
        job.checkStop();
        Cursor key(m_backtraces[index], std::endian::native);
        const AddressSpace &space = spaces[key.read<std::uint64_t>()];
        std::vector<std::uint32_t> locations;
        for (Cursor addresses(key.rest()); addresses.left() > 0;) {
            const auto address = addresses.read<std::uint64_t>();
            const bool isReturn = !locations.empty();
            locations.push_back(builder.location({address, space.mappingAt(address - (isReturn ? 1 : 0)), isReturn}));
        }
        stacks.push_back(builder.stack(locations));
    }
    for (Sample sample : m_samples) {
        sample.stack = stacks[sample.stack];
        builder.add(sample);
    }
    return std::make_shared<const Profile>(builder.finish());
}

} // namespace corelane::fxt
