#include "core/formats/perf/attachedjitmaps.h"

#include "core/symbols/jitmap.h"
#include "core/symbols/profilebuilder.h"

#include <map>

namespace corelane::perf {

void applyAttachedJitMaps(Attachments &attachments, Profile &profile, const Job &job)
{
    std::map<std::int32_t, std::vector<Location *>> locationsByPid;
    for (Location &location : profile.locations) {
        if (location.mapping != Mapping::none && profile.mappings[location.mapping].isAnonymous())
            locationsByPid[profile.mappings[location.mapping].pid].push_back(&location);
    }
    ProfileBuilder builder({.functions = std::move(profile.functions)});
    for (const auto &[pid, locations] : locationsByPid) {
        std::vector<std::uint64_t> addresses;
        addresses.reserve(locations.size());
        for (const Location *location : locations)
            addresses.push_back(location->address - (location->isReturnAddress ? 1 : 0));
        const std::string map = jitMapName(pid);
        std::vector<std::string> names;
        attachments.read(
            {map}, [&](ByteStream &content, std::uint32_t) { names = jitNamesAt(content, map, addresses, job); }, job);
        for (std::size_t index = 0; index < names.size(); ++index) {
            if (!names[index].empty())
                *locations[index] = {locations[index]->address,
                                     Mapping::none,
                                     locations[index]->isReturnAddress,
                                     {builder.frame(names[index], jitName)}};
        }
    }
    profile.functions = std::move(builder.profile().functions);
}

} // namespace corelane::perf
