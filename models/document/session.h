#pragma once

#include "models/base/theme.h"
#include "models/document/comparison.h"
#include "models/document/document.h"
#include "models/document/filesaver.h"
#include "models/selection/selectionmodel.h"
#include "models/timeline/viewport.h"

namespace corelane {

/// The query that all views share: the schedule, range and thread filter of the open trace. It owns the other shared
/// state as small objects, and announces their changes too, so that a view connects to one sender.
class Session final : public QObject {
    Q_OBJECT

public:
    explicit Session(QObject *parent = nullptr);

    [[nodiscard]] Document &document() { return m_document; }
    [[nodiscard]] Viewport &viewport() { return m_viewport; }
    [[nodiscard]] SelectionModel &selection() { return m_selection; }
    [[nodiscard]] Comparison &comparison() { return m_comparison; }
    [[nodiscard]] const Comparison &comparison() const { return m_comparison; }
    [[nodiscard]] FileSaver &saver() { return m_saver; }

    /// Its `trace` is null while there is none, and partial while the document is loading.
    [[nodiscard]] const Query &query() const { return m_query; }
    /// What is being compared with (B), if anything.
    [[nodiscard]] const std::optional<Query> &against() const { return m_comparison.against(); }
    /// Those of `query` and `against`.
    [[nodiscard]] std::vector<std::string> warnings() const;

    /// Starts afresh on a trace, or on none. Only `Document` calls this.
    void reset(std::shared_ptr<const Trace> trace);
    /// The latest choice. `query().choice` follows once its schedule is made.
    [[nodiscard]] const ScheduleChoice &choice() const { return m_choice; }
    void setChoice(const ScheduleChoice &choice);
    void setRange(std::optional<Span> range);
    void setThreadFilter(std::optional<std::vector<ThreadIndex>> threads);
    void setOptions(const AnalysisOptions &options);

    [[nodiscard]] ViewState viewState() const;
    void restore(const ViewState &state);

    /// Reports the job's progress, and its failure as a problem, as the session's own.
    void watch(const LatestJob &job, void (Session::*failed)(const QString &) = &Session::problemMet);
    /// Whether a trace is being read, a schedule made or a file saved.
    [[nodiscard]] bool isBusy() const { return isReading() || m_saver.isBusy(); }
    /// Stops saves only if there is nothing else to stop.
    void cancelWork();

    [[nodiscard]] const Theme &theme() const { return m_theme; }
    void setTheme(const Theme &theme);

Q_SIGNALS:
    void statusChanged();
    void busyChanged();
    void progressed(const QString &activity, double fraction);
    /// Anything in `query` or `against`.
    void queryChanged();
    /// The trace or the schedule. It comes just before `queryChanged`.
    void dataChanged();
    /// A comparison has begun or ended.
    void comparisonChanged();
    void choiceChanged();
    /// The choice cannot be made, so the last schedule stays.
    void choiceFailed(const QString &message);
    /// Something other than the trace could not be read or written. The message is plain text.
    void problemMet(const QString &message);
    void saved(const QString &file);
    void selectionChanged();
    void currentNameChanged();
    void visibleSpanChanged();
    void timelineChanged();
    /// `Viewport::position` is that of a restored view.
    void positionRestored();
    void themeChanged();

private:
    [[nodiscard]] bool isReading() const;
    void showSchedule(const ScheduleChoice &choice, std::shared_ptr<const Schedule> schedule);

    Query m_query;
    ScheduleChoice m_choice;
    /// A view that waits for its schedule.
    std::optional<ViewState> m_awaitedView;
    Theme m_theme = Theme::light();
    LatestJob m_scheduling;
    Document m_document{*this};
    Viewport m_viewport{*this};
    SelectionModel m_selection{*this};
    Comparison m_comparison{*this};
    FileSaver m_saver{*this};
};

} // namespace corelane
