#pragma once

#include "core/query/tablekind.h"
#include "models/document/session.h"

#include <QWidget>

namespace corelane {

/// A tab under the timeline. It recomputes only while it is visible.
class Panel : public QWidget {
    Q_OBJECT

public:
    /// Marks itself stale whenever the session's query changes.
    explicit Panel(Session &session, QWidget *parent = nullptr);

    /// The `PictureKind` that File > Export offers first while this panel is in front; may be empty.
    [[nodiscard]] virtual std::string pictureName() const { return {}; }
    [[nodiscard]] Session &session() const { return m_session; }

protected:
    /// Without the caveats of the schedule, which the window gives once, under the timeline.
    [[nodiscard]] std::vector<std::string> withoutCaveats(std::vector<std::string> notes) const;
    /// Called when the panel is stale and visible, and there is a trace. It starts a `LatestJob`.
    virtual void refresh() = 0;
    /// Changes in quick succession make one `refresh`.
    void markStale();

    void showEvent(QShowEvent *event) override;

    /// Changes one of the session's options.
    template<class Value>
    void setOption(Value AnalysisOptions::*option, Value value)
    {
        AnalysisOptions options = session().query().options;
        options.*option = std::move(value);
        session().setOptions(options);
    }

private:
    void refreshIfDue();

    Session &m_session;
    bool m_stale = true;
};

/// Registering one adds its tab to the window. A `TableKind` gets a tab without one, in the same order.
struct PanelKind {
    std::string_view name;
    std::string_view title;
    int order = 0;
    /// As `TableKind::whyUnavailable`.
    std::string (*whyUnavailable)(const Query &query) = nullptr;
    Panel *(*create)(Session &session) = nullptr;
    TableGroup group = TableGroup::Schedule;
};

} // namespace corelane
