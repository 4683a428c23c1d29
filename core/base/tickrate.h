#pragma once

#include "core/base/limits.h"

#include <optional>

namespace corelane {

/// Turns the ticks of an input's clock into nanoseconds.
class TickRate {
public:
    static constexpr std::uint64_t nanosecondsPerSecond = 1'000'000'000;

    /// `perSecond` is above 0. The tick `zero` becomes time 0.
    explicit TickRate(std::uint64_t perSecond = nanosecondsPerSecond, std::uint64_t zero = 0)
        : m_perSecond(perSecond), m_zero(zero),
          m_wholeTick(nanosecondsPerSecond % perSecond == 0 ? nanosecondsPerSecond / perSecond : 0)
    {
    }

    /// Rounded down. Unset past `limits::time`.
    [[nodiscard]] std::optional<std::int64_t> nanoseconds(std::uint64_t ticks) const
    {
        const bool isNegative = ticks < m_zero;
        const __uint128_t distance = isNegative ? m_zero - ticks : ticks - m_zero;
        const __uint128_t magnitude = m_wholeTick != 0
            ? distance * m_wholeTick
            : (distance * nanosecondsPerSecond + (isNegative ? m_perSecond - 1 : 0)) / m_perSecond;
        if (magnitude > __uint128_t(limits::time))
            return std::nullopt;
        return isNegative ? -std::int64_t(magnitude) : std::int64_t(magnitude);
    }

private:
    std::uint64_t m_perSecond;
    std::uint64_t m_zero;
    /// The nanoseconds of a tick if they are a whole number, which spares the division; else 0.
    std::uint64_t m_wholeTick;
};

} // namespace corelane
