#include "app/window/mainwindow.h"

#include "app/window/fileactions.h"
#include "app/window/help.h"
#include "app/window/viewactions.h"
#include "core/query/tablekind.h"
#include "core/trace/profile.h"
#include "models/base/qtext.h"
#include "views/panels/paneltabs.h"
#include "views/schedule/schedulebar.h"
#include "views/schedule/schedulerpanel.h"
#include "views/timeline/timelinepicture.h"
#include "views/timeline/timelinewidget.h"
#include "views/window/comparebar.h"
#include "views/window/filedialogs.h"
#include "views/window/findbox.h"
#include "views/window/headlinebar.h"
#include "views/window/noticebar.h"
#include "views/window/selectionpanel.h"
#include "views/window/startpage.h"
#include "views/window/statusstrip.h"
#include "views/window/threadtreeview.h"

#include <QAbstractItemView>
#include <QCloseEvent>
#include <QCoreApplication>
#include <QDockWidget>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QToolBar>
#include <QVBoxLayout>

namespace corelane {
namespace {

constexpr std::string_view flameGraphName = "flamegraph";

bool hasThreads(const Query &query)
{
    return !query.trace->threads.empty();
}

bool isAboutMissingBinary(const std::string &warning, const Trace &trace)
{
    return std::ranges::any_of(trace.profiles, [&](const std::shared_ptr<const Profile> &profile) {
        return !profile->missingModules.empty() && std::ranges::count(profile->warnings, warning) > 0;
    });
}

std::vector<std::filesystem::path> droppedPaths(const QMimeData &data)
{
    std::vector<std::filesystem::path> paths;
    for (const QUrl &url : data.urls()) {
        if (url.isLocalFile())
            paths.emplace_back(url.toLocalFile().toStdString());
    }
    return paths;
}

} // namespace

MainWindow::MainWindow()
    : m_timeline(new TimelineWidget(m_session)), m_find(new FindBox(m_session)), m_tabs(new PanelTabs(m_session)),
      m_fileActions(new FileActions(m_session, *this)),
      m_viewActions(new ViewActions(m_session, m_history, *m_timeline, *m_find, *this))
{
    setWindowIcon(QIcon(":/icons/corelane.svg"));
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    // The frame and the title bar need room too.
    resize(QSize(1560, 960).boundedTo(screen()->availableSize() * 0.94));
    buildCentre();
    buildBars();
    buildDocks();
    buildMenus();

    const QSettings settings;
    restoreGeometry(settings.value("window/geometry").toByteArray());
    restoreState(settings.value("window/docks").toByteArray());
    connect(&m_session, &Session::dataChanged, this, &MainWindow::showInput);
    connect(&m_session, &Session::comparisonChanged, this, &MainWindow::showNotices);
    QCoreApplication::instance()->installEventFilter(this);
    connect(&m_session, &Session::statusChanged, this, [this] {
        // Not when a load ends: a save from the trace before may have failed meanwhile.
        if (m_session.document().status() == Document::Status::Empty
            || m_session.document().status() == Document::Status::Loading)
            m_problem->setNotice({});
        if (!m_session.query().trace)
            delete std::exchange(m_flameGraph, nullptr);
    });
    connect(&m_session, &Session::problemMet, this, [this](const QString &message) {
        m_problem->setNotice({});
        m_problem->setNotice(message);
    });
    showInput();
}

/// The children refer to the session, which as a member would otherwise go first.
MainWindow::~MainWindow()
{
    m_session.blockSignals(true);
    while (QWidget *child = findChild<QWidget *>(QString(), Qt::FindDirectChildrenOnly))
        delete child;
}

void MainWindow::buildCentre()
{
    m_problem = new NoticeBar(NoticeBar::Tone::Warning);
    m_damage = new NoticeBar(NoticeBar::Tone::Warning);
    m_caveat = new NoticeBar(NoticeBar::Tone::Note);
    m_problem->setObjectName("problem");
    m_damage->setObjectName("damage");

    auto *start = new StartPage(m_session, m_fileActions->waysToStart());
    start->setRecentFiles(FileActions::recentFiles());
    connect(m_fileActions, &FileActions::recentFilesChanged, start,
            [start] { start->setRecentFiles(FileActions::recentFiles()); });
    connect(start, &StartPage::recentChosen, this,
            [this](const QString &file) { m_session.document().open({file.toStdString()}); });
    m_pages = new QStackedWidget;
    m_pages->addWidget(start);
    m_pages->addWidget(m_timeline);

    auto *centre = new QWidget;
    auto *layout = new QVBoxLayout(centre);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_problem);
    layout->addWidget(m_damage);
    layout->addWidget(m_pages, 1);
    layout->addWidget(m_caveat);
    setCentralWidget(centre);
}

void MainWindow::buildBars()
{
    const auto addBar = [this](const QString &name) {
        QToolBar *bar = addToolBar(name);
        bar->setObjectName(name);
        bar->setMovable(false);
        m_bars << bar;
        return bar;
    };
    QToolBar *controls = addBar("controls");
    QAction *scheduleControls = controls->addWidget(new ScheduleBar(m_session));
    connect(&m_session, &Session::dataChanged, this, [this, scheduleControls] {
        scheduleControls->setVisible(m_session.query().trace && m_session.query().trace->schedulingEvents);
    });
    auto *gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    controls->addWidget(gap);
    controls->addWidget(new CompareBar(m_session, m_fileActions->compareMenu()));
    controls->addWidget(m_find);

    addToolBarBreak();
    auto *headline = new HeadlineBar(m_session);
    addBar("headlineBar")->addWidget(headline);
    connect(headline, &HeadlineBar::panelRequested, this, &MainWindow::showPanel);

    setStatusBar(new StatusStrip(m_session));
}

QDockWidget *MainWindow::addDock(const QString &name, const QString &title, QWidget *content, Qt::DockWidgetArea area,
                                 bool (*applies)(const Query &), bool isWantedAtFirst)
{
    auto *dock = new QDockWidget(title);
    dock->setObjectName(name + "Dock");
    dock->setFeatures(QDockWidget::DockWidgetMovable);
    dock->setWidget(content);
    addDockWidget(area, dock);
    auto *wanted = new QAction(title, this);
    wanted->setObjectName(name + "Wanted");
    wanted->setCheckable(true);
    wanted->setChecked(QSettings().value("window/" + name, isWantedAtFirst).toBool());
    connect(wanted, &QAction::toggled, this, [this, name, dock](bool isWanted) {
        QSettings().setValue("window/" + name, isWanted);
        showDocks();
        dock->raise();
    });
    m_docks.push_back({dock, wanted, applies});
    return dock;
}

void MainWindow::buildDocks()
{
    auto *tree = new ThreadTreeView(m_session);
    tree->setMenuActions(m_viewActions->threadActions());
    auto *selection = new SelectionPanel(m_session, m_viewActions->stepActions());
    connect(selection, &SelectionPanel::functionChosen, this, [this] { showPanel("functions"); });

    QDockWidget *left = addDock("threads", tr("Threads"), tree, Qt::LeftDockWidgetArea, hasThreads, true);
    QDockWidget *right = addDock("selection", tr("Selection"), selection, Qt::RightDockWidgetArea, hasThreads, true);
    QDockWidget *bottom = addDock(
        "tables", tr("Tables and charts"), m_tabs, Qt::BottomDockWidgetArea, [](const Query &) { return true; }, true);
    QDockWidget *options = addDock(
        "scheduler", tr("Scheduler options"), new SchedulerPanel(m_session), Qt::RightDockWidgetArea,
        [](const Query &query) { return bool(query.trace->schedulingEvents); }, false);
    tabifyDockWidget(right, options);
    right->raise();
    // The tabs are title enough.
    bottom->setTitleBarWidget(new QWidget);
    const int letter = fontMetrics().averageCharWidth();
    resizeDocks({left, right}, {std::min(44 * letter, width() / 6), std::min(43 * letter, width() / 5)},
                Qt::Horizontal);
    resizeDocks({bottom}, {height() * 28 / 100}, Qt::Vertical);
}

void MainWindow::buildMenus()
{
    m_fileActions->fillMenu(*menuBar()->addMenu(tr("&File")));
    connect(m_fileActions, &FileActions::exportWanted, this, [this] {
        const bool isInTabs = m_tabs->isAncestorOf(focusWidget()) && !m_tabs->currentPicture().empty();
        m_fileActions->exportPicture(
            isInTabs ? m_tabs->currentPicture()
                     : std::string(m_pages->currentWidget() == m_timeline ? "timeline" : flameGraphName));
    });
    QMenu *view = menuBar()->addMenu(tr("&View"));
    m_viewActions->fillViewMenu(*view);
    view->addSeparator();
    for (const Dock &dock : std::span(m_docks).first(m_docks.size() - 1))
        view->addAction(dock.wanted);
    m_viewActions->fillSelectMenu(*menuBar()->addMenu(tr("S&elect")));
    QMenu *schedule = menuBar()->addMenu(tr("&Schedule"));
    m_viewActions->fillScheduleMenu(*schedule);
    schedule->addAction(m_docks.back().wanted);
    schedule->addMenu(m_fileActions->compareMenu());
    fillHelpMenu(*menuBar()->addMenu(tr("&Help")), *this);
}

void MainWindow::showInput()
{
    const Query &query = m_session.query();
    setWindowTitle(query.trace ? toQString(titleOf(*query.trace)) + " – Corelane" : "Corelane");
    const PanelKind *flameGraph = Registered<PanelKind>::find(flameGraphName);
    const bool showsProfile = query.trace && !query.trace->schedulingEvents && !whyNoTimeline(query).empty()
        && flameGraph && flameGraph->whyUnavailable(query).empty();
    if (showsProfile && !m_flameGraph) {
        m_flameGraph = flameGraph->create(m_session);
        m_pages->addWidget(m_flameGraph);
    }
    if (showsProfile)
        m_tabs->arrangeFor(flameGraphName, "functions");
    else
        m_tabs->arrangeFor({}, query.trace && !hasCores(query) ? "slices" : "");
    QWidget *page = showsProfile ? m_flameGraph : (query.trace ? m_timeline : m_pages->widget(0));
    if (page != m_pages->currentWidget()) {
        m_pages->setCurrentWidget(page);
        page->setFocus();
    }
    m_find->setEnabled(query.trace && whyNoTimeline(query).empty());
    for (QToolBar *bar : m_bars)
        bar->setVisible(bool(query.trace));
    showDocks();
    showNotices();
}

void MainWindow::showDocks()
{
    for (const Dock &dock : m_docks) {
        const bool applies = m_session.query().trace && dock.applies(m_session.query());
        dock.wanted->setEnabled(applies);
        dock.widget->setVisible(applies && dock.wanted->isChecked());
    }
}

void MainWindow::showNotices()
{
    const Query &query = m_session.query();
    const std::vector<std::string> warnings = m_session.warnings();
    const std::string more =
        warnings.size() > 1 ? " (and " + formatCount(std::ssize(warnings) - 1, "more warning") + ")" : "";
    const QString damage = warnings.empty() ? QString() : toQString(warnings.front() + more);
    if (!warnings.empty() && isAboutMissingBinary(warnings.front(), *query.trace))
        m_damage->setNotice(damage, tr("Locate binary…"), [this] { locateBinary(*this, m_session); });
    else
        m_damage->setNotice(damage, tr("Show all"),
                            warnings.size() > 1 ? [this] { showPanel("warnings"); } : std::function<void()>());

    const bool canSimulate =
        query.trace && query.trace->schedulingEvents && query.choice.kind != ScheduleKind::Simulated;
    const bool hasCaveat = query.trace && m_pages->currentWidget() == m_timeline;
    m_caveat->setNotice(hasCaveat ? toQString(scheduleCaveat(query)) : QString(), tr("Simulate a schedule"),
                        canSimulate
                            ? [this] { m_session.setChoice({ScheduleKind::Simulated, m_session.choice().options}); }
                            : std::function<void()>());
}

void MainWindow::showPanel(const QString &name)
{
    findChild<QAction *>("tablesWanted")->setChecked(true);
    m_tabs->showPanel(name);
}

void MainWindow::closeEvent(QCloseEvent *event)
{
    m_session.document().rememberView();
    QSettings settings;
    settings.setValue("window/geometry", saveGeometry());
    settings.setValue("window/docks", saveState());
    event->accept();
}

/// Trees and tables would take the letters that move the view for a search as you type.
bool MainWindow::eventFilter(QObject *target, QEvent *event)
{
    const auto *list = event->type() == QEvent::KeyPress ? qobject_cast<QAbstractItemView *>(target) : nullptr;
    return list && list->window() == this && m_timeline->isVisible()
        && m_timeline->input().handleMovementKey(*static_cast<QKeyEvent *>(event));
}

void MainWindow::keyPressEvent(QKeyEvent *event)
{
    if (!m_timeline->isVisible() || !m_timeline->input().handleMovementKey(*event))
        QMainWindow::keyPressEvent(event);
}

void MainWindow::dragEnterEvent(QDragEnterEvent *event)
{
    // Never the proposed action: after a move, the file manager would delete the input.
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(!droppedPaths(*event->mimeData()).empty());
}

void MainWindow::dropEvent(QDropEvent *event)
{
    event->setDropAction(Qt::CopyAction);
    event->accept();
    m_session.document().open(droppedPaths(*event->mimeData()));
}

} // namespace corelane
