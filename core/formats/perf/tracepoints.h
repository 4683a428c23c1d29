#pragma once

#include "core/io/cursor.h"

#include <map>
#include <string>

namespace corelane::perf {

/// Where a field lies in a tracepoint's raw data. Reading it throws `Overrun` if it is missing there.
struct TracepointField {
    std::uint64_t offset = UINT64_MAX;
    std::uint64_t size = 0;
    /// It holds only the place and length of its text.
    bool isIndirect = false;

    [[nodiscard]] std::int64_t numberIn(Cursor raw) const;
    [[nodiscard]] std::string_view textIn(Cursor raw) const;
};

enum class TracepointKind : std::uint8_t { Switch, Waking, Wakeup, WakeupNew };

/// One of the scheduler's tracepoints, as the recording kernel laid it out.
struct Tracepoint {
    TracepointKind kind = TracepointKind::Switch;
    TracepointField flags;
    /// Of the thread that is woken or comes in.
    TracepointField tid;
    TracepointField name;
    /// Only in a switch.
    TracepointField outgoingTid;
    TracepointField outgoingName;
    TracepointField outgoingState;
};

/// By ID, from the tracing data of a recording. Throws `Overrun` if that is damaged.
[[nodiscard]] std::map<std::uint64_t, Tracepoint> readTracepoints(std::string_view tracingData);

} // namespace corelane::perf
