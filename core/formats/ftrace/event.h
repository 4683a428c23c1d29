#pragma once

#include "core/import/tracebuilder.h"

namespace corelane::ftrace {

struct NamedTask {
    std::string_view name;
    TargetId tid = 0;
};

/// What matters of one line of text or one record of a trace.dat, whose bytes it refers to.
struct Event {
    enum class Kind : std::uint8_t {
        /// An event of which only the head matters.
        Other,
        Switch,
        Wake,
        Fork,
        Marker,
        /// `text` is the name, or empty for a return.
        SystemCall,
        /// `lost` events are missing on `cpu`. It has no head.
        Gap,
        /// `text` is the kernel function in which `target` slept.
        BlockedIn,
        BlockedInIo,
        /// A switch or wake that fits no known form.
        Malformed,
    };

    Time time = 0;
    std::int64_t cpu = 0;
    /// The thread that was running, and its pid or 0.
    NamedTask head;
    TargetId pid = 0;
    /// The outgoing thread, or the one that forks.
    NamedTask source;
    /// The incoming, woken, new or blocked thread.
    NamedTask target;
    std::string_view text;
    std::int64_t lost = 0;
    Kind kind = Kind::Other;
    EndReason reason = EndReason::Sleep;
    WakeKind wake = WakeKind::Wakeup;
    bool inInterrupt = false;
};

/// Gives the event to the builder. A `Malformed` one adds only its head.
void applyEvent(TraceBuilder &builder, const Event &event);

} // namespace corelane::ftrace
