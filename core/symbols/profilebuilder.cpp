#include "core/symbols/profilebuilder.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/symbols/symbolname.h"

#include <tsl/robin_map.h>
#include <xxhash.h>

#include <array>
#include <utility>

namespace corelane {
namespace {

template<class Items>
std::uint64_t hashOfItems(const Items &items, std::uint64_t seed = 0)
{
    return XXH3_64bits_withSeed(items.data(), items.size() * sizeof(typename Items::value_type), seed);
}

std::uint64_t hashOfMapping(const Mapping &mapping)
{
    return hashOfItems(mapping.path, hashOfItems(std::array{mapping.start, mapping.end, mapping.offset}));
}

std::uint64_t hashOfLocation(const Location &location)
{
    const std::uint64_t place = std::uint64_t(location.mapping) * 2 + location.isReturnAddress;
    const std::uint64_t hash = hashOfItems(std::array{location.address, place});
    return location.frames.empty() ? hash : hashOfItems(location.frames, hash);
}

/// Finds the items of a list by their hash, without a second copy of them. One whose hash is taken has the next free.
class ListIndex {
public:
    template<class Item, class Hash>
    ListIndex(const std::vector<Item> &items, Hash hashOf)
    {
        m_positions.reserve(items.size());
        for (std::uint32_t position = 0; position < items.size(); ++position) {
            std::uint64_t hash = hashOf(items[position]);
            while (!m_positions.try_emplace(hash, position).second && items[m_positions[hash]] != items[position])
                ++hash;
        }
    }

    /// The position of the item that `matches`, which is made if there is none.
    template<class Item, class Matches, class Make>
    std::uint32_t intern(std::vector<Item> &items, std::uint64_t hash, Matches matches, Make make)
    {
        for (;; ++hash) {
            const auto [entry, isNew] = m_positions.try_emplace(hash, std::uint32_t(items.size()));
            if (isNew)
                items.push_back(make());
            if (isNew || matches(items[entry->second]))
                return entry->second;
        }
    }

    template<class Item, class Key>
    std::uint32_t intern(std::vector<Item> &items, std::uint64_t hash, const Key &key)
    {
        return intern(
            items, hash, [&](const Item &item) { return item == key; }, [&] { return Item(key); });
    }

private:
    tsl::robin_map<std::uint64_t, std::uint32_t> m_positions;
};

} // namespace

struct ProfileBuilder::State {
    static constexpr std::uint32_t noSample = UINT32_MAX;

    Profile profile;
    ListIndex mappings{profile.mappings, hashOfMapping};
    ListIndex functions{profile.functions, [](const Function &function) {
                            return hashOfItems(function.name, hashOfItems(function.module));
                        }};
    ListIndex files{profile.files, [](const std::string &file) { return hashOfItems(file); }};
    ListIndex symbols{profile.symbols, [](const std::string &symbol) { return hashOfItems(symbol); }};
    ListIndex locations{profile.locations, hashOfLocation};
    ListIndex stacks{profile.stacks, [](const std::vector<std::uint32_t> &stack) { return hashOfItems(stack); }};
    std::vector<std::uint32_t> sampleOfStack;
    std::uint64_t magnitude = 0;
};

ProfileBuilder::ProfileBuilder(Profile profile)
{
    const std::vector<Sample> samples = std::exchange(profile.samples, {});
    m_state = std::make_unique<State>(State{std::move(profile)});
    for (const Sample &sample : samples)
        add(sample);
}

ProfileBuilder::~ProfileBuilder() = default;
ProfileBuilder::ProfileBuilder(ProfileBuilder &&other) noexcept = default;
ProfileBuilder &ProfileBuilder::operator=(ProfileBuilder &&other) noexcept = default;

std::uint32_t ProfileBuilder::mapping(const Mapping &mapping)
{
    return m_state->mappings.intern(profile().mappings, hashOfMapping(mapping), mapping);
}

Frame ProfileBuilder::frame(std::string_view function, std::string_view module, std::string_view file,
                            std::uint32_t line, std::string_view symbol)
{
    return {m_state->functions.intern(
                profile().functions, hashOfItems(function, hashOfItems(module)),
                [&](const Function &known) { return known.name == function && known.module == module; },
                [&] {
                    return Function{std::string(function), std::string(module)};
                }),
            file.empty() ? 0 : m_state->files.intern(profile().files, hashOfItems(file), file), line,
            isMangled(symbol) ? m_state->symbols.intern(profile().symbols, hashOfItems(symbol), symbol) : 0};
}

std::uint32_t ProfileBuilder::location(const Location &location)
{
    return m_state->locations.intern(profile().locations, hashOfLocation(location), location);
}

std::uint32_t ProfileBuilder::stack(std::span<const std::uint32_t> locations)
{
    if (locations.size() > limits::depth)
        throw Error("a call stack is deeper than the limit of " + formatCount(limits::depth, "frame"));
    return m_state->stacks.intern(
        profile().stacks, hashOfItems(locations),
        [&](const std::vector<std::uint32_t> &known) { return std::ranges::equal(known, locations); },
        [&] { return std::vector(locations.begin(), locations.end()); });
}

void ProfileBuilder::add(const Sample &sample)
{
    State &state = *m_state;
    state.magnitude += sample.value < 0 ? 0 - std::uint64_t(sample.value) : std::uint64_t(sample.value);
    if (state.magnitude > INT64_MAX)
        throw Error("the profile's values add up to more than 63 bits can hold");
    std::vector<Sample> &samples = state.profile.samples;
    if (!state.profile.timed) {
        state.sampleOfStack.resize(state.profile.stacks.size(), State::noSample);
        std::uint32_t &known = state.sampleOfStack[sample.stack];
        if (known != State::noSample) {
            samples[known].value += sample.value;
            samples[known].count += sample.count;
            return;
        }
        known = std::uint32_t(samples.size());
    }
    samples.push_back(sample);
}

Profile &ProfileBuilder::profile()
{
    return m_state->profile;
}

Profile ProfileBuilder::finish()
{
    Profile result = std::move(profile());
    m_state.reset();
    if (!std::ranges::is_sorted(result.samples, {}, &Sample::time))
        std::ranges::stable_sort(result.samples, {}, &Sample::time);
    return result;
}

} // namespace corelane
