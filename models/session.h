#pragma once

#include "core/analysis/query.h"
#include "core/analysis/table.h"
#include "core/formats/format.h"
#include "models/latestjob.h"
#include "models/theme.h"
#include "models/viewstate.h"

namespace corelane {

/// The current item. Selecting dims the other threads, and never hides anything or moves the view.
struct Selection {
    enum class Kind : std::uint8_t { Threads, Run, State, Slice };

    Kind kind = Kind::Threads;
    /// Sorted; empty if nothing is selected. A run, state or slice has one, or none on a track of no thread.
    std::vector<ThreadIndex> threads;
    /// The item is `cores[lane].runs[index]` or `threads[lane][index]` of the schedule, or
    /// `tracks[lane].slices[index]`.
    std::size_t lane = 0;
    std::size_t index = 0;
    Span span;

    bool operator==(const Selection &) const = default;
};

/// The open trace, and the schedule, range, filter and selection that all views share.
class Session final : public QObject {
    Q_OBJECT

public:
    enum class Status { Empty, Loading, Ready, Failed };

    explicit Session(QObject *parent = nullptr);

    void open(const std::vector<std::filesystem::path> &paths);
    /// Shows a trace that is in memory already.
    void setTrace(std::shared_ptr<const Trace> trace);
    void cancelLoading();
    void setLoadOptions(LoadOptions options) { m_loadOptions = std::move(options); }
    [[nodiscard]] const LoadOptions &loadOptions() const { return m_loadOptions; }
    /// Reads the trace again with one more `--binary`, keeping the view.
    void addBinary(const std::filesystem::path &binary);

    [[nodiscard]] Status status() const { return m_status; }
    /// Why the status is `Failed`.
    [[nodiscard]] const QString &failure() const { return m_failure; }

    /// Its `trace` is null while there is none, and partial while the status is `Loading`.
    [[nodiscard]] const Query &query() const { return m_query; }
    /// `query`, narrowed to the selected threads and, unless there is a range, to the selected run or slice.
    [[nodiscard]] Query focusQuery() const;
    /// What is being compared with (B), if anything.
    [[nodiscard]] const std::optional<Query> &against() const { return m_against; }

    /// The latest choice. `query().choice` follows once its schedule is made.
    [[nodiscard]] const ScheduleChoice &choice() const { return m_choice; }
    void setChoice(const ScheduleChoice &choice);
    void setRange(std::optional<Span> range);
    void setThreadFilter(std::optional<std::vector<ThreadIndex>> threads);
    void setOptions(const AnalysisOptions &options);

    [[nodiscard]] const Selection &selection() const { return m_selection; }
    void select(Selection selection);
    /// The slice or function that views highlight; may be empty.
    [[nodiscard]] const std::string &currentName() const { return m_currentName; }
    void setCurrentName(const std::string &name);
    /// Selects the evidence, pins its threads and brings it into view.
    void reveal(const Evidence &evidence);

    [[nodiscard]] Span visibleSpan() const { return m_zoom.value_or(m_query.trace ? m_query.extent() : Span()); }
    void setVisibleSpan(Span span);
    [[nodiscard]] const TimelineOptions &timeline() const { return m_timeline; }
    void setTimeline(TimelineOptions timeline);

    [[nodiscard]] ViewState viewState() const;
    void restore(const ViewState &state);

    [[nodiscard]] const Theme &theme() const { return m_theme; }
    void setTheme(const Theme &theme);

Q_SIGNALS:
    void statusChanged();
    void progressed(const QString &activity, double fraction);
    /// Anything in `query` or `against`.
    void queryChanged();
    /// The trace or the schedule. It comes just before `queryChanged`.
    void dataChanged();
    void choiceChanged();
    /// The choice cannot be made, so the last schedule stays.
    void choiceFailed(const QString &message);
    void selectionChanged();
    void currentNameChanged();
    void visibleSpanChanged();
    void timelineChanged();
    void themeChanged();

private:
    void setStatus(Status status);
    void load(const std::vector<std::filesystem::path> &paths, const std::optional<ViewState> &state);
    void showTrace(std::shared_ptr<const Trace> trace);
    void showSchedule(const ScheduleChoice &choice, std::shared_ptr<const Schedule> schedule);

    LoadOptions m_loadOptions;
    Status m_status = Status::Empty;
    QString m_failure;
    Query m_query;
    std::optional<Query> m_against;
    ScheduleChoice m_choice;
    Selection m_selection;
    std::string m_currentName;
    std::optional<Span> m_zoom;
    TimelineOptions m_timeline;
    Theme m_theme = Theme::light();
    LatestJob m_loading;
    LatestJob m_scheduling;
};

} // namespace corelane
