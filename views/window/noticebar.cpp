#include "views/window/noticebar.h"

#include "views/window/appearance.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace corelane {

NoticeBar::NoticeBar(Tone tone, QWidget *parent)
    : QFrame(parent), m_tone(tone), m_text(makePlainLabel({})), m_button(new QPushButton)
{
    auto *dismiss = new QToolButton;
    dismiss->setText("×");
    dismiss->setToolTip(tr("Dismiss"));
    dismiss->setAutoRaise(true);
    if (tone == Tone::Note)
        m_text->setForegroundRole(QPalette::PlaceholderText);
    auto *layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 0, 2, 0);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_button);
    layout->addWidget(dismiss);
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    // A copy, since the action may replace the notice.
    connect(m_button, &QPushButton::clicked, this, [this] {
        const std::function<void()> action = m_action;
        action();
    });
    hide();
}

void NoticeBar::setNotice(const QString &text, const QString &buttonText, std::function<void()> action)
{
    constexpr qsizetype longest = 400;
    const QString shown = text.size() > longest ? text.left(longest) + "…" : text;
    m_action = std::move(action);
    m_button->setText(buttonText);
    m_button->setVisible(bool(m_action));
    if (shown != m_text->text())
        setVisible(!shown.isEmpty());
    m_text->setText(shown);
}

void NoticeBar::paintEvent(QPaintEvent * /*event*/)
{
    if (m_tone == Tone::Note)
        return;
    QPainter painter(this);
    QColor colour = identityColour(1);
    painter.fillRect(QRect(0, 0, 4, height()), colour);
    colour.setAlphaF(0.18F);
    painter.fillRect(rect(), colour);
}

} // namespace corelane
