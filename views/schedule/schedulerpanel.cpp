#include "views/schedule/schedulerpanel.h"

#include "core/query/choice.h"
#include "models/base/qtext.h"
#include "views/schedule/threadrules.h"
#include "views/window/appearance.h"

#include <QCheckBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>
#include <QWheelEvent>

namespace corelane {
namespace {

/// Shows only the decimals that its value needs, and lets the wheel scroll the form unless it has the focus.
class OptionSpinBox final : public QDoubleSpinBox {
public:
    explicit OptionSpinBox(const SchedulerOption &option)
    {
        setDecimals(std::holds_alternative<SchedulerOption::Real>(option.member) ? 9 : 0);
        setRange(option.least, option.most);
        if (option.most == 1)
            setSingleStep(0.05);
        else
            setStepType(AdaptiveDecimalStepType);
        setKeyboardTracking(false);
        setGroupSeparatorShown(true);
        setAlignment(Qt::AlignRight);
        setFocusPolicy(Qt::StrongFocus);
        setMinimumWidth(16 * fontMetrics().averageCharWidth());
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }

    [[nodiscard]] QString textFromValue(double value) const override
    {
        QLocale grouped = locale();
        grouped.setNumberOptions(QLocale::DefaultNumberOptions);
        return grouped.toString(value, 'f', QLocale::FloatingPointShortest);
    }

protected:
    void wheelEvent(QWheelEvent *event) override
    {
        if (hasFocus())
            QDoubleSpinBox::wheelEvent(event);
        else
            event->ignore();
    }
};

void addHeading(QFormLayout &form, const QString &text)
{
    auto *heading = new QLabel(text);
    QFont bold = heading->font();
    bold.setBold(true);
    heading->setFont(bold);
    heading->setContentsMargins(0, heading->fontMetrics().height() / 2, 0, 0);
    form.addRow(heading);
}

} // namespace

SchedulerPanel::SchedulerPanel(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_status(makePlainLabel({})), m_form(makeForm()),
      m_reset(new QPushButton(tr("Reset to defaults")))
{
    m_status->setObjectName("schedulerStatus");
    m_reset->setObjectName("resetOptions");
    auto *scroller = new QScrollArea;
    scroller->setWidget(m_form);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setMinimumWidth(m_form->minimumSizeHint().width() + scroller->verticalScrollBar()->sizeHint().width());
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(scroller, 1);
    layout->addWidget(m_status);
    layout->addWidget(m_reset, 0, Qt::AlignRight);

    connect(m_reset, &QPushButton::clicked, this, [this] {
        m_session.setChoice({m_session.choice().kind, defaults()});
    });
    connect(&session, &Session::dataChanged, this, &SchedulerPanel::showOptions);
    connect(&session, &Session::choiceChanged, this, &SchedulerPanel::showOptions);
    connect(&session, &Session::choiceFailed, this, [this](const QString &message) {
        m_status->setText(tr("Not applied: %1").arg(message));
        m_status->show();
    });
    showOptions();
}

QWidget *SchedulerPanel::makeForm()
{
    auto *page = new QWidget;
    auto *form = new QFormLayout(page);
    form->setContentsMargins(0, 0, 6, 0);
    form->setVerticalSpacing(4);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    form->addRow(makePlainLabel(tr("A simulation replays recorded blocking times and does not model locks.")));
    std::string_view group;
    for (const SchedulerOption &option : schedulerOptionList()) {
        if (std::exchange(group, option.group) != option.group)
            addHeading(*form, toQString(group));
        QWidget *editor = m_editors.emplace_back(makeEditor(option));
        editor->setObjectName(toQString(option.flag));
        editor->setToolTip(QString("<p>%1</p><code>%2</code>").arg(toHtml(option.help), toHtml(option.flag)));
        if (qobject_cast<QCheckBox *>(editor)) {
            form->addRow(editor);
            continue;
        }
        form->addRow(toQString(option.label), editor);
        form->labelForField(editor)->setToolTip(editor->toolTip());
    }
    addHeading(*form, tr("Priorities and bindings"));
    form->addRow(new ThreadRules(m_session));
    return page;
}

QWidget *SchedulerPanel::makeEditor(const SchedulerOption &option)
{
    if (std::holds_alternative<SchedulerOption::Switch>(option.member)) {
        auto *box = new QCheckBox(toQString(option.label));
        connect(box, &QCheckBox::toggled, this, [this, &option](bool isOn) { change(option, isOn ? 1 : 0); });
        return box;
    }
    auto *box = new OptionSpinBox(option);
    connect(box, &QDoubleSpinBox::valueChanged, this, [this, &option](double value) { change(option, value); });
    return box;
}

void SchedulerPanel::showOptions()
{
    const ScheduleChoice &choice = m_session.choice();
    for (std::size_t index = 0; index < m_editors.size(); ++index) {
        const QSignalBlocker quiet(m_editors[index]);
        const double value = schedulerOptionList()[index].valueIn(choice.options);
        if (auto *box = qobject_cast<QCheckBox *>(m_editors[index]))
            box->setChecked(value != 0);
        else if (auto *number = qobject_cast<QDoubleSpinBox *>(m_editors[index]); number->value() != value)
            number->setValue(value);
    }
    const Trace *trace = m_session.query().trace.get();
    const std::string why = trace ? whyUnavailable(*trace, ScheduleKind::Simulated) : "No trace is open.";
    m_form->setEnabled(why.empty());
    m_reset->setEnabled(choice.options != defaults());
    m_status->setText(why.empty() ? tr("Changing an option switches to the simulated schedule.") : toQString(why));
    m_status->setVisible(!why.empty() || choice.kind != ScheduleKind::Simulated);
}

void SchedulerPanel::change(const SchedulerOption &option, double value)
{
    SchedulerOptions options = m_session.choice().options;
    option.set(options, value);
    if (options != m_session.choice().options)
        m_session.setChoice({ScheduleKind::Simulated, options});
}

/// The core count is not this panel's to reset.
SchedulerOptions SchedulerPanel::defaults() const
{
    return {.cores = m_session.choice().options.cores};
}

} // namespace corelane
