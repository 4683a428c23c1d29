#include "core/analysis/profile/queryprofile.h"
#include "core/base/text.h"
#include "models/tables/calltreemodel.h"
#include "views/panels/bardelegate.h"
#include "views/panels/statusline.h"
#include "views/profile/profilepanel.h"
#include "views/window/whatifactions.h"

#include <QComboBox>
#include <QHeaderView>
#include <QTreeView>

namespace corelane {
namespace {

class CallTreePanel final : public ProfilePanel {
public:
    explicit CallTreePanel(Session &shared) : ProfilePanel(shared)
    {
        m_direction->addItems({tr("Top down"), tr("Bottom up")});
        m_view->setModel(m_model);
        m_view->setItemDelegate(new BarDelegate(m_view));
        m_view->setUniformRowHeights(true);
        m_view->setAlternatingRowColors(true);
        m_view->setIndentation(fontMetrics().height());
        m_view->header()->setStretchLastSection(false);
        m_view->header()->setSortIndicatorClearable(true);
        m_view->header()->setSortIndicator(-1, Qt::DescendingOrder);
        m_view->setSortingEnabled(true);
        m_notes->hide();

        layOutBelowControls({m_direction}, m_view, m_notes);

        m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
        (new WhatIfActions(shared, *m_view))->followCurrentName();
        connect(m_direction, &QComboBox::currentIndexChanged, this, &CallTreePanel::computeAgain);
        connect(m_view->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex &index) {
            if (index.isValid() && m_view->hasFocus())
                session().selection().setCurrentName(m_model->tree()->functionOf(CallTreeModel::nodeOf(index)).name);
        });
        connect(&job(), &LatestJob::failed, this, [this] { present(std::make_shared<CallTree>()); });
    }

protected:
    void compute(const Query &query, const std::optional<Query> &against) override
    {
        const auto direction = CallDirection(m_direction->currentIndex());
        job().start(
            [=](const Job &work) {
                CallTree tree = callTreeOf(query, against, direction, work);
                if (std::ranges::max(tree.nodes, {}, &CallNode::childCount).childCount > CallTreeModel::mostChildren)
                    tree.notes.push_back("Only the heaviest " + formatCount(CallTreeModel::mostChildren)
                                         + " of a level's functions are listed; the Functions tab has all.");
                return std::make_shared<const CallTree>(std::move(tree));
            },
            [this](const std::shared_ptr<const CallTree> &tree) { present(tree); });
    }

private:
    void present(const std::shared_ptr<const CallTree> &tree)
    {
        const std::uint32_t current = m_model->tree()->direction == tree->direction
            ? counterpartIn(*tree, *m_model->tree(), CallTreeModel::nodeOf(m_view->currentIndex()))
            : 0;
        m_model->setTree(tree);
        const int names = m_model->functionColumn();
        m_view->setTreePosition(names);
        for (int column = 0; column < m_model->columnCount(); ++column) {
            const bool isWide = column > names || (tree->isComparison && column == names - 1);
            m_view->header()->setSectionResizeMode(column,
                                                   column == names ? QHeaderView::Stretch : QHeaderView::Interactive);
            m_view->setColumnWidth(column, (isWide ? 26 : 16) * fontMetrics().averageCharWidth());
        }
        m_notes->setNotes(tree->notes);
        if (tree->direction == CallDirection::TopDown)
            expandHotPath(*tree);
        if (current != 0)
            m_view->setCurrentIndex(m_model->indexOf(current));
    }

    /// Opens the way to where most of the value is.
    void expandHotPath(const CallTree &tree)
    {
        constexpr int mostLevels = 32;
        constexpr double leastShare = 0.1;
        std::uint32_t node = 0;
        for (int level = 0; level < mostLevels && tree.nodes[node].childCount > 0; ++level) {
            node = tree.nodes[node].firstChild;
            if (tree.shareOf(tree.nodes[node].total) < leastShare)
                break;
            m_view->expand(m_model->indexOf(node));
        }
    }

    QComboBox *m_direction = new QComboBox;
    QTreeView *m_view = new QTreeView;
    CallTreeModel *m_model = new CallTreeModel(m_view);
    StatusLine *m_notes = new StatusLine;
};

const Registered<PanelKind> callTreePanelKind({
    .name = "calltree",
    .title = "Call tree",
    .order = 54,
    .whyUnavailable = whyNoProfile,
    .create = [](Session &session) -> Panel * { return new CallTreePanel(session); },
    .group = TableGroup::Profile,
});

} // namespace
} // namespace corelane
