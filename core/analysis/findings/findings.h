#pragma once

#include "core/analysis/findings/thresholds.h"
#include "core/query/query.h"
#include "core/query/table.h"

namespace corelane {

enum class FindingKind : std::uint8_t {
    Serial,
    Straggler,
    Contention,
    Imbalance,
    Oversubscribed,
    Sleeping,
    Spinning,
    Deadlock,
    Stage,
    Displaced,
    Throttled
};

/// A cause of lost core time that a person can act on.
struct Finding {
    /// Smaller causes are left out.
    static constexpr double leastShare = FindingThresholds().leastShare;

    FindingKind kind = FindingKind::Serial;
    /// The part of cores x span that is lost; for `Oversubscribed` and `Throttled`, the part of the demand to run that
    /// is spent queueing.
    double share = 0;
    /// One sentence. Like `brief` it holds names from the trace, as they are.
    std::string text;
    /// A few words, such as "serial for 47% of the time".
    std::string brief;
    /// The thread that runs alone or late; else `noThread`.
    ThreadIndex thread = noThread;
    /// The best example: always a span, up to eight threads with `thread` first, and a function or slice if known.
    Evidence evidence;
    /// The lock, or whatever else was waited on, and the line of the evidence's function. Any may be unknown.
    std::string object;
    std::string file;
    std::uint32_t line = 0;
    /// Words for the fix, such as "ending those waits".
    std::string remedy;
    /// The part of the span that `change` is predicted to save. Unset where no prediction can be made.
    std::optional<double> gain;
    WhatIf change;
};

/// Largest gain first; none for a healthy run, or without a schedule. Of a whole system (`isWholeSystem`) it gives only
/// what is true of the machine.
[[nodiscard]] std::vector<Finding> findingsOf(const Query &query, const Job &job,
                                              const FindingThresholds &thresholds = {});

[[nodiscard]] std::string_view nameOf(FindingKind kind);

/// What to say when there are no findings.
inline constexpr std::string_view noFindingsText = "No single cause loses 5% or more of the cores' time.";

} // namespace corelane
