#include "core/trace/stacktotals.h"

#include "core/base/stringpool.h"

#include <algorithm>

namespace corelane {

std::vector<StackTotal> stackTotals(const Profile &profile)
{
    constexpr std::uint32_t noSamples = UINT32_MAX;
    std::vector<StackTotal> totals(profile.stacks.size(), {noSamples});
    for (const Sample &sample : profile.samples) {
        StackTotal &total = totals[sample.stack];
        total = {sample.stack, total.value + sample.value, total.count + sample.count};
    }
    std::erase_if(totals, [](const StackTotal &total) { return total.stack == noSamples; });
    return totals;
}

std::int64_t meanPeriodOf(const Profile &profile)
{
    if (!profile.hasPeriods)
        return 1;
    StackTotal recorded;
    for (const Sample &sample : profile.samples) {
        recorded.value += sample.count > 0 ? sample.value : 0;
        recorded.count += sample.count;
    }
    return std::max<std::int64_t>(1, recorded.count > 0 ? recorded.value / recorded.count : profile.periodNanoseconds);
}

std::vector<std::uint32_t> distinctStackNumbers(const Profile &profile, const Job &job)
{
    const auto bytesOf = []<class Number>(const std::vector<Number> &numbers) {
        return std::string_view(reinterpret_cast<const char *>(numbers.data()), numbers.size() * sizeof(Number));
    };
    StringPool names;
    StringPool distinctLocations;
    StringPool distinctStacks;
    std::vector<std::uint32_t> plainLocations;
    plainLocations.reserve(profile.locations.size());
    for (const Location &location : profile.locations) {
        std::vector<std::uint64_t> named{location.address};
        for (const Frame &frame : location.frames)
            named.push_back(names.intern(profile.functions[frame.function].name));
        plainLocations.push_back(distinctLocations.intern(bytesOf(named)));
    }
    std::vector<std::uint32_t> numbers;
    std::vector<std::uint32_t> locations;
    for (const std::vector<std::uint32_t> &stack : profile.stacks) {
        job.checkStop();
        locations.clear();
        for (const std::uint32_t location : stack)
            locations.push_back(plainLocations[location]);
        numbers.push_back(distinctStacks.intern(bytesOf(locations)));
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
        totals[row].count += total.count;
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
