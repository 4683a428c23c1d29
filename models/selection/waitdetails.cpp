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
    std::erase_if(result.details, [](const Detail &detail) { return detail.label == "In" && detail.text == "sleep"; });
    result.details.push_back({item.isRun() ? "Then waited for" : "Waited for",
                              label == kind ? std::string(kind) : fmt::format("{} ({})", label, kind)});
    if (const CodePlace &place = waits.placeOf(wait->stack); !place.function.empty())
        result.details.push_back({"At", place.text()});
    if (item.isRun())
        return;
    const CodePlace &cause = waits.placeOf(wait->wakerStack);
    if (wait->waker != noThread && !query.schedule->threads[wait->waker].empty()) {
        const Selection release =
            stateSelection(*query.schedule, wait->waker, query.schedule->stateIndexAt(wait->waker, wait->released - 1));
        std::erase_if(result.details, [&](const Detail &detail) {
            return detail.label == "Woken by" && detail.link && detail.link->threads == release.threads;
        });
        result.details.push_back(
            {wait->isOnLock() ? "Held by" : "Ended by",
             labelOf(query.trace->threads[wait->waker]) + (cause.function.empty() ? "" : " in " + cause.text()),
             release});
    }
    result.sections.push_back(stackSection("Where it waited", all.stacks, wait->stack));
    result.sections.push_back(stackSection(wait->isOnLock() ? "Where the holder took it" : "Where the wait was ended",
                                           all.stacks, wait->wakerStack));
    result.subject.name =
        cause.function.empty() || !wait->isOnLock() ? waits.placeOf(wait->stack).function : cause.function;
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
