#include "views/window/startpage.h"

#include "models/base/qtext.h"
#include "views/window/appearance.h"

#include <QAction>
#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace corelane {

StartPage::StartPage(Session &session, const QList<QAction *> &actions, QWidget *parent)
    : QWidget(parent), m_session(session), m_title(makePlainLabel({})), m_message(makePlainLabel({})),
      m_choices(new QWidget), m_recent(new QLabel)
{
    QFont large = font();
    large.setPointSizeF(large.pointSizeF() * 1.9);
    m_title->setFont(large);
    m_message->setObjectName("startMessage");
    m_recent->setTextFormat(Qt::RichText);
    m_recent->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto *buttons = new QHBoxLayout;
    for (QAction *action : actions) {
        auto *button = new QPushButton(action->text());
        button->setMinimumHeight(fontMetrics().height() * 2 + 4);
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->addWidget(button);
    }
    auto *choices = new QVBoxLayout(m_choices);
    choices->setContentsMargins({});
    choices->setSpacing(18);
    choices->addLayout(buttons);
    choices->addWidget(m_recent);

    auto *column = new QWidget;
    column->setMaximumWidth(std::max(fontMetrics().averageCharWidth() * 105, buttons->sizeHint().width() + 80));
    auto *stack = new QVBoxLayout(column);
    stack->setSpacing(18);
    stack->addStretch(2);
    stack->addWidget(m_title);
    stack->addWidget(m_message);
    stack->addWidget(m_choices);
    stack->addStretch(3);
    auto *layout = new QHBoxLayout(this);
    layout->addStretch(1);
    layout->addWidget(column, 20);
    layout->addStretch(1);

    connect(m_recent, &QLabel::linkActivated, this,
            [this](const QString &link) { Q_EMIT recentChosen(m_recentFiles.value(link.toInt())); });
    connect(&session, &Session::statusChanged, this, &StartPage::showStatus);
    connect(&session, &Session::themeChanged, this, [this] { setRecentFiles(m_recentFiles); });
    showStatus();
}

void StartPage::setRecentFiles(const QStringList &files)
{
    m_recentFiles = files;
    QString html = files.isEmpty() ? QString() : "<b>" + tr("Recent") + "</b>";
    for (qsizetype index = 0; index < files.size(); ++index) {
        const QFileInfo file(files[index]);
        html += QString("<p style='margin:5px 0 0 0'><a href='%1' style='color:%2'>%3</a>&nbsp; <span "
                        "style='color:%4'>%5</span></p>")
                    .arg(QString::number(index), m_session.theme().accent.name(), toHtml(file.fileName().toStdString()),
                         m_session.theme().mark.name(), toHtml(file.path().toStdString()));
    }
    m_recent->setText(html);
}

void StartPage::showStatus()
{
    const Document::Status status = m_session.document().status();
    m_choices->setVisible(status != Document::Status::Loading);
    if (status == Document::Status::Failed) {
        m_title->setText(tr("That could not be opened"));
        m_message->setText(m_session.document().failure());
    } else if (status == Document::Status::Loading) {
        m_title->setText(tr("Reading…"));
        m_message->setText(tr("Progress and Cancel are at the bottom of the window."));
    } else {
        m_title->setText(tr("Drop a trace or a profile here"));
        m_message->setText(
            tr("A DynamoRIO drmemtrace folder; a perf.data, ftrace, trace.dat, Perfetto or Fuchsia trace; OTF, OTF2 or "
               "Chrome JSON; or a gperftools, MemProf, pprof or folded profile."));
    }
}

void StartPage::paintEvent(QPaintEvent * /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), m_session.theme().background);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(m_session.theme().faded(m_session.theme().mark, 0.4), 2, Qt::DashLine));
    painter.drawRoundedRect(rect().adjusted(16, 16, -16, -16), 12, 12);
}

} // namespace corelane
