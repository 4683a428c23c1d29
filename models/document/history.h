#pragma once

#include "models/document/session.h"

#include <QTimer>

namespace corelane {

/// Back and forward through a session's zooms, ranges and filters. A gesture is one step, however many changes it
/// makes.
class History final : public QObject {
    Q_OBJECT

public:
    explicit History(Session &session);

    [[nodiscard]] bool canGo(Direction direction) const;
    void go(Direction direction);

Q_SIGNALS:
    /// An answer of `canGo`. A pan does not repeat it at every frame.
    void changed();

private:
    struct Place {
        Span view;
        std::optional<Span> range;
        std::optional<std::vector<ThreadIndex>> threads;

        bool operator==(const Place &) const = default;
    };

    [[nodiscard]] Place here() const;
    void record();
    void announce();

    Session &m_session;
    /// Never empty.
    std::vector<Place> m_places;
    std::size_t m_current = 0;
    std::pair<bool, bool> m_announced;
    QTimer m_settling;
};

} // namespace corelane
