#pragma once

#include "core/import/format.h"
#include "core/query/query.h"
#include "core/query/table.h"
#include "models/base/latestjob.h"
#include "models/base/theme.h"
#include "models/document/viewstate.h"
#include "models/selection/selection.h"
#include "models/timeline/widetime.h"

#include <list>

namespace corelane {

/// The open trace, and the schedule, range, filter and selection that all views share.
class Session final : public QObject {
    Q_OBJECT

public:
    enum class Status { Empty, Loading, Ready, Failed };

    using ViewAdjustment = std::function<void(const Trace &, ViewState &)>;

    explicit Session(QObject *parent = nullptr);

    /// Opens the trace in the view that it was last left in. `adjust` may then change that, on the loading thread.
    void open(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust = {});
    /// Shows a trace that is in memory already.
    void setTrace(std::shared_ptr<const Trace> trace);
    /// Whether a trace is being read, a schedule made or a file saved.
    [[nodiscard]] bool isBusy() const;
    /// Stops saves only if there is nothing else to stop.
    void cancelWork();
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
    void compareWith(const std::vector<std::filesystem::path> &paths);
    /// Compares with another schedule of the same trace.
    void compareWithSchedule(const ScheduleChoice &choice);
    void stopComparing();

    /// Those of `query` and `against`.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// A check, for any thread, that throws `UsageError` if writing a file would replace one of the open inputs.
    [[nodiscard]] std::function<void(const std::filesystem::path &)> overwriteGuard() const;
    /// Runs `write` on a worker, unless `file` is an input. Neither a later save nor closing the trace stops it.
    void save(const std::filesystem::path &file, std::function<void(const Job &)> write);

    /// The latest choice. `query().choice` follows once its schedule is made.
    [[nodiscard]] const ScheduleChoice &choice() const { return m_choice; }
    void setChoice(const ScheduleChoice &choice);
    void setRange(std::optional<Span> range);
    void setThreadFilter(std::optional<std::vector<ThreadIndex>> threads);
    void setOptions(const AnalysisOptions &options);

    [[nodiscard]] const Selection &selection() const { return m_selection; }
    void select(Selection selection);
    /// Selects an item that may be out of sight, and shows it.
    void goTo(Selection item);
    /// The slice or function that views highlight; may be empty.
    [[nodiscard]] const std::string &currentName() const { return m_currentName; }
    void setCurrentName(const std::string &name);
    /// Selects the evidence, pins its threads and brings it into view.
    void reveal(const Evidence &evidence);

    /// All the time that the timeline can show.
    [[nodiscard]] Span wholeSpan() const;
    [[nodiscard]] Span visibleSpan() const { return m_zoom.value_or(wholeSpan()); }
    /// Moves and, if need be, shortens `span` to lie within the whole.
    void setVisibleSpan(Span span) { placeView(span.begin, span.length()); }
    void placeView(WideTime begin, WideTime length);
    /// Shows `span` with a margin.
    void fit(Span span);
    [[nodiscard]] const TimelineOptions &timeline() const { return m_timeline; }
    void setTimeline(TimelineOptions timeline);
    /// The threads that have a lane, whether chosen by the user or not.
    [[nodiscard]] std::vector<ThreadIndex> pins() const;
    /// The timeline says which threads it chose by itself, since choosing takes a pass over the runs.
    void noteAutomaticPins(std::vector<ThreadIndex> threads) { m_automaticPins = std::move(threads); }
    void setPinned(const std::vector<ThreadIndex> &threads, bool pinned);

    [[nodiscard]] ViewState viewState() const;
    void restore(const ViewState &state);
    /// Stores the view, off this thread, for the next time that the trace is opened.
    void rememberView() const;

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
    void themeChanged();

private:
    void watch(const LatestJob &job) const;
    [[nodiscard]] bool isReading() const;
    void setStatus(Status status);
    void load(const std::vector<std::filesystem::path> &paths, ViewAdjustment adjust);
    void showTrace(std::shared_ptr<const Trace> trace);
    void showPartialTrace(std::shared_ptr<const Trace> trace);
    void showSchedule(const ScheduleChoice &choice, std::shared_ptr<const Schedule> schedule);
    /// `choose` gives B's trace and choice, on a worker.
    void startComparing(std::function<Query(const Job &)> choose);
    void announceQuery();
    /// Pans to `span` if it is out of sight, and zooms in if it would be too small to see.
    void bringIntoView(Span span);

    LoadOptions m_loadOptions;
    Status m_status = Status::Empty;
    /// While `Loading`: the trace on screen is whole, and stays until its replacement is.
    bool m_isReloading = false;
    QString m_failure;
    Query m_query;
    std::optional<Query> m_against;
    /// For each thread of `m_against`, that of `m_query`.
    std::vector<ThreadIndex> m_matches;
    ScheduleChoice m_choice;
    /// A view that waits for its schedule.
    std::optional<ViewState> m_awaitedView;
    Selection m_selection;
    std::string m_currentName;
    std::optional<Span> m_zoom;
    TimelineOptions m_timeline;
    std::vector<ThreadIndex> m_automaticPins;
    Theme m_theme = Theme::light();
    LatestJob m_loading;
    LatestJob m_scheduling;
    LatestJob m_comparing;
    std::list<LatestJob> m_saves;
};

} // namespace corelane
