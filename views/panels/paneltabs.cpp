#include "views/panels/paneltabs.h"

#include "models/base/qtext.h"
#include "views/panels/tablepanel.h"
#include "views/window/appearance.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QMenu>
#include <QPlainTextEdit>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

namespace corelane {
namespace {

constexpr std::string_view warningsName = "warnings";

class WarningsPanel final : public Panel {
public:
    explicit WarningsPanel(Session &session) : Panel(session), m_text(new QPlainTextEdit)
    {
        m_text->setReadOnly(true);
        (new QVBoxLayout(this))->addWidget(m_text);
    }

private:
    void refresh() override
    {
        QStringList lines;
        for (const std::string &warning : session().warnings())
            lines << toQString(warning);
        m_text->setPlainText(lines.join("\n\n"));
    }

    QPlainTextEdit *m_text;
};

} // namespace

PanelTabs::PanelTabs(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_groups(new QTabBar), m_members(new QListWidget),
      m_pages(new QStackedWidget), m_unavailable(new QMenu(this))
{
    addEntries();
    layOut();
    connect(&session, &Session::comparisonChanged, this, &PanelTabs::updateTabs);
    connect(&session, &Session::positionRestored, this, &PanelTabs::updateTabs);
    connect(&session, &Session::statusChanged, this, &PanelTabs::dropPanelsIfClosed);
    connect(m_groups, &QTabBar::currentChanged, this,
            [this](int index) { showGroup(TableGroup(m_groups->tabData(index).toInt())); });
    connect(m_members, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem *item) {
        if (item)
            showPanel(item->data(Qt::UserRole).toString());
    });
}

void PanelTabs::addEntries()
{
    for (const TableKind &kind : Registered<TableKind>::all()) {
        if (kind.hasTab)
            m_entries.push_back({kind.name, kind.title, kind.group, kind.order, kind.whyUnavailable,
                                 [this, &kind] { return new TablePanel(m_session, kind); }});
    }
    m_entries.push_back({warningsName, "Warnings", TableGroup::Findings, INT_MAX,
                         [this](const Query &) {
                             return m_session.warnings().empty() ? "Nothing was damaged, lost or passed over." : "";
                         },
                         [this] { return new WarningsPanel(m_session); }});
    for (const PanelKind &kind : Registered<PanelKind>::all())
        m_entries.push_back({kind.name, kind.title, kind.group, kind.order, kind.whyUnavailable,
                             [this, &kind] { return kind.create(m_session); }});
    std::ranges::stable_sort(m_entries, {}, [](const Entry &entry) { return std::pair(entry.group, entry.order); });
    for (Entry &entry : m_entries) {
        entry.note = makePlainLabel({});
        entry.note->setAlignment(Qt::AlignCenter);
        entry.page = new QStackedWidget;
        entry.page->setObjectName(toQString(entry.name));
        entry.page->addWidget(entry.note);
        // A panel must not push the dock open when it is first made.
        entry.page->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        m_pages->addWidget(entry.page);
    }
}

void PanelTabs::layOut()
{
    m_groups->setDocumentMode(true);
    m_groups->setDrawBase(false);
    m_groups->setExpanding(false);
    m_members->setAccessibleName(tr("Table"));
    m_members->setFrameShape(QFrame::NoFrame);
    m_members->setSpacing(1);
    m_members->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_members->setFixedWidth(fontMetrics().horizontalAdvance("Wake-up latency") + 24);
    m_members->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Ignored);
    auto *more = new QToolButton;
    more->setText(tr("Not in this input  "));
    more->setMenu(m_unavailable);
    more->setPopupMode(QToolButton::InstantPopup);
    more->setAutoRaise(true);
    auto *top = new QHBoxLayout;
    top->addWidget(m_groups, 1);
    top->addWidget(more);
    auto *body = new QHBoxLayout;
    body->addWidget(m_members);
    body->addWidget(m_pages, 1);
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addLayout(body, 1);
}

void PanelTabs::arrangeFor(std::string_view shownElsewhere, std::string_view suggested)
{
    m_shownElsewhere = shownElsewhere;
    m_suggested = suggested;
    updateTabs();
}

/// A hidden panel would keep the closed trace in memory, and later show its rows under the next one's name.
void PanelTabs::dropPanelsIfClosed()
{
    if (m_session.query().trace)
        return;
    for (Entry &entry : m_entries)
        delete std::exchange(entry.panel, nullptr);
}

void PanelTabs::updateTabs()
{
    if (!m_session.query().trace)
        return;
    m_unavailable->clear();
    const std::string &chosen = m_session.viewport().position().tab;
    const auto rank = [&](const Entry &entry) {
        return std::tuple(entry.isListed, entry.name == chosen, entry.name == m_suggested);
    };
    for (Entry &entry : m_entries) {
        entry.note->setText(toQString(entry.whyUnavailable(m_session.query())));
        entry.isListed = entry.note->text().isEmpty() && entry.name != m_shownElsewhere;
        if (!entry.note->text().isEmpty())
            m_unavailable->addAction(toQString(entry.title), this,
                                     [this, name = toQString(entry.name)] { showPanel(name); });
    }
    bringToFront(*std::ranges::max_element(m_entries, {}, rank));
}

void PanelTabs::bringToFront(Entry &entry)
{
    m_front = m_lastOfGroup[entry.group] = &entry;
    const QSignalBlocker quietGroups(m_groups);
    const QSignalBlocker quietMembers(m_members);
    // Tabs and rows are reused, since one of them may be under a click that is still being handled.
    int tab = 0;
    int row = 0;
    for (const Entry &each : m_entries) {
        if (!each.isListed && &each != &entry)
            continue;
        if (tab == 0 || m_groups->tabData(tab - 1) != int(each.group)) {
            if (tab == m_groups->count())
                m_groups->addTab({});
            m_groups->setTabText(tab, tableGroupTitles.at(std::size_t(each.group)));
            m_groups->setTabData(tab++, int(each.group));
        }
        if (each.group != entry.group)
            continue;
        QListWidgetItem *item = row++ < m_members->count() ? m_members->item(row - 1) : new QListWidgetItem(m_members);
        item->setText(toQString(each.title));
        item->setData(Qt::UserRole, toQString(each.name));
        if (&each == &entry) {
            m_groups->setCurrentIndex(tab - 1);
            m_members->setCurrentItem(item);
        }
    }
    while (m_groups->count() > tab)
        m_groups->removeTab(tab);
    while (m_members->count() > row)
        delete m_members->takeItem(row);
    m_members->setVisible(row > 1 || entry.title != tableGroupTitles.at(std::size_t(entry.group)));

    const bool isAvailable = entry.note->text().isEmpty();
    if (isAvailable && !entry.panel) {
        entry.panel = entry.create();
        entry.page->addWidget(entry.panel);
    }
    entry.page->setCurrentWidget(isAvailable ? static_cast<QWidget *>(entry.panel) : entry.note);
    m_pages->setCurrentWidget(entry.page);
}

void PanelTabs::showPanel(const QString &name)
{
    const auto entry = std::ranges::find(m_entries, name.toStdString(), &Entry::name);
    if (entry == m_entries.end())
        return;
    m_session.viewport().position().tab = entry->name;
    if (m_session.query().trace)
        bringToFront(*entry);
}

void PanelTabs::showGroup(TableGroup group)
{
    const auto rank = [&](const Entry &entry) {
        return std::tuple(entry.group == group, entry.isListed, &entry == m_lastOfGroup[group]);
    };
    showPanel(toQString(std::ranges::max_element(m_entries, {}, rank)->name));
}

void PanelTabs::step(Direction direction)
{
    const std::vector<Listed> all = listed();
    if (all.empty())
        return;
    const auto now = std::ranges::find(all, currentWidget()->objectName(), &Listed::name) - all.begin();
    showPanel(all[std::size_t((now + std::ssize(all) + int(direction)) % std::ssize(all))].name);
}

std::vector<PanelTabs::Listed> PanelTabs::listed() const
{
    std::vector<Listed> result;
    for (const Entry &entry : m_entries) {
        if (entry.isListed && m_session.query().trace)
            result.push_back({toQString(entry.name), toQString(entry.title)});
    }
    return result;
}

QWidget *PanelTabs::currentWidget() const
{
    return m_pages->currentWidget();
}

std::string PanelTabs::currentPicture() const
{
    return m_front && m_front->panel ? m_front->panel->pictureName() : "";
}

} // namespace corelane
