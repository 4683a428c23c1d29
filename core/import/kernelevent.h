#pragma once

#include "core/import/schedulebuilder.h"

namespace corelane {

struct NamedTask {
    /// In place of a tid that the record leaves implied: that of the thread on its core.
    static constexpr TargetId implied = INT64_MIN;

    std::string_view name;
    TargetId tid = 0;
};

/// One of Linux's trace events, as ftrace text, trace.dat, Perfetto and perf.data all hold them. It refers to the
/// decoder's bytes. `KernelEventTracker` decides what it means.
struct KernelEvent {
    enum class Kind : std::uint8_t {
        /// Any event but those below. `text` has its fields as in `ArgumentSets`, under the kernel's names.
        Other,
        Switch,
        Wake,
        /// `text` is what the thread wrote to `trace_marker`.
        Marker,
        /// `number` events are missing on `cpu`. It has no time and no head.
        Gap,
        /// A switch or wake that fits no known form.
        Malformed,
    };

    Time time = 0;
    std::int64_t cpu = 0;
    /// The thread that was running, and its pid or 0.
    NamedTask head;
    TargetId pid = 0;
    /// The outgoing thread.
    NamedTask source;
    /// The incoming or woken thread.
    NamedTask target;
    /// Without its system: "irq_handler_entry". Only for `Other`.
    std::string_view name;
    /// Of a switch: the outgoing state as letters, or if this is empty as `number`.
    std::string_view text;
    std::int64_t number = 0;
    Kind kind = Kind::Other;
    WakeKind wake = WakeKind::Wakeup;
    bool inInterrupt = false;

    /// Sets `kind` and `wake` for a switch or wake, and else `name`.
    void setName(std::string_view eventName)
    {
        if (eventName == "sched_switch") {
            kind = Kind::Switch;
        } else if (eventName == "sched_wakeup" || eventName == "sched_waking" || eventName == "sched_wakeup_new") {
            kind = Kind::Wake;
            wake = eventName.back() == 'p' ? WakeKind::Wakeup
                                           : (eventName.back() == 'g' ? WakeKind::Waking : WakeKind::WakeupNew);
        } else {
            name = eventName;
        }
    }

    /// From the field `common_flags`: a hard interrupt, a soft one or an NMI.
    void setFlags(std::uint64_t flags) { inInterrupt = (flags & (0x08 | 0x10 | 0x40)) != 0; }

    /// From the same as letters: "d.h3". Kernels differ in which column has the interrupt.
    void setFlags(std::string_view letters)
    {
        inInterrupt = false;
        for (std::size_t column = 2; column < letters.size(); ++column)
            inInterrupt |= (letters[column] | 0x20) == 'h' || letters[column] == 's' || (letters[column] | 0x20) == 'z';
    }
};

} // namespace corelane
