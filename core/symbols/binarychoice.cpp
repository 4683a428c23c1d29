#include "core/symbols/binarychoice.h"

#include "core/base/error.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/symbolstores.h"

#include <fmt/format.h>

namespace corelane {
namespace {

bool holdsRecordedCode(const ElfFile &file, const Module &module, const Profile &profile, const SymbolSearch &search)
{
    constexpr std::uint64_t longestCode = 4096;
    const auto offsetOf = [&](std::uint32_t index) {
        const Location &location = profile.locations[index];
        const Mapping &mapping = profile.mappings[location.mapping];
        return std::min(location.address - mapping.start + mapping.offset, file.size());
    };
    const auto [lowest, highest] = std::ranges::minmax(module.locations, {}, offsetOf);
    const std::uint64_t start = offsetOf(lowest);
    const std::string code = file.bytes(start, offsetOf(highest) - start + longestCode);
    return std::ranges::all_of(module.locations, [&](std::uint32_t index) {
        const auto at = std::min<std::uint64_t>(offsetOf(index) - start, code.size());
        return search.isRecordedCode(profile.locations[index], std::string_view(code).substr(at));
    });
}

/// Why `file` is not the one that was recorded, or empty.
std::string mismatchOf(const ElfFile &file, const Module &module, const Profile &profile, const SymbolSearch &search)
{
    if (!module.buildId.empty()) {
        const std::string found = file.buildId();
        return module.hasBuildId(found)
            ? ""
            : fmt::format("its build ID is {}, not {}", found.empty() ? "missing" : found, module.buildId);
    }
    if (search.isRecordedCode && !holdsRecordedCode(file, module, profile, search))
        return "its code differs from the recorded instructions";
    return "";
}

/// Why `file` may not be the one that was recorded, where nothing proves it either way, or empty.
std::string_view misfitOf(const ElfFile &file, const Module &module, const Profile &profile, const SymbolSearch &search)
{
    if (!module.buildId.empty() || module.pid == Mapping::kernelPid)
        return "";
    const Mapping &mapping =
        profile.mappings[module.locations.empty() ? module.mappings.front()
                                                  : profile.locations[module.locations.front()].mapping];
    if (!search.isRecordedCode && !fitsCodeOf(mapping, file))
        return "its code has another size or place than the recorded mapping";
    // An unwinder may leave a few wild addresses, but not most.
    const ElfAddresses addresses = elfAddressesOf(module, profile, file);
    const auto outside = std::ranges::count_if(addresses, [](const auto &address) { return !address; });
    return outside * 2 > std::ssize(addresses) ? "most recorded addresses lie outside its code" : "";
}

/// Without a build ID or recorded code, only its inode and its date tell that a program was rebuilt in place.
std::string_view signOfRebuild(const ElfFile &file, const Module &module, const Profile &profile,
                               const SymbolSearch &search)
{
    std::error_code ignored;
    if (!module.buildId.empty() || search.isRecordedCode
        || !std::filesystem::equivalent(file.path(), module.path, ignored))
        return "";
    const FileId then = profile.mappings[module.mappings.front()].fileId;
    const FileId now = file.fileId();
    const bool hasGenerations = then.generation != 0 && now.generation != 0;
    if (then.inode != 0 && then.device == now.device
        && (then.inode != now.inode || (hasGenerations && then.generation != now.generation)))
        return "it was replaced after it was mapped";
    return search.inputModified && std::filesystem::last_write_time(file.path(), ignored) > *search.inputModified
        ? "it is newer than the input"
        : "";
}

} // namespace

ElfAddresses elfAddressesOf(const Module &module, const Profile &profile, const ElfFile &file)
{
    // The kernel's mapping gives the address of one symbol, in place of an offset.
    const std::string &anchor = profile.mappings[module.mappings.front()].symbol;
    const std::optional<std::uint64_t> linked = anchor.empty() ? std::nullopt : file.addressOfSymbol(anchor);
    ElfAddresses addresses;
    addresses.reserve(module.locations.size());
    for (const std::uint32_t index : module.locations) {
        const Location &location = profile.locations[index];
        const Mapping &mapping = profile.mappings[location.mapping];
        const std::uint64_t address = location.address - location.isReturnAddress;
        if (module.path != kernelPath)
            addresses.push_back(elfAddressOf(address, mapping, file));
        else
            addresses.push_back(linked && mapping.offset != 0 ? std::optional(address - mapping.offset + *linked)
                                                              : std::nullopt);
    }
    return addresses;
}

BinaryChoice chooseBinary(const Module &module, const Profile &profile, const SymbolSearch &search)
{
    BinaryChoice choice;
    for (const std::filesystem::path &candidate : module.candidates) {
        // If a given binary does not fit, a later one that does takes its place.
        const bool isGiven = std::ranges::count(search.binaries, candidate) > 0;
        if (choice.binary && (choice.misfit.empty() || !isGiven))
            break;
        std::unique_ptr<ElfFile> binary = ElfFile::open(candidate);
        if (!binary)
            continue;
        const std::string mismatch = mismatchOf(*binary, module, profile, search);
        std::string_view doubt = isGiven ? "" : signOfRebuild(*binary, module, profile, search);
        if (doubt.empty() && mismatch.empty())
            doubt = misfitOf(*binary, module, profile, search);
        if (mismatch.empty() && (doubt.empty() || (isGiven && !choice.binary))) {
            choice.binary = std::move(binary);
            choice.misfit = doubt;
        } else if (choice.refusal.empty()) {
            choice.refusal = fileMessage(candidate, {},
                                         fmt::format("this {} the build of {} that was recorded: {}",
                                                     mismatch.empty() ? "may not be" : "is not", module.name,
                                                     mismatch.empty() ? doubt : mismatch));
        }
    }
    if (!choice.binary && module.path == "[vdso]") {
        if (std::unique_ptr<ElfFile> own = ElfFile::open(runningVdso()); own && module.hasBuildId(own->buildId()))
            choice.binary = std::move(own);
    }
    return choice;
}

std::unique_ptr<ElfFile> fetchedBinaryOf(const Module &module, const SymbolSearch &search, const Job &job)
{
    std::unique_ptr<ElfFile> file = ElfFile::open(fetchBinary(module.buildId, search, job));
    if (!file)
        file = ElfFile::open(fetchDebugFile(module.buildId, job));
    return file && module.hasBuildId(file->buildId()) ? std::move(file) : nullptr;
}

} // namespace corelane
