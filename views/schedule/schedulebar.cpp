#include "views/schedule/schedulebar.h"

#include "core/base/limits.h"
#include "core/predict/predictor.h"
#include "core/query/choice.h"
#include "models/base/qtext.h"
#include "models/document/whatifs.h"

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
    if (kind == ScheduleKind::Predicted)
        return ScheduleBar::tr(
            "How the program would run on other cores or with faster functions, given its locks and waits");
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
    : QWidget(parent), m_session(session), m_coresLabel(new QLabel(tr("Cores"))), m_slider(new QSlider(Qt::Horizontal)),
      m_count(new QSpinBox), m_result(new QLabel), m_failure(new QLabel)
{
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    auto *kinds = new QHBoxLayout;
    kinds->setSpacing(0);
    for (const auto &[title, kind] : {std::pair(tr("Recorded"), ScheduleKind::Recorded),
                                      {tr("Predicted"), ScheduleKind::Predicted},
                                      {tr("Replay"), ScheduleKind::Replay},
                                      {tr("Simulated"), ScheduleKind::Simulated}}) {
        auto *button = new QToolButton;
        button->setText(title);
        button->setCheckable(true);
        m_kinds.addButton(button, int(kind));
        kinds->addWidget(button);
    }
    const int letter = fontMetrics().averageCharWidth();
    m_slider->setFixedWidth(20 * letter);
    m_slider->setPageStep(4);
    m_slider->setAccessibleName(tr("Cores"));
    m_count->setRange(1, int(limits::cores));
    m_count->setKeyboardTracking(false);
    m_coresLabel->setBuddy(m_count);
    m_result->setObjectName("prediction");
    m_failure->setObjectName("scheduleFailure");
    m_failure->setTextFormat(Qt::PlainText);
    m_failure->hide();
    layout->addLayout(kinds);
    layout->addSpacing(letter);
    for (QWidget *widget : std::initializer_list<QWidget *>{m_coresLabel, m_slider, m_count, m_result, m_failure})
        layout->addWidget(widget);
    layout->addStretch();

    connect(&m_kinds, &QButtonGroup::idClicked, this, &ScheduleBar::chooseKind);
    connect(m_slider, &QSlider::valueChanged, this, &ScheduleBar::chooseCores);
    connect(m_count, &QSpinBox::valueChanged, this, &ScheduleBar::chooseCores);
    connect(&session, &Session::queryChanged, this, &ScheduleBar::showChoice);
    connect(&session, &Session::choiceChanged, this, &ScheduleBar::showChoice);
    connect(&session, &Session::choiceChanged, m_failure, &QWidget::hide);
    connect(&session, &Session::choiceFailed, this, &ScheduleBar::showFailure);
    showChoice();
}

ScheduleKind ScheduleBar::slidingKind() const
{
    const Trace *trace = m_session.query().trace.get();
    const bool simulates = trace && trace->schedulingEvents
        && (m_session.choice().kind == ScheduleKind::Simulated
            || !whyUnavailable(*trace, ScheduleKind::Predicted).empty());
    return simulates ? ScheduleKind::Simulated : ScheduleKind::Predicted;
}

void ScheduleBar::showChoice()
{
    const Trace *trace = m_session.query().trace.get();
    const ScheduleChoice &choice = m_session.choice();
    for (QAbstractButton *button : m_kinds.buttons()) {
        const auto kind = ScheduleKind(m_kinds.id(button));
        offer(*button, trace, kind, helpFor(kind));
        // Those two are DynamoRIO's, and would puzzle the user of any other input.
        button->setVisible((kind != ScheduleKind::Replay && kind != ScheduleKind::Simulated)
                           || (trace && trace->schedulingEvents));
    }
    m_kinds.button(int(choice.kind))->setChecked(true);
    for (QWidget *control : std::initializer_list<QWidget *>{m_coresLabel, m_slider, m_count})
        offer(*control, trace, slidingKind(),
              slidingKind() == ScheduleKind::Simulated ? tr("How many cores to simulate")
                                                       : tr("How many cores to predict for"));
    const Query *prediction = shownPrediction(m_session);
    m_result->setText(prediction ? toQString(describePrediction(*prediction)) : QString());

    // The slider reaches a core for each thread, as far as it has pixels for. Its scale holds still during a drag.
    const QSignalBlocker quietSlider(m_slider);
    const QSignalBlocker quietCount(m_count);
    auto cores = int(choice.options.cores);
    if (const WhatIf whatIf = chosenWhatIf(m_session); slidingKind() == ScheduleKind::Predicted)
        cores = int(whatIf.cores > 0 ? whatIf.cores : (m_slider->isEnabled() ? recordedCoresOf(*trace) : 1));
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
    m_session.setChoice({ScheduleKind(kind), m_session.choice().options, m_session.choice().whatIf});
}

void ScheduleBar::chooseCores(int cores)
{
    if (slidingKind() == ScheduleKind::Predicted) {
        setWhatIf(m_session, chosenWhatIf(m_session) + WhatIf{.cores = cores});
        return;
    }
    ScheduleChoice choice{ScheduleKind::Simulated, m_session.choice().options};
    choice.options.cores = cores;
    m_session.setChoice(choice);
}

} // namespace corelane
