#include "core/symbols/symbolize.h"

#include "core/base/error.h"
#include "core/io/decompress.h"
#include "core/symbols/binarychoice.h"
#include "core/symbols/gotable.h"
#include "core/symbols/jitmap.h"
#include "core/symbols/kernelsymbols.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/namelesscode.h"
#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolname.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

namespace corelane {
namespace {

struct ModuleSymbols {
    /// For each of the module's locations; empty if it has no file.
    std::vector<SourceFrames> frames;
    std::string warning;
};

/// The one frame of code that has no debug information. Frames of one name share their function.
class PlainFrames {
public:
    SourceFrames operator()(const std::string &name)
    {
        std::shared_ptr<const SourceFunction> &function = m_functions[name];
        if (!function)
            function = std::make_shared<const SourceFunction>(SourceFunction{name});
        return {{function, m_noFile}};
    }

private:
    std::unordered_map<std::string, std::shared_ptr<const SourceFunction>> m_functions;
    std::shared_ptr<const std::string> m_noFile = std::make_shared<const std::string>();
};

ModuleSymbols symbolsOfNames(const std::vector<std::string> &names)
{
    ModuleSymbols symbols;
    symbols.frames.reserve(names.size());
    PlainFrames plainFrames;
    for (const std::string &name : names)
        symbols.frames.push_back(name.empty() ? SourceFrames() : plainFrames(name));
    return symbols;
}

std::vector<std::uint64_t> addressesToLookUp(const Module &module, const Profile &profile)
{
    std::vector<std::uint64_t> addresses;
    addresses.reserve(module.locations.size());
    for (const std::uint32_t index : module.locations)
        addresses.push_back(profile.locations[index].address - profile.locations[index].isReturnAddress);
    return addresses;
}

/// A stub of the procedure linkage table is named after its target, and a stripped function after where it starts.
void nameTheRest(std::vector<SourceFrames> &frames, const ElfAddresses &elfAddresses, const ElfFile &file,
                 const Module &module, const Job &job)
{
    std::vector<std::size_t> nameless;
    std::vector<std::uint64_t> addresses;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        if (frames[index].empty() && elfAddresses[index]) {
            nameless.push_back(index);
            addresses.push_back(*elfAddresses[index]);
        }
    }
    const std::vector<std::string> targets = shownNames(stubTargetsAt(file, addresses), job);
    const std::vector<std::uint64_t> starts = functionStartsAt(file, addresses);
    const std::vector<std::string> goFunctions = goFunctionsAt(file, addresses);
    PlainFrames plainFrames;
    for (std::size_t index = 0; index < nameless.size(); ++index) {
        const LoadSegment *segment = starts[index] == addresses[index] ? nullptr : file.segmentAtAddress(starts[index]);
        if (!targets[index].empty())
            frames[nameless[index]] = plainFrames(targets[index] + "@plt");
        else if (!goFunctions[index].empty())
            frames[nameless[index]] = plainFrames(goFunctions[index]);
        else if (segment)
            frames[nameless[index]] = plainFrames(
                fmt::format("{}+{:#x}", module.name, starts[index] - segment->address + segment->fileOffset));
    }
}

std::string warningOfNoBinary(const Module &module, const std::string &refusal)
{
    if (!refusal.empty())
        return refusal + " Its functions are shown as offsets; name the right file with --binary.";
    if (module.path == kernelPath)
        return "No symbols were found for the recorded kernel, so its functions are shown as offsets. Give a copy of "
               "its "
               "/proc/kallsyms, made as root, with --kallsyms, or its vmlinux with --binary.";
    return module.isFile()
        ? fileMessage(module.path, {}, "no such ELF file was found, so its functions are shown as offsets",
                      fmt::format("Put {} beside the input, or name it with --binary.", module.name))
        : "";
}

ModuleSymbols symbolsOfBinary(const Module &module, const Profile &profile, const SymbolSearch &search, const Job &job)
{
    BinaryChoice choice = chooseBinary(module, profile, search);
    if (!choice.binary)
        choice.binary = fetchedBinaryOf(module, search, job);
    if (!choice.binary)
        return {.warning = warningOfNoBinary(module, choice.refusal)};
    const ModuleFile file(std::move(choice.binary), search, job);
    const std::filesystem::path &path = file.binary().path();
    const ElfAddresses addresses = elfAddressesOf(module, profile, file.binary());
    ModuleFile::Answer answer = file.frames(addresses, ModuleFile::Source::DwarfOrSymbols, job);
    ModuleSymbols symbols{std::move(answer.frames)};
    nameTheRest(symbols.frames, addresses, file.binary(), module, job);
    if (!choice.misfit.empty())
        symbols.warning = fileMessage(
            path, {}, fmt::format("this may not be the build of {} that was recorded: {}", module.name, choice.misfit),
            "If its names look wrong, name the right file with --binary.");
    else if (!answer.warning.empty())
        symbols.warning = std::move(answer.warning);
    else if (!file.staleDebugFile().empty())
        symbols.warning = fileMessage(file.staleDebugFile(), {},
                                      fmt::format("this debug file belongs to another build of {}", module.name),
                                      "Lines and inlined functions are missing until it is replaced.");
    else if (std::ranges::any_of(search.binaries,
                                 [&](const auto &given) { return choice.refusal.starts_with(given.native() + ':'); }))
        symbols.warning = fmt::format("{} {} is used instead.", choice.refusal, path.string());
    return symbols;
}

ModuleSymbols symbolsOfGeneratedCode(const Module &module, const Profile &profile, const SymbolSearch &search,
                                     const Job &job)
{
    if (const std::filesystem::path map = findJitMap(module.pid, search); !map.empty())
        return symbolsOfNames(jitNamesAt(*openDecompressed(map), map, addressesToLookUp(module, profile), job));
    // Where a jitdump has named the rest, a few stubs are left over.
    if (std::ranges::count(profile.functions, jitName, &Function::module) > 0)
        return {};
    return {.warning =
                "Code that was generated at run time is shown as offsets, since no perf-PID.map names it. Run Node "
                "with --perf-basic-prof, Java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit or Python "
                "with -X perf, and keep the map in /tmp or beside the input."};
}

/// The kernel's table is read once for it and all its modules, by the first that needs it.
class ModuleSymbolizer {
public:
    ModuleSymbolizer(const Profile &profile, const SymbolSearch &search) : m_profile(profile), m_search(search) {}

    ModuleSymbols symbolsOf(const Module &module, const Job &job)
    {
        if (module.isAnonymous && module.pid > 0)
            return symbolsOfGeneratedCode(module, m_profile, m_search, job);
        const bool isGiven =
            !module.candidates.empty() && std::ranges::count(m_search.binaries, module.candidates.front()) > 0;
        if (module.pid == Mapping::kernelPid && !isGiven) {
            const std::vector<std::string_view> names = kernel(job).symbolsAt(
                m_profile.mappings[module.mappings.front()], addressesToLookUp(module, m_profile));
            if (!names.empty())
                return symbolsOfNames(shownNames(names, job));
        }
        return symbolsOfBinary(module, m_profile, m_search, job);
    }

private:
    const KernelSymbols &kernel(const Job &job)
    {
        const std::scoped_lock lock(m_mutex);
        if (!m_kernel) {
            const auto mapping = std::ranges::find(m_profile.mappings, kernelPath, &Mapping::path);
            m_kernel.emplace(mapping == m_profile.mappings.end() ? Mapping() : *mapping, m_search, job);
        }
        return *m_kernel;
    }

    const Profile &m_profile;
    const SymbolSearch &m_search;
    std::mutex m_mutex;
    std::optional<KernelSymbols> m_kernel;
};

Frame namelessFrame(const Location &location, const Profile &profile, ProfileBuilder &names)
{
    return names.frame(namelessNameOf(location, profile),
                       location.mapping == Mapping::none ? "" : moduleNameOf(profile.mappings[location.mapping]));
}

void giveFrames(Profile &profile, const std::vector<Module> &modules, const std::vector<ModuleSymbols> &symbols)
{
    ProfileBuilder names({.functions = std::move(profile.functions),
                          .files = std::move(profile.files),
                          .symbols = std::move(profile.symbols)});
    for (std::size_t index = 0; index < modules.size(); ++index) {
        const Module &module = modules[index];
        const std::string_view moduleName = module.isAnonymous ? jitName : module.name;
        for (std::size_t at = 0; at < symbols[index].frames.size(); ++at) {
            Location &location = profile.locations[module.locations[at]];
            location.frames.reserve(symbols[index].frames[at].size());
            for (const SourceFrame &frame : symbols[index].frames[at])
                location.frames.push_back(frame.function->name.empty()
                                              ? namelessFrame(location, profile, names)
                                              : names.frame(frame.function->name, moduleName, *frame.file, frame.line,
                                                            withoutCompilerSuffixes(frame.function->linkageName)));
        }
    }
    for (Location &location : profile.locations) {
        if (location.frames.empty())
            location.frames = {namelessFrame(location, profile, names)};
    }
    profile.functions = std::move(names.profile().functions);
    profile.files = std::move(names.profile().files);
    profile.symbols = std::move(names.profile().symbols);
}

bool isSymbolized(const Profile &profile)
{
    return std::ranges::none_of(profile.locations, [](const Location &location) { return location.frames.empty(); });
}

/// Returns the index in `all` of each of them.
std::vector<std::uint32_t> addNamelessLocations(const Profile &profile, ProfileBuilder &all)
{
    std::vector<std::uint32_t> mappings;
    mappings.reserve(profile.mappings.size());
    for (const Mapping &mapping : profile.mappings)
        mappings.push_back(all.mapping(mapping));
    // The functions that have names already tell whether a jitdump was read.
    for (const Function &function : profile.functions)
        all.frame(function.name, function.module);
    std::vector<std::uint32_t> places;
    for (const Location &location : profile.locations) {
        if (location.frames.empty())
            places.push_back(all.location(
                {location.address, location.mapping == Mapping::none ? Mapping::none : mappings[location.mapping],
                 location.isReturnAddress}));
    }
    return places;
}

Profile withFramesFrom(const Profile &all, std::span<const std::uint32_t> places, Profile profile)
{
    ProfileBuilder names({.functions = std::move(profile.functions),
                          .files = std::move(profile.files),
                          .symbols = std::move(profile.symbols)});
    auto place = places.begin();
    for (Location &location : profile.locations) {
        if (!location.frames.empty())
            continue;
        location.frames = all.locations[*place++].frames;
        for (Frame &frame : location.frames) {
            const Function &function = all.functions[frame.function];
            frame = names.frame(function.name, function.module, all.files[frame.file], frame.line,
                                all.symbols[frame.symbol]);
        }
    }
    profile.functions = std::move(names.profile().functions);
    profile.files = std::move(names.profile().files);
    profile.symbols = std::move(names.profile().symbols);
    profile.warnings.insert(profile.warnings.end(), all.warnings.begin(), all.warnings.end());
    profile.missingModules = all.missingModules;
    return profile;
}

} // namespace

void symbolize(Profile &profile, const SymbolSearch &search, const Job &job)
{
    if (isSymbolized(profile))
        return;
    std::vector<Module> modules = modulesOf(profile, search, profile.warnings);
    std::erase_if(modules, [](const Module &module) { return module.locations.empty(); });
    ModuleSymbolizer symbolizer(profile, search);
    std::vector<ModuleSymbols> symbols(modules.size());
    parallelFor(job, modules.size(),
                [&](const Task &task) { symbols[task.index] = symbolizer.symbolsOf(modules[task.index], task.job); });
    giveFrames(profile, modules, symbols);
    std::set<std::string_view> said{""};
    for (std::size_t index = 0; index < modules.size(); ++index) {
        if (!said.insert(symbols[index].warning).second)
            continue;
        profile.warnings.push_back(symbols[index].warning);
        if (symbols[index].frames.empty() && !modules[index].isAnonymous)
            profile.missingModules.push_back(modules[index].name);
    }
}

void symbolizeTrace(Trace &trace, const SymbolOptions &options, const Job &job)
{
    if (std::ranges::all_of(trace.profiles, [](const auto &profile) { return isSymbolized(*profile); }))
        return;
    const SymbolSearch search = symbolSearchFor(trace.paths.at(0), options);
    if (trace.profiles.size() == 1) {
        Profile profile = *trace.profiles.front();
        const auto knownWarnings = std::ssize(profile.warnings);
        symbolize(profile, search, job);
        trace.warnings.insert(trace.warnings.end(), profile.warnings.begin() + knownWarnings, profile.warnings.end());
        trace.profiles.front() = std::make_shared<const Profile>(std::move(profile));
        return;
    }
    // One profile of all the locations, so that each module is read once and warned of once.
    ProfileBuilder builder;
    std::vector<std::vector<std::uint32_t>> places;
    places.reserve(trace.profiles.size());
    for (const std::shared_ptr<const Profile> &profile : trace.profiles)
        places.push_back(addNamelessLocations(*profile, builder));
    Profile all = builder.finish();
    symbolize(all, search, job);
    trace.warnings.insert(trace.warnings.end(), all.warnings.begin(), all.warnings.end());
    for (std::size_t index = 0; index < places.size(); ++index)
        trace.profiles[index] =
            std::make_shared<const Profile>(withFramesFrom(all, places[index], *trace.profiles[index]));
}

} // namespace corelane
