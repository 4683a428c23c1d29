#include "core/import/stacktree.h"

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/symbols/profilebuilder.h"

namespace corelane {
namespace {

/// The last sample gets the mean of the others.
void giveTimeToNextSample(Profile &profile)
{
    std::vector<Sample> &samples = profile.samples;
    const Time length = samples.back().time - samples.front().time;
    if (length <= 0 || length > limits::time / 2)
        return;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        samples[index].count = 1;
        samples[index].value =
            index + 1 < samples.size() ? samples[index + 1].time - samples[index].time : length / Time(index);
    }
    profile.name = "wall-clock";
    profile.unit = "nanoseconds";
    profile.hasPeriods = true;
}

} // namespace

void StackTree::finish(Trace &trace, Diagnostics &diagnostics, const Job &job) const
{
    // Each stack is spelt out, so a small but deep tree could ask for any amount of memory.
    constexpr std::int64_t mostFrames = 200'000'000;
    if (m_samples.empty())
        return;
    const bool isWeighted = std::ranges::any_of(m_samples, [](const NodeSample &sample) { return sample.weight != 1; });
    ProfileBuilder builder({.unit = isWeighted ? "events" : "samples", .timed = true, .hasAddresses = false});
    IdMap<std::uint32_t> locationOfNode;
    for (const auto &[id, node] : m_nodes) {
        if (!node.function.empty())
            locationOfNode[id] =
                builder.location({.frames = {builder.frame(node.function, node.module, node.file, node.line)}});
    }
    std::int64_t frames = 0;
    const auto stackOf = [&](std::uint64_t leaf) {
        job.checkStop();
        std::vector<std::uint32_t> locations;
        std::size_t depth = 0;
        for (auto node = m_nodes.find(leaf); node != m_nodes.end();) {
            if (++depth > limits::depth || ++frames > mostFrames)
                diagnostics.fail("its call stacks are circular, or past the limit of "
                                     + formatCount(limits::depth, "frame") + " each and " + formatCount(mostFrames)
                                     + " in all",
                                 "Check the file for damage.");
            if (const auto location = locationOfNode.find(node->first); location != locationOfNode.end())
                locations.push_back(location->second);
            node = node->second.parent ? m_nodes.find(*node->second.parent) : m_nodes.end();
        }
        if (locations.empty())
            locations.push_back(builder.location({.frames = {builder.frame("[unknown]")}}));
        return builder.stack(locations);
    };
    IdMap<std::uint32_t> stackOfNode;
    for (const NodeSample &sample : m_samples) {
        if (!stackOfNode.contains(sample.node))
            stackOfNode[sample.node] = stackOf(sample.node);
        builder.add(
            {.time = sample.time, .value = sample.weight, .stack = stackOfNode[sample.node], .thread = sample.thread});
    }
    Profile profile = builder.finish();
    if (m_weighsByTime)
        giveTimeToNextSample(profile);
    trace.profiles.push_back(std::make_shared<const Profile>(std::move(profile)));
}

} // namespace corelane
