#include "app/window/fileactions.h"

#include "app/window/samplepath.h"
#include "core/base/limits.h"
#include "core/predict/predictor.h"
#include "core/query/choice.h"
#include "models/base/qtext.h"
#include "models/document/savedview.h"
#include "models/document/whatifs.h"
#include "views/export/exportdialog.h"
#include "views/export/report.h"
#include "views/record/recorddialog.h"
#include "views/window/filedialogs.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QMenu>
#include <QSettings>

namespace corelane {

FileActions::FileActions(Session &session, QWidget &window)
    : QObject(&window), m_session(session), m_window(window), m_compareMenu(new QMenu(tr("&Compare"), &window))
{
    const auto addWay = [this](const QString &text, const QKeySequence &keys, const std::function<void()> &act) {
        m_waysToStart << new QAction(text, this);
        m_waysToStart.back()->setShortcut(keys);
        connect(m_waysToStart.back(), &QAction::triggered, this, act);
    };
    addWay(tr("Open a file…"), QKeySequence::Open, [this] { open(false); });
    addWay(tr("Open a trace folder…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, [this] { open(true); });
    addWay(tr("Record…"), Qt::CTRL | Qt::Key_R, [this] { record(false); });
    addWay(tr("Open the sample"), {}, [this] { m_session.document().open({bundledSample("thumbnails.data")}); });
    addWay(tr("Open the drmemtrace sample"), {},
           [this] { m_session.document().open({bundledSample("pipeline.trace")}); });
    buildCompareMenu();
    connect(&session, &Session::statusChanged, this, &FileActions::noteRecent);
    connect(&m_viewJob, &LatestJob::failed, &session, &Session::problemMet);
}

void FileActions::buildCompareMenu()
{
    const auto compareWith = [this](bool isFolder) {
        if (const std::vector<std::filesystem::path> paths = askForInput(isFolder); !paths.empty())
            m_session.comparison().compareWith(paths);
    };
    m_compareMenu->addAction(tr("With a new recording…"), this, [this] { record(true); });
    m_compareMenu->addAction(tr("With another file…"), this, [compareWith] { compareWith(false); });
    m_compareMenu->addAction(tr("With another trace folder…"), this, [compareWith] { compareWith(true); });
    QMenu *recent = m_compareMenu->addMenu(tr("With a recent trace"));
    connect(m_compareMenu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString &file : recentFiles().mid(1))
            recent->addAction(toQString(file.toStdString()).replace('&', "&&"), this,
                              [this, file] { m_session.comparison().compareWith({file.toStdString()}); });
        recent->setEnabled(!recent->isEmpty());
    });
    QAction *simulation = m_compareMenu->addAction(tr("With a simulation on other cores…"), this, [this] {
        ScheduleChoice choice{ScheduleKind::Simulated, m_session.choice().options};
        bool isAccepted = false;
        choice.options.cores =
            QInputDialog::getInt(&m_window, tr("Compare"), tr("Cores to simulate B on:"), int(2 * choice.options.cores),
                                 1, int(limits::cores), 1, &isAccepted);
        if (isAccepted)
            m_session.comparison().compareWithSchedule(choice);
    });
    QAction *prediction = m_compareMenu->addAction(tr("With a prediction for other cores…"), this, [this] {
        bool isAccepted = false;
        const int cores = QInputDialog::getInt(&m_window, tr("Compare"), tr("Cores to predict B for:"),
                                               int(2 * recordedCoresOf(*m_session.query().trace)), 1,
                                               int(limits::cores), 1, &isAccepted);
        if (isAccepted)
            addWhatIf(m_session, {.cores = cores});
    });
    QAction *replay = m_compareMenu->addAction(
        tr("With the replay"), this, [this] { m_session.comparison().compareWithSchedule({ScheduleKind::Replay}); });
    m_compareMenu->addSeparator();
    QAction *swap = m_compareMenu->addAction(tr("Swap A and B"), this, [this] { m_session.comparison().swap(); });
    QAction *stop = m_compareMenu->addAction(tr("Stop comparing"), this, [this] { m_session.comparison().stop(); });
    const auto update = [this, simulation, prediction, replay, swap, stop] {
        m_compareMenu->setEnabled(m_session.document().status() == Document::Status::Ready);
        const Trace *trace = m_session.query().trace.get();
        simulation->setEnabled(trace && whyUnavailable(*trace, ScheduleKind::Simulated).empty());
        prediction->setEnabled(trace && whyUnavailable(*trace, ScheduleKind::Predicted).empty());
        replay->setEnabled(trace && whyUnavailable(*trace, ScheduleKind::Replay).empty());
        swap->setEnabled(m_session.against().has_value());
        stop->setEnabled(m_session.against().has_value());
    };
    connect(&m_session, &Session::queryChanged, this, update);
    connect(&m_session, &Session::statusChanged, this, update);
    update();
}

void FileActions::fillMenu(QMenu &menu)
{
    menu.addActions(m_waysToStart);
    QMenu *recent = menu.addMenu(tr("Open recent"));
    connect(&menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString &file : recentFiles())
            recent->addAction(toQString(file.toStdString()).replace('&', "&&"), this,
                              [this, file] { m_session.document().open({file.toStdString()}); });
        recent->setEnabled(!recent->isEmpty());
    });
    menu.addSeparator();
    QList<QAction *> needTrace{
        menu.addAction(tr("Open view…"), this, &FileActions::openView),
        menu.addAction(tr("Save view…"), QKeySequence::Save, this, &FileActions::saveViewAs),
        menu.addAction(tr("Locate binary…"), this, [this] { locateBinary(m_window, m_session); }),
        menu.addSeparator(),
        menu.addAction(tr("Export picture…"), Qt::CTRL | Qt::Key_E, this, &FileActions::exportWanted),
        menu.addAction(tr("Export report…"), Qt::CTRL | Qt::SHIFT | Qt::Key_E, this, &FileActions::exportReport),
        menu.addSeparator()};
    needTrace << menu.addAction(tr("Close"), Qt::CTRL | Qt::Key_W, this, [this] {
        m_session.document().rememberView();
        m_session.document().setTrace(nullptr);
    });
    menu.addAction(tr("Quit"), Qt::CTRL | Qt::Key_Q, &m_window, &QWidget::close);
    const auto update = [this, needTrace] {
        for (QAction *action : needTrace)
            action->setEnabled(m_session.document().status() == Document::Status::Ready);
    };
    connect(&m_session, &Session::statusChanged, this, update);
    update();
}

QStringList FileActions::recentFiles()
{
    return QSettings().value("files/recent").toStringList();
}

void FileActions::noteRecent()
{
    constexpr qsizetype mostRecent = 8;
    if (m_session.document().status() != Document::Status::Ready || m_session.query().trace->paths.size() != 1)
        return;
    const QString file =
        QDir::cleanPath(QString::fromStdString(std::filesystem::absolute(m_session.query().trace->paths.front())));
    QStringList files = recentFiles();
    files.removeAll(file);
    files.prepend(file);
    QSettings().setValue("files/recent", files.mid(0, mostRecent));
    Q_EMIT recentFilesChanged();
}

std::vector<std::filesystem::path> FileActions::askForInput(bool isFolder)
{
    const QString near = QFileInfo(recentFiles().value(0, ".")).path();
    QStringList chosen = isFolder
        ? QStringList{QFileDialog::getExistingDirectory(&m_window, tr("Open a drmemtrace folder"), near)}
        : QFileDialog::getOpenFileNames(&m_window, tr("Open a trace or profile"), near);
    chosen.removeAll(QString());
    std::vector<std::filesystem::path> paths;
    for (const QString &name : chosen)
        paths.emplace_back(name.toStdString());
    return paths;
}

void FileActions::open(bool isFolder)
{
    if (const std::vector<std::filesystem::path> paths = askForInput(isFolder); !paths.empty())
        m_session.document().open(paths);
}

void FileActions::record(bool compares)
{
    RecordDialog dialog(&m_window);
    connect(&dialog, &RecordDialog::recorded, this, [this, compares](const QString &path) {
        compares ? m_session.comparison().compareWith({path.toStdString()})
                 : m_session.document().open({path.toStdString()});
    });
    dialog.exec();
}

void FileActions::openView()
{
    const QString file = QFileDialog::getOpenFileName(&m_window, tr("Open view"), {}, tr("Corelane views (*.json)"));
    if (file.isEmpty())
        return;
    const std::shared_ptr<const Trace> trace = m_session.query().trace;
    m_viewJob.start([file, trace](const Job & /*job*/) { return loadView(file.toStdString(), *trace); },
                    [this, trace](const ViewState &view) {
                        if (trace == m_session.query().trace)
                            m_session.restore(view);
                    });
}

void FileActions::saveViewAs()
{
    const auto file = askForOutput(m_window, tr("Save view"), "view.json", tr("Corelane views (*.json)"));
    if (!file)
        return;
    m_session.saver().save(*file,
                           [file = *file, trace = m_session.query().trace,
                            view = m_session.viewState()](const Job & /*job*/) { saveView(file, *trace, view); });
}

void FileActions::exportPicture(std::string_view firstChoice)
{
    ExportDialog(m_session, firstChoice, &m_window).exec();
}

void FileActions::exportReport()
{
    const auto file = askForOutput(m_window, tr("Export report"), "report.html", tr("Web page (*.html);;PDF (*.pdf)"));
    if (!file)
        return;
    PictureRequest request = pictureRequestOf(m_session);
    request.zoom.reset();
    m_session.saver().save(
        *file, [file = *file, request](const Job &job) { saveReport(prepareReport(request, job), file, job); });
}

} // namespace corelane
