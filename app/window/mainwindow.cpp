#include "app/window/mainwindow.h"

#include "app/window/docks.h"
#include "app/window/fileactions.h"
#include "app/window/help.h"
#include "app/window/viewactions.h"
#include "core/query/tablekind.h"
#include "core/trace/profile.h"
#include "models/base/qtext.h"
#include "models/document/whatifs.h"
#include "views/panels/paneltabs.h"
#include "views/schedule/schedulebar.h"
#include "views/schedule/schedulerpanel.h"
#include "views/timeline/timelinepicture.h"
#include "views/timeline/timelinewidget.h"
#include "views/window/commandpalette.h"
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
#include <QMenuBar>
#include <QMimeData>
#include <QPointer>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>
#include <fmt/format.h>

namespace corelane {
namespace {

constexpr std::string_view flameGraphName = "flamegraph";

/// The enabled actions of a menu and of those in it.
void addCommandsOf(QMenu &menu, std::vector<CommandPalette::Command> &commands)
{
    // Some menus fill themselves then.
    Q_EMIT menu.aboutToShow();
    const QString kind = menu.menuAction()->iconText();
    for (QAction *action : menu.actions()) {
        if (!action->isEnabled() || action->isSeparator())
            continue;
        if (QMenu *inner = action->menu())
            addCommandsOf(*inner, commands);
        else
            commands.push_back({kind, action->text().section('\t', 0, 0).replace("&&", "&"),
                                action->shortcut().toString(), [guarded = QPointer(action)] {
                                    if (guarded)
                                        guarded->trigger();
                                }});
    }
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
    restoreGeometry(QSettings().value("window/geometry").toByteArray());
    buildDocks();
    buildMenus();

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
    // The controls share the menus' line, to leave the timeline its height.
    m_menus = new QMenuBar;
    m_menus->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
    auto *schedule = new ScheduleBar(m_session);
    connect(&m_session, &Session::dataChanged, this, [this, schedule] {
        schedule->setVisible(m_session.query().trace
                             && (m_session.query().trace->schedulingEvents || hasCores(m_session.query())));
    });
    auto *compare = new QToolButton;
    compare->setText(tr("Compare  "));
    compare->setMenu(m_fileActions->compareMenu());
    compare->setPopupMode(QToolButton::InstantPopup);
    m_controls = new QWidget;
    auto *controls = new QHBoxLayout(m_controls);
    controls->setContentsMargins(12, 1, 0, 0);
    controls->addWidget(schedule);
    controls->addStretch();
    controls->addWidget(compare);
    controls->addWidget(m_find);
    auto *line = new QWidget;
    auto *layout = new QHBoxLayout(line);
    layout->setContentsMargins({});
    layout->addWidget(m_menus, 0, Qt::AlignLeft | Qt::AlignVCenter);
    layout->addWidget(m_controls, 1);
    setMenuWidget(line);

    m_headline = addToolBar("headlineBar");
    m_headline->setObjectName("headlineBar");
    m_headline->setMovable(false);
    m_headline->layout()->setContentsMargins({});
    auto *headline = new HeadlineBar(m_session);
    m_headline->addWidget(headline);
    connect(headline, &HeadlineBar::panelRequested, this, &MainWindow::showPanel);
    QAction *comparing = m_headline->addWidget(new CompareBar(m_session));
    connect(&m_session, &Session::queryChanged, this,
            [this, comparing] { comparing->setVisible(m_session.against().has_value()); });

    setStatusBar(new StatusStrip(m_session));
}

void MainWindow::buildDocks()
{
    auto *tree = new ThreadTreeView(m_session);
    tree->setMenuActions(m_viewActions->threadActions());
    auto *selection = new SelectionPanel(m_session, m_viewActions->selectionActions());
    connect(selection, &SelectionPanel::functionChosen, this, [this] { showPanel("functions"); });
    m_viewActions->setWhatIfActions(selection->whatIfActions());
    m_docks = new Docks(m_session, *this, {tree, m_tabs, selection, new SchedulerPanel(m_session)});

    connect(&m_session, &Session::statusChanged, this,
            [this] { m_awaitsFit = m_session.document().status() == Document::Status::Ready; });
    connect(&m_session, &Session::comparisonChanged, this, [this] { m_awaitsFit = true; });
    connect(m_timeline, &TimelineWidget::arranged, this, [this] {
        if (std::exchange(m_awaitsFit, false))
            fitDocks();
    });
}

void MainWindow::fitDocks()
{
    // With a few lines to spare, for a pinned lane or the critical path.
    const int lanes = m_timeline->geometryOfRows().preferredHeight() + 3 * fontMetrics().height();
    m_docks->leaveToCentre(
        m_pages->currentWidget() == m_timeline ? lanes + centralWidget()->height() - m_pages->height() : height() / 2);
}

void MainWindow::buildMenus()
{
    m_fileActions->fillMenu(*m_menus->addMenu(tr("&File")));
    connect(m_fileActions, &FileActions::exportWanted, this, [this] {
        const bool isInTabs = m_tabs->isAncestorOf(focusWidget()) && !m_tabs->currentPicture().empty();
        m_fileActions->exportPicture(
            isInTabs ? m_tabs->currentPicture()
                     : std::string(m_pages->currentWidget() == m_timeline ? "timeline" : flameGraphName));
    });
    m_viewActions->fillViewMenu(*m_menus->addMenu(tr("&View")));
    m_viewActions->fillSelectMenu(*m_menus->addMenu(tr("S&elect")));
    QMenu *schedule = m_menus->addMenu(tr("&Schedule"));
    m_viewActions->fillScheduleMenu(*schedule);
    schedule->addAction(m_docks->action("scheduler"));
    schedule->addMenu(m_fileActions->compareMenu());
    fillPanelsMenu(*m_menus->addMenu(tr("&Panels")));
    QMenu *help = m_menus->addMenu(tr("&Help"));
    help->addAction(tr("Find a command…"), Qt::CTRL | Qt::SHIFT | Qt::Key_P, this, &MainWindow::showCommandPalette);
    fillHelpMenu(*help, *this);
}

void MainWindow::fillPanelsMenu(QMenu &menu)
{
    menu.addActions({m_docks->action("threads"), m_docks->action("tables"), m_docks->action("selection")});
    menu.addAction(tr("Reset the layout"), this, [this] {
        m_docks->restoreDefaults();
        fitDocks();
    });
    menu.addSeparator();
    for (std::size_t group = 0; group < tableGroupTitles.size(); ++group) {
        menu.addAction(tableGroupTitles.at(group), Qt::CTRL | Qt::Key(Qt::Key_1 + int(group)), this, [this, group] {
            m_docks->action("tables")->setChecked(true);
            m_tabs->showGroup(TableGroup(group));
            if (TableGroup(group) == TableGroup::Query)
                m_tabs->currentWidget()->setFocus();
        });
    }
    menu.addAction(tr("Next table"), Qt::CTRL | Qt::Key_Tab, this, [this] { m_tabs->step(Direction::Forward); });
    menu.addAction(tr("Previous table"), Qt::CTRL | Qt::SHIFT | Qt::Key_Tab, this,
                   [this] { m_tabs->step(Direction::Backward); });
    menu.addAction(tr("Move the keyboard to the next panel"), Qt::Key_F6, this, &MainWindow::focusNextPanel);
}

void MainWindow::focusNextPanel()
{
    QList<QWidget *> panels{m_pages->currentWidget(), m_tabs->currentWidget(), findChild<SelectionPanel *>(),
                            findChild<ThreadTreeView *>()};
    panels.removeIf([](const QWidget *panel) { return !panel->isVisible(); });
    const auto now = std::ranges::find_if(
        panels, [this](const QWidget *panel) { return panel == focusWidget() || panel->isAncestorOf(focusWidget()); });
    QWidget *next = now == panels.end() ? panels.front() : panels[(now - panels.begin() + 1) % panels.size()];
    // Its table, tree or text, rather than the filter box above that.
    for (QAbstractScrollArea *content : next->findChildren<QAbstractScrollArea *>()) {
        if (content->isVisible() && content->focusPolicy() != Qt::NoFocus) {
            next = content;
            break;
        }
    }
    next->setFocus(Qt::ShortcutFocusReason);
}

void MainWindow::showCommandPalette()
{
    std::vector<CommandPalette::Command> commands;
    for (const PanelTabs::Listed &panel : m_tabs->listed())
        commands.push_back({tr("Table"), panel.title, {}, [this, name = panel.name] { showPanel(name); }});
    for (const QAction *menu : m_menus->actions())
        addCommandsOf(*menu->menu(), commands);
    (new CommandPalette(m_session, std::move(commands), this))->show();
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
    m_controls->setVisible(bool(query.trace));
    m_headline->setVisible(bool(query.trace));
    m_docks->update();
    showNotices();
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

    const bool canSimulate = query.trace && query.trace->schedulingEvents
        && query.choice.kind != ScheduleKind::Simulated && !shownPrediction(m_session);
    const std::string caveats = fmt::to_string(
        fmt::join(scheduleCaveats(shownPrediction(m_session) ? *shownPrediction(m_session) : query), " "));
    m_caveat->setNotice(toQString(caveats), tr("Simulate a schedule"),
                        canSimulate
                            ? [this] { m_session.setChoice({ScheduleKind::Simulated, m_session.choice().options}); }
                            : std::function<void()>());
}

void MainWindow::showPanel(const QString &name)
{
    m_docks->action("tables")->setChecked(true);
    m_tabs->showPanel(name);
}

void MainWindow::resizeEvent(QResizeEvent * /*event*/)
{
    if (m_session.document().status() == Document::Status::Ready)
        QMetaObject::invokeMethod(this, &MainWindow::fitDocks, Qt::QueuedConnection);
}

void MainWindow::closeEvent(QCloseEvent *event)
{
    m_session.document().rememberView();
    QSettings().setValue("window/geometry", saveGeometry());
    m_docks->store();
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
