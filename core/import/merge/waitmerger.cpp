#include "core/import/merge/waitmerger.h"

#include "core/symbols/stackcopier.h"
#include "core/trace/futex.h"

namespace corelane {

void WaitMerger::add(const Synchronization &synchronization, const Renumbering &renumbering)
{
    StackCopier copy(synchronization.stacks, m_stacks);
    const auto placeStack = [&](std::uint32_t &stack) { stack = stack == noIndex ? noIndex : copy(stack); };
    const auto firstObject = std::uint32_t(m_merged.objects.size());
    const std::uint32_t firstGate = m_merged.gates;
    for (const SyncObject &object : synchronization.objects)
        placeStack(m_merged.objects.emplace_back(object).stack);
    for (const Wait &own : synchronization.waits) {
        Wait &wait = m_merged.waits.emplace_back(own);
        wait.span = renumbering.time(own.span);
        wait.released = renumbering.time(own.released);
        wait.thread = renumbering.thread(own.thread);
        wait.waker = renumbering.thread(own.waker);
        wait.object += own.object == noIndex ? 0 : firstObject;
        wait.gate += own.gate == noIndex ? 0 : firstGate;
        placeStack(wait.stack);
        placeStack(wait.wakerStack);
    }
    for (const Hold &own : synchronization.holds) {
        m_merged.holds.push_back({renumbering.time(own.span), renumbering.thread(own.thread), firstObject + own.object,
                                  own.stack, own.isShared});
        placeStack(m_merged.holds.back().stack);
    }
    for (const Post &own : synchronization.posts) {
        m_merged.posts.push_back(
            {renumbering.time(own.time), renumbering.thread(own.thread), firstGate + own.gate, own.stack});
        placeStack(m_merged.posts.back().stack);
    }
    m_merged.gates += synchronization.gates;
    m_merged.isLogged |= synchronization.isLogged;
    m_merged.isThinned |= synchronization.isThinned;
}

std::shared_ptr<const Synchronization> WaitMerger::finish(const Schedule &schedule)
{
    m_merged.stacks = m_stacks.finish();
    std::ranges::stable_sort(m_merged.waits, {}, &Wait::thread);
    addKernelWaits(m_merged, schedule);
    nameFutexes(m_merged, schedule);
    return std::make_shared<const Synchronization>(std::move(m_merged));
}

} // namespace corelane
