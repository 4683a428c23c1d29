#pragma once

#include "core/trace/schedule.h"
#include "core/trace/synchronization.h"

#include <optional>

// What the arguments of futex calls tell of waits that no logged call or stack explains.
namespace corelane {

/// From the first three arguments of futex(2). Unset for a command that does not wait.
[[nodiscard]] std::optional<FutexWait> futexWaitOf(Time time, ThreadIndex thread, std::uint64_t address,
                                                   std::uint64_t operation, std::uint64_t value);

/// Gives each wait that is known only as "futex" the word that it waited on. A word is a mutex if all waits on it fit
/// one.
void nameFutexes(Synchronization &synchronization, const Schedule &schedule);

} // namespace corelane
