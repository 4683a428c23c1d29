#include "core/formats/otf/threadlog.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

#include <cmath>

namespace corelane::otf {

std::uint32_t ThreadLog::takeArguments()
{
    if (nextArguments.members().empty())
        return 0;
    const std::uint32_t set = argumentSets.add(nextArguments.members());
    nextArguments.clear();
    return set;
}

void ThreadLog::enter(Time time, std::uint64_t region)
{
    ++enters;
    if (open.size() == limits::depth)
        throw FileError(file, {}, "a thread has more than " + formatCount(limits::depth) + " regions open at once",
                        "Check that the program leaves each region that it enters.");
    const auto [label, isNew] = m_labelOfRegion.try_emplace(region, std::uint32_t(labels.size()));
    if (isNew)
        labels.emplace_back(region);
    open.open(region, std::uint32_t(slices.size()));
    slices.push_back({.span = {time, time}, .name = label->second, .arguments = takeArguments()});
}

void ThreadLog::leave(Time time, std::optional<std::uint64_t> region)
{
    ++leaves;
    const std::uint32_t more = takeArguments();
    const std::optional<std::uint32_t> index = open.close(region);
    if (!index) {
        ++unmatchedLeaves;
        return;
    }
    Slice &slice = slices[*index];
    slice.span.end = time;
    if (more != 0)
        slice.arguments = slice.arguments == 0
            ? more
            : argumentSets.add(fmt::format("{},{}", argumentSets[slice.arguments], argumentSets[more]));
}

void ThreadLog::instant(Time time, std::string_view name)
{
    auto label = m_labelOfName.find(name);
    if (label == m_labelOfName.end()) {
        label = m_labelOfName.emplace(name, std::uint32_t(labels.size())).first;
        labels.emplace_back(std::string(name));
    }
    slices.push_back({.span = {time, time}, .name = label->second, .arguments = takeArguments(), .isInstant = true});
}

void ThreadLog::message(Time time, bool isSend, MessageEnd end, std::uint64_t bytes)
{
    nextArguments.key(isSend ? "to" : "from").number(end.peer);
    nextArguments.key("bytes").number(bytes);
    nextArguments.key("tag").number(end.tag);
    nextArguments.key("communicator").number(end.communicator);
    end.instant = std::uint32_t(slices.size());
    end.region = open.size() > 0 ? open.newest().slice : Slice::noParent;
    instant(time, isSend ? "send" : "receive");
    (isSend ? sends : receives).push_back(end);
}

void ThreadLog::count(Time time, std::uint64_t counter, double value)
{
    if (std::isfinite(value))
        counters[counter].push_back({time, value});
}

} // namespace corelane::otf
