#pragma once

#include "models/document/session.h"

#include <QWidget>

class QDoubleSpinBox;

namespace corelane {

/// The controls of a comparison: how far B is moved against A, Swap and Stop.
class CompareBar final : public QWidget {
    Q_OBJECT

public:
    explicit CompareBar(Session &session, QWidget *parent = nullptr);

private:
    void showComparison();
    /// The `Time`s in one unit of the spin box.
    [[nodiscard]] double unitLength() const;

    Session &m_session;
    QDoubleSpinBox *m_offset;
};

} // namespace corelane
