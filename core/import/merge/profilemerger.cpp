#include "core/import/merge/profilemerger.h"

#include "core/symbols/profilebuilder.h"

#include <fmt/format.h>

namespace corelane {
namespace {

bool countTheSame(const Profile &a, const Profile &b)
{
    return a.name == b.name && a.unit == b.unit && a.timed == b.timed && a.hasPeriods == b.hasPeriods
        && a.periodNanoseconds == b.periodNanoseconds && a.labelSets.empty() && b.labelSets.empty();
}

Profile joinProfiles(const Profile &first, const Profile &second)
{
    ProfileBuilder builder(first);
    std::vector<std::uint32_t> locations;
    locations.reserve(second.locations.size());
    for (Location location : second.locations) {
        if (location.mapping != Mapping::none)
            location.mapping = builder.mapping(second.mappings[location.mapping]);
        for (Frame &frame : location.frames) {
            const Function &function = second.functions[frame.function];
            frame = builder.frame(function.name, function.module, second.files[frame.file], frame.line,
                                  second.symbols[frame.symbol]);
        }
        locations.push_back(builder.location(location));
    }
    std::vector<std::uint32_t> stacks;
    stacks.reserve(second.stacks.size());
    for (std::vector<std::uint32_t> stack : second.stacks) {
        for (std::uint32_t &location : stack)
            location = locations[location];
        stacks.push_back(builder.stack(stack));
    }
    for (Sample sample : second.samples) {
        sample.stack = stacks[sample.stack];
        builder.add(sample);
    }
    Profile joined = builder.finish();
    joined.hasAddresses &= second.hasAddresses;
    for (const auto list : {&Profile::warnings, &Profile::missingModules})
        std::ranges::copy_if(second.*list, std::back_inserter(joined.*list),
                             [&](const std::string &text) { return std::ranges::count(first.*list, text) == 0; });
    return joined;
}

} // namespace

void addProfile(std::vector<std::shared_ptr<const Profile>> &merged, Profile profile, const std::string &input,
                const Renumbering &renumbering)
{
    for (Sample &sample : profile.samples) {
        sample.time = profile.timed ? renumbering.time(sample.time) : 0;
        sample.thread = renumbering.thread(sample.thread);
    }
    const auto alike = std::ranges::find_if(merged, [&](const auto &other) { return countTheSame(*other, profile); });
    if (alike != merged.end()) {
        *alike = std::make_shared<const Profile>(joinProfiles(**alike, profile));
        return;
    }
    if (profile.name.empty()
        || std::ranges::any_of(merged, [&](const auto &other) { return other->name == profile.name; }))
        profile.name = profile.name.empty() ? input : fmt::format("{} of {}", profile.name, input);
    merged.push_back(std::make_shared<const Profile>(std::move(profile)));
}

} // namespace corelane
