#include "views/schedule/schedulebar.h"

#include "core/base/limits.h"
#include "core/query/choice.h"
#include "models/base/qtext.h"

#include <QBoxLayout>
#include <QLabel>
#include <QSlider>
#include <QSpinBox>
#include <QToolButton>

#include <bit>

namespace corelane {
namespace {

QString helpFor(ScheduleKind kind)
{
    if (kind == ScheduleKind::Recorded)
        return ScheduleBar::tr("What ran on each CPU while the trace was recorded");
    if (kind == ScheduleKind::Replay)
        return ScheduleBar::tr("The recorded CPUs and order at one instruction a step, without the tracer's overhead");
    return ScheduleBar::tr("The threads scheduled anew on any number of cores. A simulation replays recorded blocking "
                           "times and does not model locks.");
}

/// Enables the control if the trace can give that schedule. Its tooltip says why not, or else is `help`.
void offer(QWidget &control, const Trace *trace, ScheduleKind kind, const QString &help)
{
    const std::string why = trace ? whyUnavailable(*trace, kind) : "No trace is open.";
    control.setEnabled(why.empty());
    control.setToolTip("<p>" + (why.empty() ? help.toHtmlEscaped() : toHtml(why)) + "</p>");
}

} // namespace

ScheduleBar::ScheduleBar(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_coresLabel(new QLabel(tr("Simulated cores"))),
      m_slider(new QSlider(Qt::Horizontal)), m_count(new QSpinBox), m_failure(new QLabel)
{
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    auto *kinds = new QHBoxLayout;
    kinds->setSpacing(0);
    for (const QString &title : {tr("Recorded"), tr("Replay"), tr("Simulated")}) {
        auto *button = new QToolButton;
        button->setText(title);
        button->setCheckable(true);
        m_kinds.addButton(button, kinds->count());
        kinds->addWidget(button);
    }
    const int letter = fontMetrics().averageCharWidth();
    m_slider->setFixedWidth(24 * letter);
    m_slider->setPageStep(4);
    m_slider->setAccessibleName(tr("Simulated cores"));
    m_count->setRange(1, int(limits::cores));
    m_count->setKeyboardTracking(false);
    m_coresLabel->setBuddy(m_count);
    m_failure->setObjectName("scheduleFailure");
    m_failure->setTextFormat(Qt::PlainText);
    m_failure->hide();
    layout->addLayout(kinds);
    layout->addSpacing(letter);
    for (QWidget *widget : std::initializer_list<QWidget *>{m_coresLabel, m_slider, m_count, m_failure})
        layout->addWidget(widget);
    layout->addStretch();

    connect(&m_kinds, &QButtonGroup::idClicked, this, &ScheduleBar::chooseKind);
    connect(m_slider, &QSlider::valueChanged, this, &ScheduleBar::chooseCores);
    connect(m_count, &QSpinBox::valueChanged, this, &ScheduleBar::chooseCores);
    connect(&session, &Session::dataChanged, this, &ScheduleBar::showChoice);
    connect(&session, &Session::choiceChanged, this, &ScheduleBar::showChoice);
    connect(&session, &Session::choiceChanged, m_failure, &QWidget::hide);
    connect(&session, &Session::choiceFailed, this, &ScheduleBar::showFailure);
    showChoice();
}

void ScheduleBar::showChoice()
{
    const Trace *trace = m_session.query().trace.get();
    const ScheduleChoice &choice = m_session.choice();
    for (const ScheduleKind kind : {ScheduleKind::Recorded, ScheduleKind::Replay, ScheduleKind::Simulated})
        offer(*m_kinds.button(int(kind)), trace, kind, helpFor(kind));
    m_kinds.button(int(choice.kind))->setChecked(true);
    for (QWidget *control : std::initializer_list<QWidget *>{m_coresLabel, m_slider, m_count})
        offer(*control, trace, ScheduleKind::Simulated, tr("How many cores to simulate"));

    // The slider reaches a core for each thread, as far as it has pixels for. Its scale holds still during a drag.
    const QSignalBlocker quietSlider(m_slider);
    const QSignalBlocker quietCount(m_count);
    const auto cores = int(choice.options.cores);
    const std::size_t reach = std::clamp<std::size_t>(std::bit_ceil(trace ? trace->threads.size() : 1), 16, 128);
    if (!m_slider->isSliderDown())
        m_slider->setRange(1, std::max(int(reach), cores));
    m_slider->setValue(cores);
    m_count->setValue(cores);
}

void ScheduleBar::showFailure(const QString &message)
{
    m_failure->setText(fontMetrics().elidedText(tr("Not applied: %1").arg(message), Qt::ElideRight,
                                                80 * fontMetrics().averageCharWidth()));
    m_failure->setToolTip("<p>" + message.toHtmlEscaped() + "</p>");
    m_failure->show();
}

void ScheduleBar::chooseKind(int kind)
{
    m_session.setChoice({ScheduleKind(kind), m_session.choice().options});
}

void ScheduleBar::chooseCores(int cores)
{
    ScheduleChoice choice{ScheduleKind::Simulated, m_session.choice().options};
    choice.options.cores = cores;
    m_session.setChoice(choice);
}

} // namespace corelane
