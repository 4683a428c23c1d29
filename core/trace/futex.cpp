#include "core/trace/futex.h"

#include <fmt/format.h>
#include <linux/futex.h>

#include <map>

namespace corelane {

std::optional<FutexWait> futexWaitOf(Time time, ThreadIndex thread, std::uint64_t address, std::uint64_t operation,
                                     std::uint64_t value)
{
    // The value of a mutex that is held and has waiters.
    constexpr std::uint32_t contended = 2;
    const int command = int(operation) & FUTEX_CMD_MASK;
    if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2)
        return FutexWait{time, address, thread, true};
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        return FutexWait{time, address, thread, std::uint32_t(value) == contended};
    return std::nullopt;
}

void nameFutexes(Synchronization &synchronization, const Schedule &schedule)
{
    const std::vector<FutexWait> &calls = schedule.futexWaits;
    if (calls.empty())
        return;
    std::vector<SyncObject> &objects = synchronization.objects;
    std::map<std::uint64_t, std::uint32_t> byAddress;
    for (const FutexWait &call : calls) {
        const auto [known, isNew] = byAddress.try_emplace(call.address, std::uint32_t(objects.size()));
        if (isNew)
            objects.push_back({fmt::format("futex {:#x}", call.address), call.address, noIndex, true});
        objects[known->second].isLock &= call.fitsMutex;
    }
    for (Wait &wait : synchronization.waits) {
        if (wait.kind != WaitKind::Other || synchronization.labelOf(wait) != "futex")
            continue;
        const auto next =
            std::ranges::upper_bound(calls, std::pair(wait.thread, wait.span.begin), {},
                                     [](const FutexWait &call) { return std::pair(call.thread, call.time); });
        if (next == calls.begin() || std::prev(next)->thread != wait.thread)
            continue;
        wait.object = byAddress[std::prev(next)->address];
        wait.kind = objects[wait.object].isLock ? WaitKind::Mutex : WaitKind::Other;
    }
}

} // namespace corelane
