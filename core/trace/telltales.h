#pragma once

#include "core/trace/synchronization.h"

namespace corelane {

/// What a wait is, by a function on its stack.
struct Telltale {
    /// Of the function's name.
    std::string_view part;
    WaitKind kind = WaitKind::Other;
    /// A runtime's own lock, which the log of waits sees as a condition or a futex.
    bool isBuiltOnConditions = false;
    /// The name of a lock whose threads each wait on something else.
    std::string_view lock;
};

inline constexpr Telltale globalInterpreterLock{"take_gil", WaitKind::Mutex, true, "GIL"};

/// For each stack of a symbolized profile. Null where it has none.
[[nodiscard]] std::vector<const Telltale *> telltalesOf(const Profile &profile);

} // namespace corelane
