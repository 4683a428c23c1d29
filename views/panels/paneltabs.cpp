#include "views/panels/paneltabs.h"

#include "core/analysis/compare.h"
#include "models/qtext.h"
#include "models/tablecolumns.h"
#include "views/chrome/appearance.h"
#include "views/panels/tableview.h"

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

class KindTablePanel final : public Panel {
public:
    KindTablePanel(Session &session, const TableKind &kind) : Panel(session), m_kind(kind), m_view(new TableView)
    {
        auto *layout = new QVBoxLayout(this);
        layout->setContentsMargins({});
        layout->addWidget(m_view);
        m_view->watch(m_job);
        connect(&session, &Session::dataChanged, this, [this] {
            m_job.cancel();
            m_isOfPresentData = false;
        });
        connect(m_view, &TableView::rowSelected, this, [this](std::size_t row) {
            if (const std::optional<Evidence> evidence = evidenceAt(row)) {
                this->session().setCurrentName(evidence->name);
                if (!m_kind.rowsAreNames)
                    this->session().select(selectionOf(this->session().query(), *evidence));
            }
        });
        connect(m_view, &TableView::rowActivated, this, [this](std::size_t row) {
            if (const std::optional<Evidence> evidence = evidenceAt(row))
                this->session().reveal(*evidence);
        });
        connect(m_view, &TableView::rowsShown, this, [this] {
            m_isOfPresentData =
                m_tableSchedule == this->session().query().schedule && m_tableTrace == this->session().query().trace;
        });
    }

private:
    void refresh() override
    {
        const auto make = [&kind = m_kind, query = session().query(), against = session().against()](const Job &job) {
            if (!against)
                return makeTable(kind, query, job);
            const Table both = compareTables(kind, query, *against, job);
            return kind.comparedColumns.empty() ? both : withComparedColumns(both, kind.comparedColumns);
        };
        m_job.start(make, [this](Table table) {
            m_tableTrace = session().query().trace;
            m_tableSchedule = session().query().schedule;
            m_view->setTable(std::move(table));
        });
    }

    [[nodiscard]] std::optional<Evidence> evidenceAt(std::size_t row) const
    {
        return m_isOfPresentData && m_view->shown().evidence ? std::optional(m_view->shown().evidence(row))
                                                             : std::nullopt;
    }

    const TableKind &m_kind;
    TableView *m_view;
    std::shared_ptr<const Trace> m_tableTrace;
    std::shared_ptr<const Schedule> m_tableSchedule;
    /// Rows stay on screen while new ones are made, but may then name threads that are gone.
    bool m_isOfPresentData = false;
    LatestJob m_job;
};

} // namespace

PanelTabs::PanelTabs(Session &session, QWidget *parent)
    : QTabWidget(parent), m_session(session), m_unavailable(new QMenu(this))
{
    const auto addTable = [&](const TableKind &kind) {
        m_entries.push_back({kind.name, kind.title, kind.order, kind.lacks,
                             [&session, &kind] { return new KindTablePanel(session, kind); }});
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
        m_entries.push_back(
            {kind.name, kind.title, kind.order, kind.lacks, [&session, &kind] { return kind.create(session); }});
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
    for (const auto signal : {&Session::dataChanged, &Session::comparisonChanged})
        connect(&session, signal, this, &PanelTabs::updateTabs);
    connect(this, &QTabWidget::currentChanged, this, &PanelTabs::fillCurrent);
    connect(this, &QTabWidget::tabBarClicked, this, [this](int index) {
        if (const Entry *entry = entryOf(widget(index)))
            m_preferred = entry->name;
    });
}

void PanelTabs::setShownElsewhere(std::string_view name)
{
    if (std::exchange(m_shownElsewhere, name) != name)
        updateTabs();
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
    QWidget *front = nullptr;
    {
        const QSignalBlocker blocker(this);
        int position = 0;
        for (const Entry &entry : m_entries) {
            entry.note->setText(toQString(entry.lacks(m_session.query())));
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
            if (!front || entry.name == m_preferred)
                front = entry.page;
        }
    }
    setCurrentIndex(indexOf(front));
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
