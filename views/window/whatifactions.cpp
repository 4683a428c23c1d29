#include "views/window/whatifactions.h"

#include "core/trace/synchronization.h"
#include "models/base/qtext.h"
#include "models/document/whatifs.h"

#include <QWidget>

namespace corelane {
namespace {

/// The name may also be a slice's. An instruction trace has to be read to know, so it is taken on trust.
bool isFunction(const Trace &trace, const std::string &name)
{
    const auto holdsIt = [&](const Profile *profile) {
        return profile && std::ranges::find(profile->functions, name, &Function::name) != profile->functions.end();
    };
    return !name.empty()
        && (trace.instructionProfiler || holdsIt(timedSamplesOf(trace))
            || (trace.synchronization && holdsIt(&trace.synchronization->stacks)));
}

QString inMenu(const std::string &name)
{
    constexpr qsizetype longest = 50;
    const QString text = toQString(name);
    return QString(text.size() > longest ? text.first(longest) + "…" : text).replace('&', "&&");
}

} // namespace

WhatIfActions::WhatIfActions(Session &session, QWidget &owner)
    : QObject(&owner), m_session(session), m_fix(new QAction(tr("What if this were fixed?"), this)),
      m_faster(new QAction(this)), m_withoutLock(new QAction(this)), m_pinLock(new QAction(this))
{
    connect(m_fix, &QAction::triggered, this, [this] { addWhatIf(m_session, WhatIf(m_subject.change)); });
    connect(m_faster, &QAction::triggered, this, [this] { addWhatIf(m_session, {.faster = {{m_subject.name}}}); });
    connect(m_withoutLock, &QAction::triggered, this,
            [this] { addWhatIf(m_session, {.withoutLocks = {m_subject.lock}}); });
    connect(m_pinLock, &QAction::triggered, this, [this] {
        m_session.viewport().togglePins({{TrackKind::Lock, 0, m_subject.lock}});
    });
    connect(&session, &Session::timelineChanged, this,
            [this] { setSubject(m_session.query().trace ? Evidence(m_subject) : Evidence()); });
    owner.addActions(actions());
    setSubject({});
}

void WhatIfActions::followCurrentName()
{
    const auto follow = [this] { setSubject({.name = m_session.selection().currentName()}); };
    connect(&m_session, &Session::currentNameChanged, this, follow);
    follow();
}

void WhatIfActions::setSubject(const Evidence &subject)
{
    m_subject = subject;
    const Trace *trace = m_session.query().trace.get();
    const bool canPredict = trace && whyUnavailable(*trace, ScheduleKind::Predicted).empty();
    const bool isPinned =
        std::ranges::count(m_session.viewport().options().pins, TrackId{TrackKind::Lock, 0, subject.lock}) > 0;
    m_fix->setVisible(canPredict && subject.change != WhatIf() && subject.change != WhatIf{.faster = {{subject.name}}}
                      && subject.change != WhatIf{.withoutLocks = {subject.lock}});
    m_faster->setVisible(canPredict && isFunction(*trace, subject.name));
    m_faster->setText(tr("What if %1 were twice as fast?").arg(inMenu(subject.name)));
    m_withoutLock->setVisible(canPredict && !subject.lock.empty());
    m_withoutLock->setText(tr("What if there were no %1?").arg(inMenu(subject.lock)));
    m_pinLock->setVisible(!subject.lock.empty());
    m_pinLock->setText((isPinned ? tr("Unpin the lane of %1") : tr("Pin %1 as a lane")).arg(inMenu(subject.lock)));
}

} // namespace corelane
