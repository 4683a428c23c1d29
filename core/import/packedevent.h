#pragma once

#include "core/base/limits.h"
#include "core/trace/schedule.h"

namespace corelane {

/// In place of a thread that a record does not name: the one that is running on the record's core.
inline constexpr ThreadIndex whoeverRuns = noThread - 1;

/// What a `ScheduleBuilder` keeps of a record until all are read. There can be tens of millions.
class PackedEvent {
public:
    enum class Kind : std::uint8_t {
        /// `other` leaves and `thread` comes in.
        Switch,
        SwitchIn,
        SwitchOut,
        /// The thread left its core for `reason` before the trace began.
        AlreadyOff,
        Seen,
        Exit,
        /// In these three, `other` is the waker.
        Wakeup,
        Waking,
        Fork,
        /// In these two, `other` is an index in `Schedule::blockCauses`.
        Call,
        BlockedIn,
        /// The core is unknown from here on, and its run ends with `reason`.
        CoreStops,
    };

    PackedEvent() = default;
    PackedEvent(Time time, Kind kind, std::uint32_t core, ThreadIndex thread, std::uint32_t other = noThread,
                EndReason reason = EndReason::End)
        : m_time(time), m_bits(pack(kind, kindField) | pack(reason, reasonField) | pack(core, coreField)
                               | pack(thread + standIns, threadField) | pack(other + standIns, otherField))
    {
    }

    [[nodiscard]] Time time() const { return m_time; }
    [[nodiscard]] Kind kind() const { return Kind(unpack(kindField)); }
    [[nodiscard]] EndReason reason() const { return EndReason(unpack(reasonField)); }
    [[nodiscard]] std::uint32_t core() const { return unpack(coreField); }
    [[nodiscard]] ThreadIndex thread() const { return unpack(threadField) - standIns; }
    [[nodiscard]] std::uint32_t other() const { return unpack(otherField) - standIns; }

private:
    struct Bits {
        int first;
        int count;
    };

    /// Adding this wraps `whoeverRuns` and `noThread` round to 0 and 1.
    static constexpr std::uint32_t standIns = 2;
    static constexpr Bits kindField{0, 4};
    static constexpr Bits reasonField{4, 4};
    static constexpr Bits coreField{8, 14};
    static constexpr Bits threadField{22, 21};
    static constexpr Bits otherField{43, 21};
    static_assert(limits::cores <= 1U << coreField.count && limits::threads + standIns <= 1U << threadField.count);

    template<class Value>
    static std::uint64_t pack(Value value, Bits field)
    {
        return std::uint64_t(value) << field.first;
    }

    [[nodiscard]] std::uint32_t unpack(Bits field) const
    {
        return std::uint32_t(m_bits >> field.first) & ((1U << field.count) - 1);
    }

    Time m_time = 0;
    std::uint64_t m_bits = 0;
};

/// Whether an index is a thread, rather than `noThread` or `whoeverRuns`.
[[nodiscard]] inline bool isThread(ThreadIndex index)
{
    return index < whoeverRuns;
}

} // namespace corelane
