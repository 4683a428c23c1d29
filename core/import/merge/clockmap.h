#pragma once

#include "core/trace/trace.h"

namespace corelane {

/// Converts the times of one trace to those of another, and never changes their order.
class ClockMap {
public:
    /// It only adds `offset`.
    explicit ClockMap(Time offset = 0) : m_offset(offset) {}

    /// Goes by a clock that both traces state, and then adds `offset`. Unset if there is none. Between machines, only
    /// the calendar counts.
    [[nodiscard]] static std::optional<ClockMap> between(std::span<const ClockSync> from, std::span<const ClockSync> to,
                                                         bool isSameMachine, Time offset);

    [[nodiscard]] Time operator()(Time time) const;
    [[nodiscard]] Span operator()(Span span) const { return {(*this)(span.begin), (*this)(span.end)}; }

private:
    /// Pairs of simultaneous times on two clocks, ascending on both.
    using Readings = std::vector<std::pair<Time, Time>>;

    Readings m_toShared;
    Readings m_fromShared;
    Time m_offset;
};

} // namespace corelane
