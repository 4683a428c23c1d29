#include "views/panels/statusline.h"

#include "models/base/qtext.h"

namespace corelane {

StatusLine::StatusLine(QWidget *parent) : QLabel(parent)
{
    setTextFormat(Qt::PlainText);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setForegroundRole(QPalette::PlaceholderText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void StatusLine::setLine(const QString &text)
{
    m_line = text;
    showLine();
}

void StatusLine::setNotes(const std::vector<std::string> &notes)
{
    QStringList lines;
    for (const std::string &note : notes)
        lines << toQString(note);
    setLine(lines.join(' '));
    setVisible(!notes.empty());
}

void StatusLine::watch(const LatestJob &job)
{
    watchProgress(job);
    connect(&job, &LatestJob::failed, this, &StatusLine::setJobState);
}

void StatusLine::watchProgress(const LatestJob &job)
{
    m_runningJobs += int(job.isRunning());
    connect(&job, &LatestJob::runningChanged, this, [this](bool running) {
        m_runningJobs += running ? 1 : -1;
        setJobState(m_runningJobs > 0 ? tr("Working…") : "");
    });
    connect(&job, &LatestJob::progressed, this, [this](const QString &activity, double fraction) {
        setJobState(tr("%1 %2%").arg(activity, QString::number(int(fraction * 100))));
    });
}

void StatusLine::setJobState(const QString &state)
{
    m_jobState = state;
    showLine();
}

void StatusLine::resizeEvent(QResizeEvent * /*event*/)
{
    showLine();
}

void StatusLine::showLine()
{
    const QString &line = m_jobState.isEmpty() ? m_line : m_jobState;
    setText(fontMetrics().elidedText(line, Qt::ElideRight, contentsRect().width()));
    setToolTip(text() == line ? QString() : "<qt>" + line.toHtmlEscaped() + "</qt>");
}

} // namespace corelane
