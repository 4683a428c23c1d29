#include "core/import/taskstate.h"

#include "core/io/textscanner.h"

namespace corelane {

EndReason reasonOfLetters(std::string_view state)
{
    if (state == "R" || state == "R+")
        return EndReason::Preempt;
    if (state == "X" || state == "Z" || state == "x")
        return EndReason::Exit;
    if (state == "D" || state == "D|K")
        return EndReason::Uninterruptible;
    return EndReason::Sleep;
}

EndReason reasonOfNumber(std::int64_t state, bool isLinux414OrLater)
{
    constexpr std::int64_t uninterruptible = 2;
    constexpr std::int64_t deadOrZombie = 48;
    constexpr std::int64_t deadOrParked = 64;
    constexpr std::int64_t noLoad = 1024;
    // The flag for a preemption lies above all states, so it has moved whenever those changed.
    if (state == 0 || state == 256 || state == 1024 || state == 2048 || state == 4096)
        return EndReason::Preempt;
    if ((state & deadOrZombie) != 0 || ((state & deadOrParked) != 0 && !isLinux414OrLater))
        return EndReason::Exit;
    if ((state & uninterruptible) != 0 && (state & noLoad) == 0)
        return EndReason::Uninterruptible;
    return EndReason::Sleep;
}

bool isLinux414OrLater(std::string_view release)
{
    TextScanner scanner(release);
    std::int64_t major = 0;
    std::int64_t minor = 0;
    return scanner.digits(major) && scanner.skip(".") && scanner.digits(minor)
        && (major > 4 || (major == 4 && minor >= 14));
}

} // namespace corelane
