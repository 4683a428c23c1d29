#pragma once

#include "core/query/query.h"

#include <array>

namespace corelane {

/// A use of core time. Free cores go first to runnable threads, then to blocked ones; the rest have no thread.
/// The time of an interrupt is taken from whatever its core would count as without it.
enum class Cause : std::uint8_t { Running, OtherWork, Wait, Runnable, Blocked, NoThread, Unknown, Interrupts };

inline constexpr std::array allCauses{Cause::Running, Cause::OtherWork, Cause::Wait,    Cause::Runnable,
                                      Cause::Blocked, Cause::NoThread,  Cause::Unknown, Cause::Interrupts};

/// Cores x time, which can pass 64 bits.
using CoreTime = __int128_t;

/// Where the cores' time in `span` went. The parts sum to exactly cores x the span's length.
struct CauseTotals {
    Span span;
    std::array<CoreTime, allCauses.size()> parts{};

    [[nodiscard]] CoreTime operator[](Cause cause) const { return parts[std::size_t(cause)]; }
    [[nodiscard]] CoreTime total() const;
    /// From 0 to 1.
    [[nodiscard]] double share(Cause cause) const;
    /// The mean number of cores.
    [[nodiscard]] double cores(Cause cause) const;

    bool operator==(const CauseTotals &) const = default;
};

/// A system call or kind of sleep, with its part (0 to 1) of `Cause::Blocked`.
struct BlockedPart {
    std::string name;
    double share = 0;

    bool operator==(const BlockedPart &) const = default;
};

struct Account {
    std::size_t cores = 0;
    CauseTotals totals;
    /// Largest first.
    std::vector<BlockedPart> blocked;
    /// From 0 to 1, of `Cause::Interrupts`.
    double softInterruptShare = 0;
};

/// The query must have a schedule.
[[nodiscard]] Account accountOf(const Query &query, const Job &job);

/// "other work", as tables show it.
[[nodiscard]] std::string_view nameOf(Cause cause);
/// "1.3 of 4 cores busy"
[[nodiscard]] std::string headline(const Account &account);
/// "futex 81%, read 19%"
[[nodiscard]] std::string describeBlocked(const Account &account);
/// What the account, the findings and the critical path of this schedule rest on, where that is not a full recording.
[[nodiscard]] std::vector<std::string> caveatsOf(const Schedule &schedule);

} // namespace corelane
