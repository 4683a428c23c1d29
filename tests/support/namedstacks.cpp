#include "tests/support/namedstacks.h"

#include "core/symbols/profilebuilder.h"

namespace corelane::test {

Profile profileOfNamedStacks(const std::vector<NamedStack> &stacks, std::string_view file)
{
    ProfileBuilder builder({.timed = !stacks.empty() && stacks.front().thread != noThread, .hasAddresses = false});
    for (const NamedStack &stack : stacks) {
        std::vector<std::uint32_t> locations;
        for (std::string_view rest = stack.frames; !rest.empty();) {
            const std::string_view frame = rest.substr(0, rest.find('|'));
            rest.remove_prefix(std::min(rest.size(), frame.size() + 1));
            const std::size_t at = frame.find('@');
            const auto line =
                std::uint32_t(at == std::string_view::npos ? 0 : std::stoi(std::string(frame.substr(at + 1))));
            locations.push_back(builder.location({.frames = {builder.frame(frame.substr(0, at), "app", file, line)}}));
        }
        std::ranges::reverse(locations);
        builder.add({stack.time, stack.value, builder.stack(locations), stack.thread});
    }
    return builder.finish();
}

void addNamedAllocations(Trace &trace, const std::vector<NamedAllocation> &allocations)
{
    std::vector<NamedStack> stacks;
    stacks.reserve(allocations.size());
    for (const NamedAllocation &allocation : allocations)
        stacks.push_back({allocation.frames, std::int64_t(allocation.bytes)});
    Profile profile = profileOfNamedStacks(stacks, "heap.c");
    profile.unit = "bytes";
    HeapProfile heap{
        .schema = {HeapField::AllocCount, HeapField::TotalAccessCount, HeapField::TotalSize, HeapField::TotalLifetime}};
    for (std::uint64_t function = 0; function < profile.functions.size(); ++function)
        heap.records.push_back({.guid = function});
    for (const NamedAllocation &allocation : allocations) {
        HeapContext context;
        for (const std::uint32_t location : profile.stacks.at(heap.contexts.size()))
            context.frames.push_back({.guid = profile.locations[location].frames.front().function});
        context.info[HeapField::AllocCount] = allocation.count;
        context.info[HeapField::TotalSize] = allocation.bytes;
        context.info[HeapField::TotalLifetime] = allocation.milliseconds;
        context.info[HeapField::TotalAccessCount] = allocation.accesses;
        heap.contexts.push_back(std::move(context));
    }
    trace.profiles = {std::make_shared<const Profile>(std::move(profile))};
    trace.heap = std::make_shared<const HeapProfile>(std::move(heap));
}

} // namespace corelane::test
