#include "views/window/comparebar.h"

#include <QDoubleSpinBox>
#include <QHBoxLayout>
#include <QToolButton>

#include <cmath>

namespace corelane {

CompareBar::CompareBar(Session &session, QWidget *parent)
    : QWidget(parent), m_session(session), m_offset(new QDoubleSpinBox)
{
    m_offset->setObjectName("compareOffset");
    m_offset->setPrefix(tr("B moved by "));
    m_offset->setKeyboardTracking(false);
    m_offset->setAccelerated(true);
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(6, 0, 0, 0);
    layout->addWidget(m_offset);
    const auto addButton = [&](const QString &text, void (Comparison::*act)()) {
        auto *button = new QToolButton;
        button->setText(text);
        layout->addWidget(button);
        connect(button, &QToolButton::clicked, this, [this, act] { (m_session.comparison().*act)(); });
    };
    addButton(tr("Swap A and B"), &Comparison::swap);
    addButton(tr("Stop comparing"), &Comparison::stop);

    connect(m_offset, &QDoubleSpinBox::valueChanged, this, [this](double value) {
        TimelineOptions options = m_session.viewport().options();
        options.compareOffset = nearestTime(WideTime(std::round(value * unitLength())));
        m_session.viewport().setOptions(std::move(options));
        m_session.viewport().setSpan(m_session.viewport().span());
    });
    connect(&session, &Session::queryChanged, this, &CompareBar::showComparison);
    connect(&session, &Session::visibleSpanChanged, this, &CompareBar::showComparison);
    showComparison();
}

double CompareBar::unitLength() const
{
    return m_session.query().axis() == Axis::Steps ? 1 : 1e6;
}

void CompareBar::showComparison()
{
    const std::optional<Query> &other = m_session.against();
    m_offset->setVisible(other && !other->extent().empty());
    if (!other)
        return;
    const QSignalBlocker blocker(m_offset);
    const bool inSteps = m_session.query().axis() == Axis::Steps;
    m_offset->setSuffix(inSteps ? tr(" steps") : tr(" ms"));
    m_offset->setDecimals(inSteps ? 0 : 3);
    m_offset->setRange(-double(other->extent().length()) / unitLength(),
                       double(m_session.query().extent().length()) / unitLength());
    m_offset->setSingleStep(
        std::max(std::pow(10, std::floor(std::log10(double(m_session.viewport().span().length()) / 50))) / unitLength(),
                 inSteps ? 1 : 0.001));
    m_offset->setValue(double(m_session.viewport().options().compareOffset) / unitLength());
}

} // namespace corelane
