#pragma once

#include "core/base/job.h"
#include "core/predict/whatif.h"
#include "core/scheduler/options.h"
#include "core/trace/schedule.h"
#include "core/trace/trace.h"

namespace corelane {

struct ScheduleChoice {
    ScheduleKind kind = ScheduleKind::Recorded;
    /// For a simulated schedule, and for a predicted one.
    SchedulerOptions options;
    WhatIf whatIf;

    /// What the chosen schedule has changed already.
    [[nodiscard]] WhatIf changes() const { return kind == ScheduleKind::Predicted ? whatIf : WhatIf(); }

    bool operator==(const ScheduleChoice &) const = default;
};

/// Empty if the trace can give that kind of schedule; else why not, and what to do instead.
[[nodiscard]] std::string whyUnavailable(const Trace &trace, ScheduleKind kind);

/// Null if the recorded schedule is chosen and there is none. Throws `Error` if the trace cannot give the others.
[[nodiscard]] std::shared_ptr<const Schedule> makeSchedule(const Trace &trace, const ScheduleChoice &choice,
                                                           const Job &job);

/// The command-line words that make this choice, leaving out defaults.
[[nodiscard]] std::vector<std::string> argumentsFor(const ScheduleChoice &choice);
/// `suffix` ends each flag.
[[nodiscard]] std::vector<std::string> argumentsFor(const WhatIf &whatIf, std::string_view suffix);

/// "post_entry twice as fast", "without ledger_lock": first for each of `faster`, then of `withoutLocks`.
[[nodiscard]] std::vector<std::string> describeChanges(const WhatIf &whatIf);

} // namespace corelane
