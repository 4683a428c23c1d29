#include "core/symbols/modulesearch.h"

#include "core/base/error.h"
#include "core/symbols/modulefile.h"

#include <algorithm>
#include <map>
#include <optional>

namespace corelane {
namespace {

struct GivenBinary {
    std::filesystem::path path;
    std::string buildId;

    [[nodiscard]] bool hasIdOf(const Module &module) const { return module.hasBuildId(buildId); }
    [[nodiscard]] bool hasNameOf(const Module &module) const { return path.filename() == module.name; }
};

bool isLibraryName(std::string_view name)
{
    return name.ends_with(".so") || name.find(".so.") != std::string_view::npos;
}

std::vector<GivenBinary> openGivenBinaries(const SymbolSearch &search, std::vector<std::string> &warnings)
{
    std::vector<GivenBinary> given;
    for (const std::filesystem::path &path : search.binaries) {
        if (const std::unique_ptr<ElfFile> file = ElfFile::open(path))
            given.push_back({path, file->buildId()});
        else
            warnings.push_back(fileMessage(path, {}, "this is no ELF file, so it gives no symbols",
                                           "Give --binary an executable or a library."));
    }
    return given;
}

/// The modules of all mappings, and the index of the main executable among them if there is one.
std::pair<std::vector<Module>, std::optional<std::size_t>> groupIntoModules(const Profile &profile)
{
    std::vector<Module> modules;
    std::optional<std::size_t> main;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> known;
    std::vector<std::size_t> moduleOfMapping;
    for (const Mapping &mapping : profile.mappings) {
        const auto [entry, isNew] = known.try_emplace({mapping.path, mapping.buildId}, modules.size());
        if (isNew)
            modules.push_back({moduleNameOf(mapping), mapping.path, mapping.buildId});
        moduleOfMapping.push_back(entry->second);
        if (mapping.isMainExecutable && !main)
            main = entry->second;
    }
    for (std::size_t index = 0; index < modules.size() && !main; ++index) {
        if (modules[index].isFile() && !isLibraryName(modules[index].name))
            main = index;
    }
    for (std::uint32_t index = 0; index < profile.locations.size(); ++index) {
        if (const Location &location = profile.locations[index];
            location.frames.empty() && location.mapping != Mapping::none)
            modules[moduleOfMapping[location.mapping]].locations.push_back(index);
    }
    return {std::move(modules), main};
}

/// Those named like a library stand for the main executable only if nothing else that was given does.
void offerAsMain(const std::vector<std::filesystem::path> &unmatched, Module *main, std::vector<std::string> &warnings)
{
    const auto isLibrary = [](const std::filesystem::path &path) { return isLibraryName(path.filename().string()); };
    const bool takesLibraries = main && main->candidates.empty() && std::ranges::all_of(unmatched, isLibrary);
    for (const std::filesystem::path &path : unmatched) {
        const bool isOffered = main && (takesLibraries || !isLibrary(path));
        if (isOffered)
            main->candidates.push_back(path);
        if (!isOffered || isLibrary(path))
            warnings.push_back(fileMessage(path, {},
                                           "the input maps no file of this name or build ID"
                                               + (isOffered ? ", so it stands for " + main->name : ""),
                                           "Give it the name that it had when it was recorded."));
    }
}

} // namespace

std::vector<Module> modulesToSymbolize(const Profile &profile, const SymbolSearch &search,
                                       std::vector<std::string> &warnings)
{
    const std::vector<GivenBinary> given = openGivenBinaries(search, warnings);
    auto [modules, main] = groupIntoModules(profile);
    std::vector<bool> isMatched(given.size());
    for (const auto matches : {&GivenBinary::hasIdOf, &GivenBinary::hasNameOf}) {
        for (std::size_t index = 0; index < given.size(); ++index) {
            for (Module &module : modules) {
                if ((given[index].*matches)(module)) {
                    module.candidates.push_back(given[index].path);
                    isMatched[index] = true;
                }
            }
        }
    }
    std::vector<std::filesystem::path> unmatched;
    for (std::size_t index = 0; index < given.size(); ++index) {
        if (!isMatched[index])
            unmatched.push_back(given[index].path);
    }
    offerAsMain(unmatched, main ? &modules[*main] : nullptr, warnings);
    std::erase_if(modules, [](const Module &module) { return module.locations.empty(); });
    for (Module &module : modules) {
        if (module.isFile()) {
            for (const std::filesystem::path &folder : search.folders)
                module.candidates.push_back(folder / module.name);
            module.candidates.emplace_back(module.path);
        }
        module.candidates.push_back(debugPathFor(module.buildId));
    }
    return modules;
}

} // namespace corelane
