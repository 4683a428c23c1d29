#pragma once

#include "models/document/session.h"

#include <QWidget>

class QDoubleSpinBox;
class QMenu;

namespace corelane {

/// The Compare button and, during a comparison, how far B is moved against A.
class CompareBar final : public QWidget {
    Q_OBJECT

public:
    CompareBar(Session &session, QMenu *menu, QWidget *parent = nullptr);

private:
    void showComparison();
    /// The `Time`s in one unit of the spin box.
    [[nodiscard]] double unitLength() const;

    Session &m_session;
    QDoubleSpinBox *m_offset;
};

} // namespace corelane
