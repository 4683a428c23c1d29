#pragma once

#include "core/import/waits/loggedcall.h"

// The rules by which the calls on one object are paired. Each takes that object's calls in the order of their
// beginnings.
namespace corelane {

struct ObjectCall {
    const LoggedCall *call = nullptr;
    /// Null unless the call could have waited.
    Wait *wait = nullptr;
};

using ObjectCalls = std::span<const ObjectCall>;

/// Adds the lock's holds, and gives each wait the thread that released the lock last. A hold that is never released
/// lasts until `lifeEnds` of its thread.
void pairLock(ObjectCalls calls, std::uint32_t object, std::span<const Time> lifeEnds, Synchronization &result);
/// A condition or a futex: a signal ends those that wait already.
void pairSignals(ObjectCalls calls, Synchronization &result);
/// A post is kept until somebody takes it.
void pairSemaphore(ObjectCalls calls, Synchronization &result);
/// False, with nothing done, unless one thread at a time takes it and gives it back.
[[nodiscard]] bool pairSemaphoreAsLock(ObjectCalls calls, std::uint32_t object, std::span<const Time> lifeEnds,
                                       Synchronization &result);
void pairBarrier(ObjectCalls calls, Synchronization &result);
/// The start and the end of OpenMP's parallel regions.
void pairTeam(ObjectCalls calls, Synchronization &result);
/// A read follows the write of its last byte, and a write the read that made room for it.
void pairPipe(ObjectCalls calls, std::span<const Time> lifeEnds, Synchronization &result);

} // namespace corelane
