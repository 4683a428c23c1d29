#include "core/analysis/profile/queryprofile.h"
#include "models/base/qtext.h"
#include "views/panels/statusline.h"
#include "views/profile/flameview.h"
#include "views/profile/profilepanel.h"
#include "views/window/whatifactions.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QPushButton>

namespace corelane {
namespace {

class FlamePanel final : public ProfilePanel {
public:
    explicit FlamePanel(Session &shared) : ProfilePanel(shared)
    {
        m_search->setPlaceholderText(tr("Search functions"));
        m_search->setClearButtonEnabled(true);
        m_search->setFixedWidth(fontMetrics().averageCharWidth() * 32);
        m_matched->setTextFormat(Qt::PlainText);
        m_inverted->setToolTip(tr("Start from the functions that were running, with their callers below"));
        m_reset->setEnabled(false);
        m_view->setTheme(shared.theme());
        m_view->setCurrentName(shared.selection().currentName());

        layOutBelowControls({m_inverted, m_reset, m_search, m_matched}, m_view, m_notes);

        (new WhatIfActions(shared, *m_view))->followCurrentName();
        connect(m_search, &QLineEdit::textChanged, this, &FlamePanel::search);
        connect(m_search, &QLineEdit::editingFinished, this, &FlamePanel::publishSearch);
        connect(m_inverted, &QCheckBox::toggled, this, [this](bool on) { setOption(&AnalysisOptions::inverted, on); });
        connect(m_reset, &QPushButton::clicked, this, [this] { m_view->zoomTo(0); });
        connect(m_view, &FlameView::zoomChanged, this, [this] { m_reset->setEnabled(m_view->zoom() != 0); });
        connect(m_view, &FlameView::functionSelected, this,
                [this](const std::string &name) { session().selection().setCurrentName(name); });
        connect(&shared, &Session::currentNameChanged, this,
                [this] { m_view->setCurrentName(session().selection().currentName()); });
        connect(&shared, &Session::themeChanged, this, [this] { m_view->setTheme(session().theme()); });
        connect(&job(), &LatestJob::failed, this, [this] { present(nullptr); });
    }

    [[nodiscard]] std::string pictureName() const override { return "flamegraph"; }

protected:
    void refresh() override
    {
        publishSearch();
        ProfilePanel::refresh();
    }

    void showEvent(QShowEvent *event) override
    {
        markStale();
        ProfilePanel::showEvent(event);
    }

    void compute(const Query &query, const std::optional<Query> &against) override
    {
        m_inverted->setChecked(query.options.inverted);
        const CallDirection direction = query.options.inverted ? CallDirection::BottomUp : CallDirection::TopDown;
        job().start(
            [=](const Job &work) {
                return std::make_shared<const CallTree>(callTreeOf(query, against, direction, work));
            },
            [this](const std::shared_ptr<const CallTree> &tree) { present(tree); });
    }

private:
    void present(const std::shared_ptr<const CallTree> &tree)
    {
        m_view->setTree(tree);
        std::vector<std::string> notes = tree ? tree->notes : std::vector<std::string>();
        if (tree)
            notes.push_back(flameLegend(*tree) + " Double-click a frame to zoom.");
        m_notes->setNotes(notes);
        search();
    }

    void search()
    {
        m_searching.cancel();
        if (!m_view->tree())
            return;
        m_searching.start([tree = m_view->tree(), text = m_search->text().toStdString()](
                              const Job &work) { return searchCalls(*tree, text, work); },
                          [this](CallSearch found) {
                              m_matched->setText(toQString(describeSearch(*m_view->tree(), found)));
                              m_view->setSearch(std::move(found));
                          });
    }

    /// So that an export highlights the same frames.
    void publishSearch() { setOption(&AnalysisOptions::name, m_search->text().toStdString()); }

    QLineEdit *m_search = new QLineEdit;
    QLabel *m_matched = new QLabel;
    QCheckBox *m_inverted = new QCheckBox(tr("Inverted"));
    QPushButton *m_reset = new QPushButton(tr("Reset zoom"));
    FlameView *m_view = new FlameView;
    StatusLine *m_notes = new StatusLine;
    LatestJob m_searching;
};

const Registered<PanelKind> flamePanelKind({
    .name = "flamegraph",
    .title = "Flame graph",
    .order = 52,
    .whyUnavailable = whyNoProfile,
    .create = [](Session &session) -> Panel * { return new FlamePanel(session); },
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
