#include "core/analysis/slices/slicetotals.h"
#include "models/base/qtext.h"
#include "views/charts/chartkind.h"
#include "views/charts/chartview.h"
#include "views/panels/lastquestion.h"
#include "views/panels/panel.h"
#include "views/panels/statusline.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QListWidget>

namespace corelane {
namespace {

struct ChartsResult {
    std::vector<Chart> charts;
    /// For a chart of slices: the names to choose from, and the one that is shown.
    std::vector<std::string> names;
    std::string name;
};

ChartsResult computeCharts(const ChartKind &kind, ChartRequest request, const Job &job)
{
    ChartsResult result;
    if (kind.variants == ChartKind::Variants::SliceNames) {
        constexpr std::size_t mostNames = 200;
        const std::vector<std::string> &all = request.query.events().slices->names;
        const std::vector<SliceTotals> totals = sliceTotals(request.query, job);
        for (const SliceTotals &slices : std::span(totals).first(std::min(totals.size(), mostNames)))
            result.names.push_back(all[slices.name]);
        // The current name may be a function's.
        std::string &name = request.query.options.name;
        if (name.empty() || std::ranges::find(all, name) == all.end())
            name = result.names.empty() ? "" : result.names.front();
        if (std::ranges::find(result.names, name) == result.names.end())
            result.names.push_back(name);
        result.name = name;
    }
    result.charts = makeCharts(kind, request, job);
    return result;
}

class ChartsPanel final : public Panel {
public:
    explicit ChartsPanel(Session &shared) : Panel(shared)
    {
        layOut();
        m_notes->watch(m_job);
        connect(&m_job, &LatestJob::failed, this,
                [this](const QString &message) { present({.charts = {{.headline = message.toStdString()}}}); });
        connect(m_chooser, &QListWidget::currentRowChanged, this, [this](int row) {
            if (row >= 0)
                m_chosen = m_kinds[std::size_t(row)];
            m_last.forget();
            markStale();
        });
        connect(m_variant, &QComboBox::activated, this, &ChartsPanel::chooseVariant);
        connect(&shared, &Session::currentNameChanged, this, &ChartsPanel::markStale);
        for (ChartView *view : m_views) {
            view->setTheme(shared.theme());
            connect(&shared, &Session::themeChanged, view, [view, &shared] { view->setTheme(shared.theme()); });
            connect(view, &ChartView::rangeDragged, &shared, [&shared](Span range) {
                const Time origin = shared.query().trace ? shared.query().extent().begin : 0;
                shared.setRange(Span{origin + range.begin, origin + range.end});
            });
        }
        connect(m_views.front(), &ChartView::spotClicked, this, [this](std::size_t spot) {
            // The threads of a chart that is being replaced may be those of another trace.
            if (session().query().trace && !m_job.isRunning())
                session().selection().reveal(*m_views.front()->chart().spots[spot].evidence);
        });
    }

    [[nodiscard]] std::string pictureName() const override { return m_chosen ? std::string(m_chosen->name) : ""; }

protected:
    void refresh() override
    {
        listKinds();
        if (!m_chosen)
            return;
        ChartRequest request{asked(session().query()), session().against(), rowsThatFit()};
        if (request.against)
            request.against = asked(*request.against);
        const bool hasOtherRoom = std::exchange(m_rows, request.rows) != request.rows;
        if (m_last.changesTo(request.query, request.against) || (hasOtherRoom && m_views.front()->chart().isHorizontal))
            m_job.start([kind = m_chosen, request](const Job &job) { return computeCharts(*kind, request, job); },
                        [this](ChartsResult result) { present(std::move(result)); });
    }

    void resizeEvent(QResizeEvent * /*event*/) override { markStale(); }

private:
    void layOut()
    {
        m_chooser->setFixedWidth(fontMetrics().horizontalAdvance("Lifetime and access density") + 16);
        m_chooser->setFrameShape(QFrame::NoFrame);
        m_chooser->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        m_chooser->setSpacing(1);
        m_chooser->setAccessibleName(tr("Chart"));
        m_variant->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        m_variant->hide();
        m_views.back()->hide();
        auto *side = new QVBoxLayout;
        side->addWidget(m_chooser, 1);
        side->addWidget(m_variant);
        auto *layout = new QGridLayout(this);
        layout->setContentsMargins(4, 4, 4, 2);
        layout->setSpacing(4);
        auto *charts = new QHBoxLayout;
        for (ChartView *view : m_views)
            charts->addWidget(view, 1);
        layout->addLayout(side, 0, 0, 2, 1);
        layout->addLayout(charts, 0, 1);
        layout->addWidget(m_notes, 1, 1);
        layout->setColumnStretch(1, 1);
    }

    [[nodiscard]] bool offers(ChartKind::Variants variants) const { return m_chosen && m_chosen->variants == variants; }

    [[nodiscard]] std::size_t rowsThatFit() const
    {
        return std::size_t(std::max(3, height() / (fontMetrics().height() + 2) - 5));
    }

    /// Without what the chosen chart does not depend on, so that a change of that costs nothing.
    [[nodiscard]] Query asked(Query query) const
    {
        query.options.name = offers(ChartKind::Variants::SliceNames) ? session().selection().currentName() : "";
        if (m_chosen->sweepsCores) {
            query = {.trace = query.trace, .choice = {.options = query.choice.options}, .options = query.options};
            query.choice.options.cores = SchedulerOptions().cores;
        }
        return query;
    }

    void listKinds()
    {
        std::vector<const ChartKind *> kinds;
        for (const ChartKind &kind : Registered<ChartKind>::all()) {
            if (kind.whyUnavailable(session().query()).empty())
                kinds.push_back(&kind);
        }
        if (std::exchange(m_kinds, kinds) == kinds)
            return;
        if (std::ranges::find(kinds, m_chosen) == kinds.end()) {
            m_chosen = kinds.empty() ? nullptr : kinds.front();
            m_last.forget();
        }
        const QSignalBlocker blocker(m_chooser);
        m_chooser->clear();
        for (const ChartKind *kind : kinds)
            m_chooser->addItem(toQString(kind->title));
        m_chooser->setCurrentRow(int(std::ranges::find(kinds, m_chosen) - kinds.begin()));
    }

    void present(ChartsResult result)
    {
        std::vector<std::string> notes = notesOf(result.charts);
        if (result.charts.front().keys.unit == Unit::Instant)
            notes.insert(notes.begin(), "Drag across the chart to choose a range.");
        m_notes->setNotes(withoutCaveats(notes));
        m_notes->show();
        m_views.back()->setVisible(result.charts.size() > 1);
        for (std::size_t side = 0; side < result.charts.size(); ++side) {
            // The selection is A's.
            for (ChartSpot &spot : result.charts[side].spots)
                spot.evidence = side == 0 ? spot.evidence : std::nullopt;
            m_views.at(side)->setChart(std::move(result.charts[side]));
        }

        const AnalysisOptions &options = session().query().options;
        const bool showsSwitches = offers(ChartKind::Variants::SwitchSplits);
        m_variants = showsSwitches ? std::vector<std::string>{"cause", "thread", "syscall"} : result.names;
        m_variant->clear();
        for (const std::string &variant : m_variants)
            m_variant->addItem(showsSwitches
                                   ? tr("By %1").arg(variant == "syscall" ? tr("system call") : toQString(variant))
                                   : toQString(variant));
        m_variant->setCurrentIndex(
            int(std::ranges::find(m_variants, showsSwitches ? options.switchesBy : result.name) - m_variants.begin()));
        m_variant->setVisible(!m_variants.empty());
        m_variant->view()->setMinimumWidth(std::min(m_variant->view()->sizeHintForColumn(0), width() / 2));
        // So that an export shows the same slices.
        if (!result.names.empty() && isVisible())
            setOption(&AnalysisOptions::name, result.name);
    }

    void chooseVariant(int index)
    {
        if (offers(ChartKind::Variants::SwitchSplits))
            setOption(&AnalysisOptions::switchesBy, m_variants[std::size_t(index)]);
        else
            session().selection().setCurrentName(m_variants[std::size_t(index)]);
    }

    QListWidget *m_chooser = new QListWidget;
    QComboBox *m_variant = new QComboBox;
    std::array<ChartView *, 2> m_views{new ChartView, new ChartView};
    StatusLine *m_notes = new StatusLine;
    std::vector<const ChartKind *> m_kinds;
    const ChartKind *m_chosen = nullptr;
    std::vector<std::string> m_variants;
    std::size_t m_rows = 0;
    LastQuestion m_last;
    LatestJob m_job;
};

std::string whyNoCharts(const Query &query)
{
    const std::vector<ChartKind> &kinds = Registered<ChartKind>::all();
    const bool hasOne =
        std::ranges::any_of(kinds, [&](const ChartKind &kind) { return kind.whyUnavailable(query).empty(); });
    return hasOne ? "" : kinds.front().whyUnavailable(query);
}

const Registered<PanelKind> chartsPanelKind({
    .name = "charts",
    .title = "Charts",
    .order = 70,
    .whyUnavailable = whyNoCharts,
    .create = [](Session &session) -> Panel * { return new ChartsPanel(session); },
    .group = TableGroup::Findings,
});

} // namespace
} // namespace corelane
