#include "app/window/docks.h"

#include "views/profile/sourcepane.h"

#include <QAction>
#include <QDockWidget>
#include <QEvent>
#include <QLayout>
#include <QSettings>

namespace corelane {
namespace {

bool hasThreads(const Query &query)
{
    return !query.trace->threads.empty();
}

} // namespace

Docks::Docks(Session &session, QMainWindow &window, const Contents &contents)
    : QObject(&window), m_session(session), m_window(window),
      m_threads(add("threads", tr("Thread tree"), contents.threads, hasThreads, false)),
      m_tables(add(
          "tables", tr("Tables and charts"), contents.tables, [](const Query &) { return true; }, true)),
      m_selection(add(
          "selection", tr("Selection"), contents.selection,
          [](const Query &query) { return hasThreads(query) || query.events().slices || SourcePane::appliesTo(query); },
          true)),
      m_scheduler(add(
          "scheduler", tr("Scheduler options"), contents.scheduler,
          [](const Query &query) { return bool(query.trace->schedulingEvents); }, false))
{
    action("threads")->setShortcut(Qt::Key_T);
    action("tables")->setShortcut(Qt::Key_B);
    // The tabs and the selection's own title say enough.
    m_tables->setTitleBarWidget(new QWidget);
    m_selection->setTitleBarWidget(new QWidget);
    placeByDefault();
    const QSettings settings;
    const bool hasLayout = window.restoreState(settings.value("window/docks").toByteArray());
    m_fitsSizes = settings.value("window/fitsDocks", !hasLayout).toBool();
    window.installEventFilter(this);
}

QDockWidget *Docks::add(const QString &name, const QString &title, QWidget *content, bool (*applies)(const Query &),
                        bool isWantedAtFirst)
{
    auto *dock = new QDockWidget(title, &m_window);
    dock->setObjectName(name + "Dock");
    dock->setFeatures(QDockWidget::DockWidgetMovable);
    dock->setWidget(content);
    auto *wanted = new QAction(title, this);
    wanted->setObjectName(name + "Wanted");
    wanted->setCheckable(true);
    wanted->setChecked(QSettings().value("window/" + name, isWantedAtFirst).toBool());
    connect(wanted, &QAction::toggled, this, [this, name, dock](bool isWanted) {
        QSettings().setValue("window/" + name, isWanted);
        update();
        dock->raise();
    });
    m_docks.push_back({dock, wanted, applies, isWantedAtFirst});
    return dock;
}

void Docks::placeByDefault()
{
    m_window.addDockWidget(Qt::LeftDockWidgetArea, m_threads);
    m_window.addDockWidget(Qt::RightDockWidgetArea, m_scheduler);
    m_window.addDockWidget(Qt::BottomDockWidgetArea, m_tables);
    m_window.splitDockWidget(m_tables, m_selection, Qt::Horizontal);
    const int letter = m_window.fontMetrics().averageCharWidth();
    m_window.resizeDocks({m_threads, m_scheduler}, {50 * letter, 43 * letter}, Qt::Horizontal);
}

QAction *Docks::action(const QString &name) const
{
    return findChild<QAction *>(name + "Wanted");
}

void Docks::update()
{
    for (const Dock &dock : m_docks) {
        const bool applies = m_session.query().trace && dock.applies(m_session.query());
        dock.wanted->setEnabled(applies);
        dock.widget->setVisible(applies && dock.wanted->isChecked());
    }
}

void Docks::leaveToCentre(int wantedHeight)
{
    if (!m_fitsSizes)
        return;
    m_window.layout()->activate();
    const int shared = m_window.centralWidget()->height() + m_tables->height();
    const int height = std::clamp(shared - wantedHeight, m_window.height() * 22 / 100, m_window.height() * 55 / 100);
    m_window.resizeDocks({m_tables}, {height}, Qt::Vertical);
    if (m_selection->isVisible() && m_window.dockWidgetArea(m_selection) == m_window.dockWidgetArea(m_tables))
        m_window.resizeDocks({m_tables, m_selection}, {m_window.width() * 63 / 100, m_window.width() * 37 / 100},
                             Qt::Horizontal);
}

void Docks::restoreDefaults()
{
    m_fitsSizes = true;
    for (const Dock &dock : m_docks) {
        m_window.removeDockWidget(dock.widget);
        dock.wanted->setChecked(dock.isWantedAtFirst);
    }
    placeByDefault();
    update();
}

void Docks::store() const
{
    QSettings settings;
    settings.setValue("window/docks", m_window.saveState());
    settings.setValue("window/fitsDocks", m_fitsSizes);
}

/// The main window itself takes the drags of the separators between docks.
bool Docks::eventFilter(QObject * /*target*/, QEvent *event)
{
    const Qt::CursorShape shape =
        event->type() == QEvent::MouseButtonRelease ? m_window.cursor().shape() : Qt::ArrowCursor;
    m_fitsSizes = m_fitsSizes && shape != Qt::SplitVCursor && shape != Qt::SplitHCursor;
    return false;
}

} // namespace corelane
