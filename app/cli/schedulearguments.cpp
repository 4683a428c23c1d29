#include "app/cli/schedulearguments.h"

namespace corelane::cli {

void ScheduleArguments::addTo(CLI::App &parser)
{
    parser.add_option("--schedule", m_kind, "Which schedule to show")
        ->check(CLI::IsMember({"recorded", "replay", "simulated"}))
        ->group("Schedule");
}

void ScheduleArguments::applyTo(Query &query) const
{
    for (const ScheduleKind kind : {ScheduleKind::Replay, ScheduleKind::Simulated}) {
        if (m_kind == nameOf(kind))
            query.choice.kind = kind;
    }
}

} // namespace corelane::cli
