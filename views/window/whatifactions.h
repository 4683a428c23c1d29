#pragma once

#include "models/document/session.h"

#include <QAction>

namespace corelane {

/// The entries of a menu about a function, a lock or a finding: what changing it would gain, and pinning the lock.
/// Each is visible only while it applies.
class WhatIfActions final : public QObject {
    Q_OBJECT

public:
    /// It adds its actions to `owner`, and lasts as long.
    WhatIfActions(Session &session, QWidget &owner);

    void setSubject(const Evidence &subject);
    /// Makes the session's current name the subject from now on.
    void followCurrentName();
    [[nodiscard]] QList<QAction *> actions() const { return {m_fix, m_faster, m_withoutLock, m_pinLock}; }

private:
    Session &m_session;
    Evidence m_subject;
    QAction *m_fix;
    QAction *m_faster;
    QAction *m_withoutLock;
    QAction *m_pinLock;
};

} // namespace corelane
