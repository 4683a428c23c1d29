#include "core/symbols/globals.h"

#include "core/symbols/binarychoice.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/symbolname.h"

#include <map>
#include <set>

namespace corelane {
namespace {

/// By index in `addresses`: the address in the file, for those that lie in one of its segments.
std::multimap<std::uint64_t, std::size_t> addressesIn(const ElfFile &binary, const Module &module,
                                                      const Profile &stacks,
                                                      const std::map<std::uint32_t, std::vector<std::size_t>> &users,
                                                      std::span<const DataAddress> addresses)
{
    std::multimap<std::uint64_t, std::size_t> found;
    for (const std::uint32_t index : module.mappings) {
        const auto used = users.find(index);
        const Mapping &mapping = stacks.mappings[index];
        const auto code = std::ranges::find_if(binary.segments(), [&](const LoadSegment &segment) {
            return segment.isExecutable && segment.fileOffset < mapping.offset + (mapping.end - mapping.start)
                && mapping.offset < segment.fileOffset + segment.fileSize;
        });
        if (used == users.end() || code == binary.segments().end())
            continue;
        const std::uint64_t bias = mapping.start - mapping.offset + code->fileOffset - code->address;
        for (const std::size_t user : used->second) {
            const std::uint64_t address = addresses[user].address - bias;
            if (std::ranges::any_of(binary.segments(), [&](const LoadSegment &segment) {
                    return address - segment.address < segment.memorySize;
                }))
                found.emplace(address, user);
        }
    }
    return found;
}

} // namespace

std::vector<std::string> globalsAt(std::span<const DataAddress> addresses, const Profile &stacks,
                                   const SymbolSearch &search, const Job &job)
{
    // A program's data lies this near its code, and its heap and stacks seldom do. That spares opening most files.
    constexpr std::uint64_t farthest = std::uint64_t(1) << 32;
    std::map<std::uint32_t, std::vector<std::size_t>> users;
    for (std::size_t index = 0; index < addresses.size(); ++index) {
        if (addresses[index].stack >= stacks.stacks.size())
            continue;
        std::set<std::uint32_t> mappings;
        for (const std::uint32_t location : stacks.stacks[addresses[index].stack]) {
            const std::uint32_t mapping = stacks.locations[location].mapping;
            if (mapping != Mapping::none && addresses[index].address - stacks.mappings[mapping].start < farthest
                && mappings.insert(mapping).second)
                users[mapping].push_back(index);
        }
    }
    std::vector<std::string> symbols(addresses.size());
    std::vector<std::string> warnings;
    for (const Module &module : users.empty() ? std::vector<Module>() : modulesOf(stacks, search, warnings)) {
        job.checkStop();
        if (!module.isFile()
            || std::ranges::none_of(module.mappings, [&](std::uint32_t mapping) { return users.contains(mapping); }))
            continue;
        std::unique_ptr<ElfFile> binary = chooseBinary(module, stacks, search).binary;
        const auto found = binary ? addressesIn(*binary, module, stacks, users, addresses)
                                  : std::multimap<std::uint64_t, std::size_t>();
        if (found.empty())
            continue;
        const ModuleFile file(std::move(binary), search, job);
        std::vector<std::uint64_t> ascending;
        for (const auto &[address, user] : found)
            ascending.push_back(address);
        for (const ElfFile *source : {&file.binary(), &file.dwarfFile()}) {
            for (const ElfFile::Symbols table : {ElfFile::Symbols::Dynamic, ElfFile::Symbols::All}) {
                const std::vector<std::string_view> names =
                    source->symbolsAt(ascending, table, ElfFile::SymbolKind::Variable);
                auto name = names.begin();
                for (const auto &[address, user] : found) {
                    // The compiler numbers the static variables of functions.
                    if (!name++->empty())
                        symbols[user] = withoutNumberedSuffix(name[-1], ".");
                }
            }
        }
    }
    if (std::ranges::none_of(symbols, [](const std::string &symbol) { return symbol.starts_with('_'); }))
        return symbols;
    return shownNames(std::vector<std::string_view>(symbols.begin(), symbols.end()), job);
}

} // namespace corelane
