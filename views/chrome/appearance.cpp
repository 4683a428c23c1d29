#include "views/chrome/appearance.h"

#include <QApplication>
#include <QLabel>
#include <QToolTip>

namespace corelane {

Theme systemTheme()
{
    static const bool isDark = QApplication::palette().color(QPalette::Window).lightness() < 128;
    return isDark ? Theme::dark() : Theme::light();
}

void applyTheme(const Theme &theme)
{
    std::ignore = systemTheme();
    QPalette palette(theme.isDark ? theme.grid : theme.panel, theme.panel);
    for (const QPalette::ColorRole role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faded(theme.mark, 0.6));
    }
    palette.setColor(QPalette::Base, theme.background);
    palette.setColor(QPalette::AlternateBase, theme.faded(theme.mark, 0.05));
    palette.setColor(QPalette::ToolTipBase, theme.background);
    palette.setColor(QPalette::PlaceholderText, theme.mark);
    palette.setColor(QPalette::Link, theme.accent);
    palette.setColor(QPalette::Highlight, theme.accent);
    palette.setColor(QPalette::HighlightedText, labelColourOn(theme.accent));
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

QLabel *makePlainLabel(const QString &text)
{
    auto *label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

} // namespace corelane
