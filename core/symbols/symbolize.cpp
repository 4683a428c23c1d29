#include "core/symbols/symbolize.h"

#include "core/base/error.h"
#include "core/symbols/modulefile.h"
#include "core/symbols/modulesearch.h"
#include "core/symbols/profilebuilder.h"
#include "core/symbols/symbolname.h"

#include <fmt/format.h>

#include <algorithm>

namespace corelane {
namespace {

struct ModuleSymbols {
    /// For each of the module's locations; empty if it has no file.
    std::vector<SourceFrames> frames;
    std::string warning;
};

ElfAddresses elfAddressesOf(const Module &module, const Profile &profile, const ElfFile &file)
{
    ElfAddresses addresses;
    addresses.reserve(module.locations.size());
    for (const std::uint32_t index : module.locations) {
        const Location &location = profile.locations[index];
        addresses.push_back(
            elfAddressOf(location.address - location.isReturnAddress, profile.mappings[location.mapping], file));
    }
    return addresses;
}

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
    if (!module.buildId.empty())
        return "";
    const Mapping &firstMapping = profile.mappings[profile.locations[module.locations.front()].mapping];
    if (!search.isRecordedCode && !fitsCodeOf(firstMapping, file))
        return "its code has another size or place than the recorded mapping";
    // An unwinder may leave a few wild addresses, but not most.
    const ElfAddresses addresses = elfAddressesOf(module, profile, file);
    const auto outside = std::ranges::count_if(addresses, [](const auto &address) { return !address; });
    return outside * 2 > std::ssize(addresses) ? "most recorded addresses lie outside its code" : "";
}

/// Without a build ID or recorded code, only its date tells that a program was rebuilt in place.
bool changedSinceRecording(const std::filesystem::path &file, const Module &module, const SymbolSearch &search)
{
    std::error_code ignored;
    return search.inputModified && module.buildId.empty() && !search.isRecordedCode
        && std::filesystem::equivalent(file, module.path, ignored)
        && std::filesystem::last_write_time(file, ignored) > *search.inputModified;
}

struct Choice {
    std::unique_ptr<ElfFile> binary;
    std::string_view misfit;
    /// The message about the first candidate that was refused.
    std::string refusal;
};

/// The first candidate that is not refused. If it does not fit, a later `--binary` that does takes its place.
Choice chooseBinary(const Module &module, const Profile &profile, const SymbolSearch &search)
{
    Choice choice;
    for (const std::filesystem::path &candidate : module.candidates) {
        if (choice.binary && (choice.misfit.empty() || std::ranges::count(search.binaries, candidate) == 0))
            break;
        std::unique_ptr<ElfFile> binary = ElfFile::open(candidate);
        if (!binary)
            continue;
        if (const std::string mismatch = mismatchOf(*binary, module, profile, search); !mismatch.empty()) {
            if (choice.refusal.empty())
                choice.refusal = fileMessage(
                    candidate, {},
                    fmt::format("this is not the build of {} that was recorded: {}", module.name, mismatch));
        } else if (const std::string_view misfit = misfitOf(*binary, module, profile, search);
                   !choice.binary || misfit.empty()) {
            choice.binary = std::move(binary);
            choice.misfit = misfit;
        }
    }
    return choice;
}

ModuleSymbols symbolsOf(const Module &module, const Profile &profile, const SymbolSearch &search, const Job &job)
{
    ModuleSymbols symbols;
    Choice choice = chooseBinary(module, profile, search);
    if (!choice.binary) {
        if (!choice.refusal.empty())
            symbols.warning =
                choice.refusal + " Its functions are shown as offsets; name the right file with --binary.";
        else if (module.isFile())
            symbols.warning =
                fileMessage(module.path, {}, "no such ELF file was found, so its functions are shown as offsets",
                            fmt::format("Put {} beside the input, or name it with --binary.", module.name));
        return symbols;
    }
    const ModuleFile file(std::move(choice.binary), search.binaries);
    const std::filesystem::path &path = file.binary().path();
    ModuleFile::Answer answer =
        file.frames(elfAddressesOf(module, profile, file.binary()), ModuleFile::Source::DwarfOrSymbols, job);
    symbols.frames = std::move(answer.frames);
    if (!choice.misfit.empty())
        symbols.warning = fileMessage(
            path, {}, fmt::format("this may not be the build of {} that was recorded: {}", module.name, choice.misfit),
            "If its names look wrong, name the right file with --binary.");
    else if (changedSinceRecording(path, module, search))
        symbols.warning =
            fileMessage(path, {}, "this is newer than the profile, so its names are wrong if it was rebuilt",
                        "Record again, or name the earlier build with --binary.");
    else if (!answer.warning.empty())
        symbols.warning = std::move(answer.warning);
    else if (!file.staleDebugFile().empty())
        symbols.warning = fileMessage(file.staleDebugFile(), {},
                                      fmt::format("this debug file belongs to another build of {}", module.name),
                                      "Lines and inlined functions are missing until it is replaced.");
    else if (!choice.refusal.empty())
        symbols.warning = fmt::format("{} {} is used instead.", choice.refusal, path.string());
    return symbols;
}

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
        for (std::size_t at = 0; at < symbols[index].frames.size(); ++at) {
            Location &location = profile.locations[module.locations[at]];
            location.frames.reserve(symbols[index].frames[at].size());
            for (const SourceFrame &frame : symbols[index].frames[at])
                location.frames.push_back(frame.function->name.empty()
                                              ? namelessFrame(location, profile, names)
                                              : names.frame(frame.function->name, module.name, *frame.file, frame.line,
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

SymbolSearch symbolSearchFor(const std::filesystem::path &input, const SymbolOptions &options)
{
    std::error_code failure;
    SymbolSearch search{options.binaries,
                        {std::filesystem::is_directory(input, failure) ? input : input.parent_path()}};
    if (const auto modified = std::filesystem::last_write_time(input, failure); !failure)
        search.inputModified = modified;
    return search;
}

void symbolize(Profile &profile, const SymbolSearch &search, const Job &job)
{
    if (isSymbolized(profile))
        return;
    const std::vector<Module> modules = modulesToSymbolize(profile, search, profile.warnings);
    std::vector<ModuleSymbols> symbols(modules.size());
    parallelFor(job, modules.size(), [&](const Task &task) {
        symbols[task.index] = symbolsOf(modules[task.index], profile, search, task.job);
    });
    giveFrames(profile, modules, symbols);
    for (std::size_t index = 0; index < modules.size(); ++index) {
        if (symbols[index].warning.empty())
            continue;
        profile.warnings.push_back(symbols[index].warning);
        if (symbols[index].frames.empty())
            profile.missingModules.push_back(modules[index].name);
    }
}

void symbolizeTrace(Trace &trace, const SymbolOptions &options, const Job &job)
{
    if (std::ranges::all_of(trace.profiles, [](const auto &profile) { return isSymbolized(*profile); }))
        return;
    // One profile of all the locations, so that each module is read once and warned of once.
    ProfileBuilder builder;
    std::vector<std::vector<std::uint32_t>> places;
    for (const std::shared_ptr<const Profile> &profile : trace.profiles)
        places.push_back(addNamelessLocations(*profile, builder));
    Profile all = builder.finish();
    symbolize(all, symbolSearchFor(trace.paths.at(0), options), job);
    trace.warnings.insert(trace.warnings.end(), all.warnings.begin(), all.warnings.end());
    for (std::size_t index = 0; index < places.size(); ++index)
        trace.profiles[index] =
            std::make_shared<const Profile>(withFramesFrom(all, places[index], *trace.profiles[index]));
}

} // namespace corelane
