#include "views/panels/paneltabs.h"

#include "models/base/qtext.h"
#include "views/panels/tablepanel.h"
#include "views/window/appearance.h"

#include <QLabel>
#include <QMenu>
#include <QPlainTextEdit>
#include <QStackedWidget>
#include <QToolButton>
#include <QVBoxLayout>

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
    : QTabWidget(parent), m_session(session), m_unavailable(new QMenu(this))
{
    const auto addTable = [&](const TableKind &kind) {
        m_entries.push_back({kind.name, kind.title, kind.order, kind.whyUnavailable,
                             [&session, &kind] { return new TablePanel(session, kind); }});
    };
    for (const TableKind &kind : Registered<TableKind>::all()) {
        if (kind.hasTab)
            addTable(kind);
    }
    m_entries.push_back({warningsName, "Warnings", INT_MAX,
                         [&session](const Query &) {
                             return std::string(session.warnings().empty() ? "Nothing was damaged, lost or passed over."
                                                                           : "");
                         },
                         [&session] { return new WarningsPanel(session); }});
    for (const PanelKind &kind : Registered<PanelKind>::all())
        m_entries.push_back({kind.name, kind.title, kind.order, kind.whyUnavailable,
                             [&session, &kind] { return kind.create(session); }});
    std::ranges::stable_sort(m_entries, {}, &Entry::order);
    for (Entry &entry : m_entries) {
        entry.note = makePlainLabel({});
        entry.note->setAlignment(Qt::AlignCenter);
        entry.page = new QStackedWidget(this);
        entry.page->hide();
        entry.page->setObjectName(toQString(entry.name));
        entry.page->addWidget(entry.note);
        // A panel must not push the dock open when it is first made.
        entry.page->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    }

    auto *more = new QToolButton;
    more->setText(tr("Not in this input  "));
    more->setMenu(m_unavailable);
    more->setPopupMode(QToolButton::InstantPopup);
    more->setAutoRaise(true);
    setCornerWidget(more);
    setDocumentMode(true);
    connect(&session, &Session::comparisonChanged, this, &PanelTabs::updateTabs);
    connect(&session, &Session::statusChanged, this, &PanelTabs::dropPanelsIfClosed);
    connect(this, &QTabWidget::currentChanged, this, &PanelTabs::fillCurrent);
    connect(this, &QTabWidget::tabBarClicked, this, [this](int index) {
        if (const Entry *entry = entryOf(widget(index)))
            m_preferred = entry->name;
    });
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

const PanelTabs::Entry *PanelTabs::entryOf(const QWidget *page) const
{
    const auto found = std::ranges::find(m_entries, page, &Entry::page);
    return found == m_entries.end() ? nullptr : &*found;
}

/// Tabs are removed rather than hidden, since hidden ones confuse the bar's scroll buttons.
void PanelTabs::updateTabs()
{
    if (!m_session.query().trace)
        return;
    m_unavailable->clear();
    const Entry *front = nullptr;
    {
        const QSignalBlocker blocker(this);
        int position = 0;
        for (const Entry &entry : m_entries) {
            entry.note->setText(toQString(entry.whyUnavailable(m_session.query())));
            const bool isAvailable = entry.note->text().isEmpty();
            if (!isAvailable)
                m_unavailable->addAction(toQString(entry.title), this,
                                         [this, name = toQString(entry.name)] { showPanel(name); });
            if (!isAvailable || entry.name == m_shownElsewhere) {
                removeTab(indexOf(entry.page));
                continue;
            }
            if (indexOf(entry.page) != position++) {
                removeTab(indexOf(entry.page));
                insertTab(position - 1, entry.page, toQString(entry.title));
            }
            if (!front || entry.name == m_preferred || (entry.name == m_suggested && front->name != m_preferred))
                front = &entry;
        }
    }
    setCurrentIndex(front ? indexOf(front->page) : -1);
    fillCurrent();
}

void PanelTabs::fillCurrent()
{
    if (currentIndex() < 0 || !m_session.query().trace)
        return;
    Entry &entry = *std::ranges::find(m_entries, currentWidget(), &Entry::page);
    const bool isAvailable = entry.note->text().isEmpty();
    if (isAvailable && !entry.panel) {
        entry.panel = entry.create();
        entry.page->addWidget(entry.panel);
    }
    entry.page->setCurrentWidget(isAvailable ? static_cast<QWidget *>(entry.panel) : entry.note);
}

void PanelTabs::showPanel(const QString &name)
{
    const auto entry = std::ranges::find(m_entries, name.toStdString(), &Entry::name);
    if (entry == m_entries.end())
        return;
    m_preferred = entry->name;
    if (indexOf(entry->page) < 0)
        addTab(entry->page, toQString(entry->title));
    setCurrentWidget(entry->page);
}

std::string PanelTabs::currentPicture() const
{
    const Entry *entry = entryOf(currentWidget());
    return entry && entry->panel ? entry->panel->pictureName() : "";
}

} // namespace corelane
