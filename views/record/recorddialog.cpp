#include "views/record/recorddialog.h"

#include "core/base/error.h"
#include "core/record/perfadvice.h"
#include "models/base/qtext.h"
#include "views/record/recordform.h"

#include <QtWidgets>

namespace corelane {
namespace {

QStringList lastLinesOf(const std::string &text)
{
    constexpr qsizetype shownLines = 4;
    QStringList lines;
    for (const QByteArray &line : QByteArray::fromStdString(text).trimmed().split('\n'))
        lines << toQString(line.left(300).toStdString());
    return lines.last(std::min(lines.size(), shownLines));
}

} // namespace

RecordDialog::RecordDialog(QWidget *parent, const RecordRequest &defaults)
    : QDialog(parent), m_form(new RecordForm(defaults)), m_commandLine(new QLineEdit), m_messageIcon(new QLabel),
      m_message(new QLabel), m_start(new QPushButton("&Start")), m_stop(new QPushButton("S&top"))
{
    setWindowTitle("Record");
    m_commandLine->setObjectName("commandLine");
    m_commandLine->setReadOnly(true);
    m_commandLine->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_message->setObjectName("message");
    m_message->setTextFormat(Qt::PlainText);
    m_message->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_message->setWordWrap(true);
    m_message->setMinimumHeight(3 * fontMetrics().lineSpacing());
    m_start->setObjectName("start");
    m_stop->setObjectName("stop");
    m_form->addRow("In a terminal:", m_commandLine);

    auto *buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    buttons->addButton(m_start, QDialogButtonBox::ActionRole);
    buttons->addButton(m_stop, QDialogButtonBox::ActionRole);
    auto *messageRow = new QHBoxLayout;
    messageRow->addWidget(m_messageIcon);
    messageRow->addWidget(m_message, 1);
    auto *layout = new QVBoxLayout(this);
    layout->addWidget(m_form, 1);
    layout->addLayout(messageRow);
    layout->addWidget(buttons);
    resize(104 * fontMetrics().horizontalAdvance('0'), 36 * fontMetrics().lineSpacing());

    m_pollTimer.setInterval(50);
    connect(&m_pollTimer, &QTimer::timeout, this, &RecordDialog::poll);
    connect(m_start, &QPushButton::clicked, this, &RecordDialog::start);
    connect(m_stop, &QPushButton::clicked, this, &RecordDialog::stop);
    connect(buttons, &QDialogButtonBox::rejected, this, &RecordDialog::reject);
    connect(m_form, &RecordForm::changed, this, &RecordDialog::updateControls);
    connect(m_form, &RecordForm::targetEnded, this,
            [this](const QString &name) { showFormProblem(name + " has ended. Select another target."); });
    updateControls();
    m_form->setFocus();
    checkSystem(defaults);
}

void RecordDialog::checkSystem(const RecordRequest &defaults)
{
    connect(&m_systemCheck, &LatestJob::failed, this, [this](const QString &text) { showMessage(text, true); });
    m_systemCheck.start(
        [defaults](const Job & /*job*/) {
            std::ignore = findPerf(defaults);
            return seesTracepoints(defaults.roots) ? QString() : toQString(adviceWithoutWakes(defaults.roots));
        },
        [this](const QString &note) {
            m_systemNote = note;
            showMessage(note);
        });
}

void RecordDialog::reject()
{
    m_closesAfterStop = m_result.valid();
    if (m_result.valid())
        stop();
    else
        QDialog::reject();
}

void RecordDialog::start()
{
    m_systemCheck.cancel();
    try {
        m_result = m_recorder.start(m_form->request());
    } catch (const Error &error) {
        showFormProblem(toQString(error.what()));
        return;
    }
    m_form->remember();
    m_isStopping = false;
    m_elapsed.invalidate();
    m_pollTimer.start();
    updateControls();
    m_stop->setFocus();
    showMessage("Starting perf…");
}

void RecordDialog::stop()
{
    m_recorder.stop();
    m_isStopping = true;
    updateControls();
    showMessage("Stopping, and saving the recording…");
}

void RecordDialog::poll()
{
    if (m_result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        if (m_isStopping || m_recorder.bytesWritten() == 0)
            return;
        if (!m_elapsed.isValid())
            m_elapsed.start();
        showMessage(QString("Recording: %1 s, %2")
                        .arg(double(m_elapsed.elapsed()) / 1000, 0, 'f', 1)
                        .arg(toQString(formatBytes(m_recorder.bytesWritten()))));
        return;
    }
    m_pollTimer.stop();
    std::future<Recording> result = std::move(m_result);
    updateControls();
    try {
        finish(result.get());
    } catch (const std::exception &error) {
        m_closesAfterStop = false;
        showMessage(toQString(error.what()), true);
    }
}

void RecordDialog::finish(const Recording &recording)
{
    const bool commandFailed = recording.commandEnding.value_or(Ending()) != Ending();
    QStringList lines{toQString("Saved " + recording.path.string() + " (" + formatBytes(recording.bytes) + ").")};
    if (recording.commandEnding)
        lines.front() += toQString(" The command " + describe(*recording.commandEnding) + ".");
    if (commandFailed && !recording.commandErrors.empty())
        lines << lastLinesOf(recording.commandErrors);
    if (!recording.failure.empty())
        lines << toQString(recording.failure);
    for (const std::string &note : recording.notes) {
        if (toQString(note) != m_systemNote)
            lines << toQString(note);
    }
    showMessage(lines.join('\n'), commandFailed || !recording.failure.empty());
    m_form->suggestOutput();
    Q_EMIT recorded(QFile::decodeName(recording.path.c_str()));
    if (std::exchange(m_closesAfterStop, false) || (!commandFailed && lines.size() == 1))
        accept();
}

void RecordDialog::updateControls()
{
    if (m_showsFormProblem)
        showMessage(m_systemNote);
    const bool isRecording = m_result.valid();
    m_form->setEnabled(!isRecording);
    m_start->setEnabled(!isRecording);
    m_stop->setEnabled(isRecording && !m_isStopping);
    (isRecording ? m_stop : m_start)->setDefault(true);
    try {
        const RecordRequest request = m_form->request();
        const auto *command = std::get_if<NewCommand>(&request.target);
        const bool isElsewhere =
            command && !command->folder.empty() && command->folder != QDir::currentPath().toStdString();
        m_commandLine->setText(toQString((isElsewhere ? shellCommand({"cd", command->folder}) + " && " : "")
                                         + shellCommand(recordCommandLine(request))));
        m_commandLine->setCursorPosition(0);
    } catch (const UsageError &missing) {
        m_commandLine->clear();
        m_commandLine->setPlaceholderText(toQString(missing.what()));
    }
}

void RecordDialog::showFormProblem(const QString &text)
{
    if (m_result.valid())
        return;
    showMessage(text, true);
    m_showsFormProblem = true;
}

void RecordDialog::showMessage(const QString &text, bool isProblem)
{
    m_showsFormProblem = false;
    const QIcon icon =
        style()->standardIcon(isProblem ? QStyle::SP_MessageBoxWarning : QStyle::SP_MessageBoxInformation);
    m_messageIcon->setPixmap(text.isEmpty() ? QPixmap() : icon.pixmap(3 * fontMetrics().height() / 2));
    m_message->setText(text);
}

} // namespace corelane
