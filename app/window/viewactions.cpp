#include "app/window/viewactions.h"

#include "core/query/choice.h"
#include "core/query/tablekind.h"
#include "views/timeline/timelinewidget.h"
#include "views/window/appearance.h"
#include "views/window/findbox.h"

#include <QActionGroup>
#include <QInputDialog>
#include <QMenu>
#include <QSettings>

#include <numeric>

namespace corelane {

ViewActions::ViewActions(Session &session, History &history, TimelineWidget &timeline, FindBox &find, QWidget &window)
    : QObject(&window), m_session(session), m_history(history), m_timeline(timeline), m_find(find), m_window(window)
{
    const auto hasThreads = [this] { return !m_session.selection().current().threads.empty(); };
    const auto makeStep = [this](const QString &text, const QString &brief, Qt::Key key,
                                 const std::function<std::optional<Selection>()> &target) {
        const auto go = [this, target] {
            if (const std::optional<Selection> found = target())
                m_session.selection().goTo(*found);
        };
        m_stepActions << make(text, {key}, go, [target] { return target().has_value(); });
        m_stepActions.back()->setIconText(brief);
        m_stepActions.back()->setToolTip(text + " (" + QKeySequence(key).toString() + ")");
    };
    makeStep(tr("Previous run or slice"), tr("‹ Previous"), Qt::Key_Comma,
             [this] { return neighbourOf(m_session.query(), m_session.selection().current(), Direction::Backward); });
    makeStep(tr("Next run or slice"), tr("Next ›"), Qt::Key_Period,
             [this] { return neighbourOf(m_session.query(), m_session.selection().current(), Direction::Forward); });
    makeStep(tr("Jump to the waker"), tr("Waker"), Qt::Key_J,
             [this] { return wakerOf(m_session.query(), m_session.selection().current()); });
    m_path = makeChoice(
        tr("Critical path to the selection, or to the end"), [this] { m_session.viewport().toggleCriticalPath(); },
        [this] { return m_session.viewport().options().showsCriticalPath; },
        [this] { return hasCores(m_session.query()); });
    m_path->setShortcut(Qt::Key_C);
    m_path->setIconText(tr("Critical path"));
    m_useAsRange = make(tr("Use the selection, or what is visible, as the range"), {Qt::Key_R}, [this] {
        const Span selected = m_session.selection().current().span;
        m_session.setRange(selected.empty() ? m_session.viewport().span() : selected);
    });
    m_fit = make(
        tr("Fit the selection"), {Qt::Key_F}, [this] { fitSelection(); },
        [this] { return m_session.selection().current().isItem() || m_session.query().range; });
    m_threadActions = {make(
                           tr("Pin or unpin the selected lanes"), {Qt::Key_P}, [this] { togglePins(); },
                           [this] { return m_session.selection().current() != Selection(); }),
                       make(
                           tr("Show only the selected threads"), {Qt::Key_O},
                           [this] {
                               m_session.setThreadFilter(m_session.selection().current().threads);
                               m_session.selection().select({});
                           },
                           hasThreads),
                       make(
                           tr("Show all threads"), {Qt::SHIFT | Qt::Key_O},
                           [this] { m_session.setThreadFilter(std::nullopt); },
                           [this] { return m_session.query().threads.has_value(); })};
    m_threadActions[0]->setIconText(tr("Pin"));
    m_threadActions[1]->setIconText(tr("Only"));

    for (const auto signal :
         {&Session::queryChanged, &Session::selectionChanged, &Session::timelineChanged, &Session::choiceChanged})
        connect(&session, signal, this, &ViewActions::updateActions);
    connect(&find, &FindBox::finished, &timeline, qOverload<>(&QWidget::setFocus));
    connect(&history, &History::changed, this, &ViewActions::updateActions);
    connect(&timeline.input(), &TimelineInput::menuRequested, this, &ViewActions::showTimelineMenu);
}

QAction *ViewActions::make(const QString &text, const QList<QKeySequence> &keys, const std::function<void()> &act,
                           Condition isPossible)
{
    auto *action = new QAction(text, this);
    action->setShortcuts(keys);
    action->setEnabled(false);
    connect(action, &QAction::triggered, this, [this, act] {
        act();
        updateActions();
    });
    m_enabledWhile.emplace_back(action, std::move(isPossible));
    return action;
}

QAction *ViewActions::makeChoice(const QString &text, const std::function<void()> &act, Condition isChosen,
                                 Condition isPossible)
{
    QAction *action = make(text, {}, act, std::move(isPossible));
    action->setCheckable(true);
    m_checkedWhile.emplace_back(action, std::move(isChosen));
    return action;
}

void ViewActions::updateActions()
{
    for (const auto &[action, isPossible] : m_enabledWhile)
        action->setEnabled(m_session.query().trace && (!isPossible || isPossible()));
    for (const auto &[action, isChosen] : m_checkedWhile)
        action->setChecked(isChosen());
}

void ViewActions::fillViewMenu(QMenu &menu)
{
    const auto showsCores = [this] { return hasCores(m_session.query()); };
    menu.addActions({make(tr("Zoom in"), {Qt::Key_Plus, Qt::Key_Equal}, [this] { m_timeline.input().zoom(0.5); }),
                     make(tr("Zoom out"), {Qt::Key_Minus}, [this] { m_timeline.input().zoom(2); }),
                     make(tr("Pan left\tA"), {}, [this] { m_timeline.input().pan(-0.25); }),
                     make(tr("Pan right\tD"), {}, [this] { m_timeline.input().pan(0.25); }), m_fit,
                     make(tr("Fit everything"), {Qt::Key_0},
                          [this] { m_session.viewport().setSpan(m_session.viewport().wholeSpan()); }),
                     make(
                         tr("Back"), {Qt::ALT | Qt::Key_Left}, [this] { m_history.go(Direction::Backward); },
                         [this] { return m_history.canGo(Direction::Backward); }),
                     make(
                         tr("Forward"), {Qt::ALT | Qt::Key_Right}, [this] { m_history.go(Direction::Forward); },
                         [this] { return m_history.canGo(Direction::Forward); })});
    menu.addSeparator();
    QAction *onlyPins = makeChoice(
        tr("Show only the pinned lanes"),
        [this] {
            m_session.viewport().changeOptions(
                [](TimelineOptions &options) { options.showsOnlyPins = !options.showsOnlyPins; });
        },
        [this] { return m_session.viewport().options().showsOnlyPins; });
    menu.addActions({m_path, onlyPins,
                     make(
                         tr("Fold or unfold all slices"), {Qt::Key_L}, [this] { toggleFolds(); },
                         [this] { return bool(m_session.query().events().slices); }),
                     make(tr("Unpin all lanes"), {},
                          [this] { m_session.viewport().togglePins(m_session.viewport().options().pins); })});
    QMenu *colours = menu.addMenu(tr("Colour by"));
    auto *colourGroup = new QActionGroup(this);
    for (const auto &choice : {std::pair(tr("Thread"), ColourBy::Thread),
                               {tr("Process"), ColourBy::Process},
                               {tr("Why the run ended"), ColourBy::Reason}}) {
        const ColourBy colourBy = choice.second;
        colours->addAction(colourGroup->addAction(makeChoice(
            choice.first,
            [this, colourBy] {
                m_session.viewport().changeOptions([&](TimelineOptions &options) { options.colourBy = colourBy; });
            },
            [this, colourBy] { return m_session.viewport().options().colourBy == colourBy; }, showsCores)));
    }
    addAppearanceMenus(menu);
}

void ViewActions::addAppearanceMenus(QMenu &menu)
{
    QMenu *themes = menu.addMenu(tr("Theme"));
    auto *themeGroup = new QActionGroup(this);
    const QString stored = QSettings().value("view/theme", "system").toString();
    for (const auto &[text, name, theme] : {std::tuple(tr("As the desktop"), "system", systemTheme()),
                                            {tr("Light"), "light", Theme::light()},
                                            {tr("Dark"), "dark", Theme::dark()}}) {
        const auto use = [this, chosen = theme] {
            applyTheme(chosen);
            m_session.setTheme(chosen);
        };
        QAction *action = themes->addAction(text, this, [use, key = name] {
            QSettings().setValue("view/theme", key);
            use();
        });
        action->setObjectName(name + QString("Theme"));
        action->setCheckable(true);
        themeGroup->addAction(action);
        if (stored == name || themeGroup->actions().size() == 1) {
            action->setChecked(true);
            use();
        }
    }
    QAction *wheel = menu.addAction(tr("The wheel zooms"));
    wheel->setCheckable(true);
    wheel->setChecked(QSettings().value("view/wheelZooms").toBool());
    m_timeline.input().setWheelZooms(wheel->isChecked());
    connect(wheel, &QAction::toggled, this, [this](bool zooms) {
        QSettings().setValue("view/wheelZooms", zooms);
        m_timeline.input().setWheelZooms(zooms);
    });
}

void ViewActions::fillSelectMenu(QMenu &menu)
{
    menu.addActions(
        {make(tr("Find…"), {QKeySequence::Find}, [this] { m_find.begin(); }),
         make(tr("Find next"), {Qt::Key_F3}, [this] { m_find.step(Direction::Forward); }),
         make(tr("Find previous"), {Qt::SHIFT | Qt::Key_F3}, [this] { m_find.step(Direction::Backward); })});
    menu.addSeparator();
    menu.addActions(m_stepActions);
    menu.addAction(make(tr("Select nothing"), {Qt::Key_Escape}, [this] { clearSelection(); }));
    menu.addSeparator();
    menu.addActions(
        {make(tr("Start the range here"), {Qt::Key_BracketLeft}, [this] { moveRangeEdge(Direction::Backward); }),
         make(tr("End the range here"), {Qt::Key_BracketRight}, [this] { moveRangeEdge(Direction::Forward); }),
         m_useAsRange});
    menu.addSeparator();
    menu.addActions(m_threadActions);
    menu.addSeparator();
    menu.addActions(
        {make(tr("Add or edit a mark…"), {Qt::Key_M}, [this] { editMark(m_timeline.input().timeOfInterest()); }),
         make(
             tr("Remove all marks"), {},
             [this] { m_session.viewport().changeOptions([](TimelineOptions &options) { options.marks.clear(); }); },
             [this] { return !m_session.viewport().options().marks.empty(); })});
}

void ViewActions::fillScheduleMenu(QMenu &menu)
{
    auto *group = new QActionGroup(this);
    const auto add = [&](const QString &text, ScheduleKind kind) {
        menu.addAction(group->addAction(makeChoice(
            text,
            [this, kind] {
                m_session.setChoice({kind, m_session.choice().options, m_session.choice().whatIf});
            },
            [this, kind] { return m_session.choice().kind == kind; },
            [this, kind] { return whyUnavailable(*m_session.query().trace, kind).empty(); })));
    };
    add(tr("Recorded"), ScheduleKind::Recorded);
    add(tr("Predicted"), ScheduleKind::Predicted);
    add(tr("Replay"), ScheduleKind::Replay);
    add(tr("Simulated"), ScheduleKind::Simulated);
    menu.addSeparator();
}

void ViewActions::fitSelection()
{
    m_session.viewport().fit(m_session.selection().current().isItem() ? m_session.selection().current().span
                                                                      : m_session.query().span());
}

/// To that edge of the selected item, or else to the pointer or the middle of the view.
void ViewActions::moveRangeEdge(Direction edge)
{
    const Selection &selection = m_session.selection().current();
    const Time pointed = m_timeline.input().timeOfInterest();
    const Span here = selection.isItem() ? selection.span : Span{pointed, pointed};
    const Span whole = m_session.query().extent();
    const Span before = m_session.query().span();
    const Span range = edge == Direction::Backward
        ? Span{here.begin, before.end > here.begin ? before.end : whole.end}
        : Span{before.begin < here.end ? before.begin : whole.begin, here.end};
    if (!range.empty())
        m_session.setRange(range);
}

void ViewActions::clearSelection()
{
    m_session.selection().select({});
    m_session.selection().setCurrentName({});
    m_session.setRange(std::nullopt);
    m_timeline.setFocus();
}

void ViewActions::togglePins()
{
    const Selection &selection = m_session.selection().current();
    m_session.viewport().togglePins(selection.threads.empty() || selection.track.kind >= TrackKind::Lock
                                        ? std::vector{selection.track}
                                        : tracksOfThreads(selection.threads));
}

void ViewActions::toggleFolds()
{
    m_session.viewport().changeOptions([](TimelineOptions &options) {
        options.foldsThreads = !options.foldsThreads;
        std::erase_if(options.folds, [](const auto &fold) { return fold.first.kind == TrackKind::Thread; });
    });
}

void ViewActions::editMark(Time time)
{
    const Axis axis = m_session.query().axis();
    const Time reach = m_session.viewport().span().length() / 150;
    std::vector<Mark> marks = m_session.viewport().options().marks;
    auto mark = std::ranges::find_if(
        marks, [&](const Mark &each) { return each.axis == axis && std::abs(each.time - time) <= reach; });
    if (mark == marks.end())
        mark = marks.insert(mark, {time, axis, std::to_string(marks.size() + 1)});
    bool isAccepted = false;
    const QString note = QInputDialog::getText(&m_window, tr("Mark"), tr("Its note; an empty one removes the mark:"),
                                               QLineEdit::Normal, QString::fromStdString(mark->note), &isAccepted);
    mark->note = note.trimmed().toStdString();
    if (mark->note.empty())
        marks.erase(mark);
    if (isAccepted)
        m_session.viewport().changeOptions([&](TimelineOptions &options) { options.marks = marks; });
}

void ViewActions::showTimelineMenu(const QPoint &position, Time time, const TrackId &track)
{
    auto *menu = new QMenu(&m_window);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(m_fit);
    menu->addAction(m_useAsRange);
    menu->addAction(m_path);
    menu->addActions(m_stepActions);
    menu->addSeparator();
    if (track.kind > TrackKind::CriticalPath) {
        const bool isPinned = std::ranges::count(m_session.viewport().options().pins, track) > 0;
        menu->addAction(isPinned ? tr("Unpin this lane") : tr("Pin this lane"), this,
                        [this, track] { m_session.viewport().togglePins({track}); });
    }
    menu->addActions(m_threadActions.mid(1));
    menu->addSeparator();
    menu->addActions(m_whatIfActions);
    menu->addSeparator();
    menu->addAction(tr("Mark here…"), this, [this, time] { editMark(time); });
    menu->popup(position);
}

} // namespace corelane
