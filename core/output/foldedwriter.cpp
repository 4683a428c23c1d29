#include "core/analysis/profile/queryprofile.h"
#include "core/base/text.h"
#include "core/io/outputfile.h"
#include "core/output/writer.h"
#include "core/trace/stacktotals.h"

#include <fmt/format.h>

#include <map>

namespace corelane::folded {
namespace {

std::map<std::string, std::int64_t> foldStacks(const Profile &profile, const Job &job)
{
    std::vector<std::string> names;
    names.reserve(profile.functions.size());
    for (const Function &function : profile.functions)
        std::ranges::replace(names.emplace_back(printable(function.name)), ';', ':');
    std::map<std::string, std::int64_t> values;
    for (const StackTotal &total : stackTotals(profile)) {
        job.checkStop();
        std::vector<std::string_view> leafFirst;
        for (const std::uint32_t location : profile.stacks[total.stack]) {
            for (const Frame &frame : profile.locations[location].frames)
                leafFirst.emplace_back(names[frame.function]);
        }
        values[fmt::to_string(fmt::join(leafFirst.rbegin(), leafFirst.rend(), ";"))] += total.value;
    }
    return values;
}

std::vector<std::string> writeFolded(const Query &query, const std::filesystem::path &output, const Job &job)
{
    const std::shared_ptr<const Profile> profile = requireProfile(query, job);
    // A clock's samples all have one period, so their number says the same. Other events are weighed by their periods.
    const std::int64_t unit =
        profile->unit == "nanoseconds" && profile->periodNanoseconds > 0 ? meanPeriodOf(*profile) : 1;
    OutputFile file(output);
    std::int64_t negative = 0;
    for (const auto &[stack, value] : foldStacks(*profile, job)) {
        if (value >= 0)
            file.write(fmt::format("{} {}\n", stack.empty() ? "[no stack]" : stack,
                                   value / unit + (value % unit * 2 >= unit)));
        else
            ++negative;
    }
    file.commit();
    std::vector<std::string> warnings = profileNotes(query, *profile);
    if (negative > 0)
        warnings.push_back(fmt::format("Left out {} with a negative value.", formatCount(negative, "stack")));
    return warnings;
}

const Registered<Writer> foldedWriter({"folded", 40, writeFolded});

} // namespace
} // namespace corelane::folded
