#include "core/trace/stacktotals.h"

#include "core/symbols/profilebuilder.h"

#include <optional>

namespace corelane {

std::vector<StackTotal> stackTotals(const Profile &profile)
{
    std::vector<std::optional<std::int64_t>> sums(profile.stacks.size());
    for (const Sample &sample : profile.samples)
        sums[sample.stack] = sums[sample.stack].value_or(0) + sample.value;
    std::vector<StackTotal> totals;
    for (std::uint32_t stack = 0; stack < sums.size(); ++stack) {
        if (sums[stack])
            totals.push_back({stack, *sums[stack]});
    }
    return totals;
}

std::vector<std::uint32_t> distinctStackNumbers(const Profile &profile, const Job &job)
{
    ProfileBuilder plain;
    std::vector<std::uint32_t> plainLocations;
    plainLocations.reserve(profile.locations.size());
    for (const Location &location : profile.locations) {
        Location named{.address = location.address};
        for (const Frame &frame : location.frames)
            named.frames.push_back(plain.frame(profile.functions[frame.function].name));
        plainLocations.push_back(plain.location(named));
    }
    std::vector<std::uint32_t> numbers;
    std::vector<std::uint32_t> locations;
    for (const std::vector<std::uint32_t> &stack : profile.stacks) {
        job.checkStop();
        locations.clear();
        for (const std::uint32_t location : stack)
            locations.push_back(plainLocations[location]);
        numbers.push_back(plain.stack(locations));
    }
    return numbers;
}

std::vector<StackTotal> distinctStackTotals(const Profile &profile, const Job &job)
{
    const std::vector<std::uint32_t> numbers = distinctStackNumbers(profile, job);
    std::vector<std::size_t> rowOfNumber(numbers.size(), SIZE_MAX);
    std::vector<StackTotal> totals;
    for (const StackTotal &total : stackTotals(profile)) {
        std::size_t &row = rowOfNumber[numbers[total.stack]];
        if (row == SIZE_MAX) {
            row = totals.size();
            totals.push_back({total.stack});
        }
        totals[row].value += total.value;
    }
    return totals;
}

std::vector<std::string_view> frameNames(const Profile &profile, std::uint32_t stack)
{
    std::vector<std::string_view> names;
    for (const std::uint32_t location : profile.stacks[stack]) {
        for (const Frame &frame : profile.locations[location].frames)
            names.emplace_back(profile.functions[frame.function].name);
    }
    return names;
}

} // namespace corelane
