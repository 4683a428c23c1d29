#include "models/selection/waitdetails.h"

#include "core/analysis/waits/waitsites.h"

#include <fmt/format.h>

namespace corelane {

const Synchronization *synchronizationOnAxis(const Query &query)
{
    return query.schedule && query.axis() == Axis::Nanoseconds ? query.events().synchronization.get() : nullptr;
}

const Wait *waitOf(const Query &query, const Selection &item)
{
    const Synchronization *synchronization = synchronizationOnAxis(query);
    if (!synchronization || !item.isRunOrState())
        return nullptr;
    const ThreadIndex thread = item.threads.front();
    const std::vector<StateChange> &changes = query.schedule->threads[thread];
    const std::size_t index = stateIndexOf(*query.schedule, item) + std::size_t(item.isRun());
    if (index >= changes.size()
        || (changes[index].state != ThreadState::Blocked && changes[index].state != ThreadState::Uninterruptible))
        return nullptr;
    const Span blocked = query.schedule->stateSpan(thread, index);
    return synchronization->waitAt(thread, blocked.begin + blocked.length() / 2);
}

std::optional<Release> releaseOf(const Query &query, const Wait &wait, Span blocked)
{
    if (wait.waker != noThread && wait.released <= blocked.end)
        return Release{wait.released, wait.waker, wait.wakerStack};
    // It was woken, lost the lock to another thread and blocked again, all in one call.
    const std::span<const Hold> holds =
        wait.object == noIndex ? std::span<const Hold>() : synchronizationOnAxis(query)->holdsOf(wait.object);
    auto hold = std::ranges::upper_bound(holds, blocked.end, {}, [](const Hold &any) { return any.span.begin; });
    while (hold != holds.begin() && hold[-1].span.end > blocked.begin) {
        if (--hold; hold->span.end <= blocked.end)
            return Release{hold->span.end, hold->thread, hold->stack};
    }
    const bool isStuck = wait.ending == WaitEnding::Unfinished && wait.waker != noThread;
    return isStuck ? std::optional(Release{blocked.end, wait.waker, wait.wakerStack}) : std::nullopt;
}

void addWait(const Query &query, const Selection &item, ItemDetails &result)
{
    const Wait *wait = waitOf(query, item);
    if (!wait || (wait->kind == WaitKind::Other && wait->stack == noIndex))
        return;
    const QueryWaits waits(query);
    const Synchronization &all = waits.all();
    const std::string_view label = all.labelOf(*wait);
    const std::string_view kind = nameOf(wait->kind);
    // These say more than the kernel's "sleep" does.
    std::erase_if(result.details, [&](const Detail &detail) {
        return detail.label == "In" && (detail.text == "sleep" || detail.text == label);
    });
    result.details.push_back({item.isRun() ? "Then waited for" : "Waited for",
                              label == kind ? std::string(kind) : fmt::format("{} ({})", label, kind)});
    if (const CodePlace &place = waits.placeOf(wait->stack); !place.function.empty())
        result.details.push_back({"At", place.text()});
    if (item.isRun())
        return;
    const Release release = releaseOf(query, *wait, item.span).value_or(Release());
    const CodePlace &cause = waits.placeOf(release.stack);
    if (release.thread != noThread && !query.schedule->threads[release.thread].empty()) {
        std::erase_if(result.details, [&](const Detail &detail) {
            return detail.label == "Woken by" && detail.link && detail.link->threads.front() == release.thread;
        });
        result.details.push_back(
            {wait->isOnLock() ? "Held by" : "Ended by",
             labelOf(query.trace->threads[release.thread]) + (cause.function.empty() ? "" : " in " + cause.text()),
             stateSelection(*query.schedule, release.thread,
                            query.schedule->stateIndexAt(release.thread, release.time - 1))});
    }
    result.sections.push_back(stackSection("Where it waited", all.stacks, wait->stack));
    result.sections.push_back(stackSection(wait->isOnLock() ? "Where the holder took it" : "Where the wait was ended",
                                           all.stacks, release.stack));
    const CodePlace &subject = cause.function.empty() || !wait->isOnLock() ? waits.placeOf(wait->stack) : cause;
    result.subject.name = subject.function;
    result.subject.place = {subject.file, subject.line};
    if (wait->object != noIndex && all.objects[wait->object].isLock)
        result.subject.lock = all.objects[wait->object].name;
}

DetailSection stackSection(std::string title, const Profile &stacks, std::uint32_t stack)
{
    DetailSection section{std::move(title)};
    if (stack == noIndex)
        return section;
    for (const std::uint32_t location : stacks.stacks[stack]) {
        for (const Frame &frame : stacks.locations[location].frames)
            section.details.push_back(
                {"", CodePlace{stacks.functions[frame.function].name, stacks.files[frame.file], frame.line}.text()});
    }
    return section;
}

} // namespace corelane
