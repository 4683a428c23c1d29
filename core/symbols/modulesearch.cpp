#include "core/symbols/modulesearch.h"

#include "core/base/error.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/symbolstores.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

namespace corelane {
namespace {

struct GivenBinary {
    std::filesystem::path path;
    std::string buildId;

    [[nodiscard]] bool hasIdOf(const Module &module) const { return module.hasBuildId(buildId); }
    [[nodiscard]] bool hasNameOf(const Module &module) const
    {
        return module.path == kernelPath ? path.filename().native().starts_with("vmlinux")
                                         : path.filename() == module.name;
    }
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
    std::map<std::tuple<std::string_view, std::string_view, std::uint64_t, std::uint32_t, std::int32_t>, std::size_t>
        known;
    std::vector<std::size_t> moduleOfMapping;
    for (const Mapping &mapping : profile.mappings) {
        const bool isAnonymous = mapping.isAnonymous();
        // A build ID says all, whereas without one a path may have had several files in turn.
        const FileId file = mapping.buildId.empty() && !isAnonymous ? mapping.fileId : FileId();
        const auto [entry, isNew] = known.try_emplace(
            {mapping.path, mapping.buildId, file.inode, file.generation, isAnonymous ? mapping.pid : 0},
            modules.size());
        if (isNew)
            modules.push_back({moduleNameOf(mapping), mapping.path, mapping.buildId, mapping.pid, isAnonymous});
        modules[entry->second].mappings.push_back(std::uint32_t(moduleOfMapping.size()));
        moduleOfMapping.push_back(entry->second);
        if (mapping.isMainExecutable && !main)
            main = entry->second;
    }
    for (std::size_t index = 0; index < modules.size() && !main; ++index) {
        if (modules[index].isFile() && modules[index].pid != Mapping::kernelPid && !isLibraryName(modules[index].name))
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

/// Where nothing but the name says that a file is the right one, only the places that the user chose are tried.
void addCandidates(Module &module, const SymbolSearch &search)
{
    std::vector<std::filesystem::path> &files = module.candidates;
    const bool isVerifiable = !module.buildId.empty();
    if (module.isFile() || (isVerifiable && module.path == kernelPath)) {
        for (const std::filesystem::path &folder : search.folders)
            files.push_back(folder / (module.isFile() ? module.name : "vmlinux"));
    }
    if (module.isFile()) {
        if (!search.sysroot.empty())
            files.push_back(search.sysroot / std::filesystem::path(module.path).relative_path());
        if (search.sysroot.empty() || isVerifiable)
            files.emplace_back(module.path);
        if (isVerifiable && module.pid > 0)
            files.emplace_back(fmt::format("/proc/{}/root{}", module.pid, module.path));
    }
    std::ranges::move(storedBinaries(module.buildId, search), std::back_inserter(files));
    std::ranges::move(storedDebugFiles(module.buildId, search), std::back_inserter(files));
}

} // namespace

SymbolSearch symbolSearchFor(const std::filesystem::path &input, const SymbolOptions &options)
{
    std::error_code failure;
    SymbolSearch search{options.binaries,
                        options.sysroot,
                        options.kallsyms,
                        {std::filesystem::is_directory(input, failure) ? input : input.parent_path()},
                        input.native() + ".tar.bz2"};
    if (const auto modified = std::filesystem::last_write_time(input, failure); !failure)
        search.inputModified = modified;
    return search;
}

std::vector<Module> modulesOf(const Profile &profile, const SymbolSearch &search, std::vector<std::string> &warnings)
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
    for (Module &module : modules)
        addCandidates(module, search);
    return modules;
}

} // namespace corelane
