#include "views/window/appearance.h"

#include <QApplication>
#include <QLabel>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>
#include <QTableView>
#include <QToolTip>

namespace corelane {

namespace {

/// Fusion, since other styles draw parts of their widgets in colours of their own, which would not follow the theme.
class ThemedStyle final : public QProxyStyle {
public:
    ThemedStyle() : QProxyStyle("Fusion") {}

    /// Keeps a right-aligned number clear of left-aligned text in the next column.
    int pixelMetric(PixelMetric metric, const QStyleOption *option, const QWidget *widget) const override
    {
        if (metric == PM_HeaderMargin || (metric == PM_FocusFrameHMargin && qobject_cast<const QTableView *>(widget)))
            return 5;
        return QProxyStyle::pixelMetric(metric, option, widget);
    }

    int styleHint(StyleHint hint, const QStyleOption *option, const QWidget *widget,
                  QStyleHintReturn *result) const override
    {
        // Neither follows the theme.
        if (hint == SH_EtchDisabledText || hint == SH_DialogButtonBox_ButtonsHaveIcons)
            return 0;
        return QProxyStyle::styleHint(hint, option, widget, result);
    }

    void drawPrimitive(PrimitiveElement element, const QStyleOption *option, QPainter *painter,
                       const QWidget *widget) const override
    {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        // Fusion only darkens a button that is down, which on a dark window looks like the one that is not chosen.
        if ((element == PE_PanelButtonTool || element == PE_PanelButtonCommand) && option->state.testFlag(State_On)) {
            QColor tint = option->palette.color(QPalette::Highlight);
            tint.setAlphaF(0.3F);
            painter->fillRect(option->rect.adjusted(1, 1, -1, -1), tint);
        }
        // Fusion outlines a check box in a darker shade of the window, which is lost on a dark one.
        if (element == PE_IndicatorCheckBox) {
            painter->save();
            painter->setPen(option->palette.color(QPalette::PlaceholderText));
            painter->setBrush(Qt::NoBrush);
            painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
            painter->restore();
        }
    }
};

} // namespace

void installStyle()
{
    std::ignore = systemTheme();
    QApplication::setStyle(new ThemedStyle);
}

Theme systemTheme()
{
    static const bool isDark = QApplication::palette().color(QPalette::Window).lightness() < 128;
    return isDark ? Theme::dark() : Theme::light();
}

void applyTheme(const Theme &theme)
{
    QPalette palette(theme.isDark ? theme.grid : theme.panel, theme.panel);
    for (const QPalette::ColorRole role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, theme.faded(theme.mark, theme.isDark ? 0.8 : 0.6));
    }
    palette.setColor(QPalette::Base, theme.background);
    palette.setColor(QPalette::AlternateBase, theme.faded(theme.mark, 0.05));
    palette.setColor(QPalette::ToolTipBase, theme.background);
    palette.setColor(QPalette::PlaceholderText, theme.mark);
    palette.setColor(QPalette::Disabled, QPalette::PlaceholderText, theme.faded(theme.mark, 0.5));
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
