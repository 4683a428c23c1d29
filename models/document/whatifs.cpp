#include "models/document/whatifs.h"

namespace corelane {
namespace {

bool isStacked(const Session &session)
{
    const std::optional<ScheduleChoice> &other = session.comparison().ownSchedule();
    return other && other->kind == ScheduleKind::Predicted;
}

} // namespace

const Query *shownPrediction(const Session &session)
{
    const std::optional<Query> &b = session.against();
    if (b && b->trace == session.query().trace && b->choice.kind == ScheduleKind::Predicted)
        return &*b;
    return session.query().choice.kind == ScheduleKind::Predicted ? &session.query() : nullptr;
}

WhatIf chosenWhatIf(const Session &session)
{
    return isStacked(session) ? session.comparison().ownSchedule()->whatIf : session.choice().changes();
}

void setWhatIf(Session &session, const WhatIf &whatIf)
{
    const ScheduleChoice choice{ScheduleKind::Predicted, session.choice().options, whatIf};
    if (isStacked(session))
        session.comparison().compareWithSchedule(choice);
    else
        session.setChoice(choice);
}

void addWhatIf(Session &session, const WhatIf &change)
{
    WhatIf whatIf = chosenWhatIf(session);
    whatIf.cores = change.cores > 0 ? change.cores : whatIf.cores;
    for (const Speedup &speedup : change.faster) {
        const auto known = std::ranges::find(whatIf.faster, speedup.function, &Speedup::function);
        if (known == whatIf.faster.end())
            whatIf.faster.push_back(speedup);
        else
            known->factor *= speedup.factor;
    }
    for (const std::string &lock : change.withoutLocks) {
        if (std::ranges::count(whatIf.withoutLocks, lock) == 0)
            whatIf.withoutLocks.push_back(lock);
    }
    session.setChoice({ScheduleKind::Recorded, session.choice().options});
    // The point of it is the new length, which a range or a zoom would hide.
    session.setRange(std::nullopt);
    session.viewport().setSpan(session.viewport().wholeSpan());
    session.comparison().compareWithSchedule({ScheduleKind::Predicted, session.choice().options, whatIf});
}

void removeWhatIf(Session &session, std::size_t index)
{
    WhatIf whatIf = chosenWhatIf(session);
    if (index < whatIf.faster.size())
        whatIf.faster.erase(whatIf.faster.begin() + std::ptrdiff_t(index));
    else if (index - whatIf.faster.size() < whatIf.withoutLocks.size())
        whatIf.withoutLocks.erase(whatIf.withoutLocks.begin() + std::ptrdiff_t(index - whatIf.faster.size()));
    if (whatIf == WhatIf() && isStacked(session))
        session.comparison().stop();
    else
        setWhatIf(session, whatIf);
}

} // namespace corelane
