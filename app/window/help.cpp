#include "app/window/help.h"

#include <QApplication>
#include <QMenu>
#include <QMessageBox>

namespace corelane {
namespace {

QString keysHtml()
{
    const std::initializer_list<std::pair<const char *, const char *>> keys{
        {"Zoom at the pointer", "Ctrl+wheel, pinch, W and S, + and -"},
        {"Pan", "Shift+drag, right drag, Shift+wheel, A and D, Left and Right"},
        {"Scroll the lanes", "Wheel"},
        {"Select a run; more threads; a range", "Click; Ctrl+click; drag"},
        {"Start and end the range; make it the selection", "[ and ]; R"},
        {"Select nothing", "Esc"},
        {"Fit the selection; everything", "F or double click; 0"},
        {"Previous and next run or slice", ", and ."},
        {"Jump to the waker", "J"},
        {"Pin the selected threads", "P"},
        {"Show only the selected threads; all", "O; Shift+O"},
        {"Add or edit a mark", "M"},
        {"Critical path to the selection", "C"},
        {"Fold or unfold all slices", "L"},
        {"Find; next and previous hit; leave the box", "Ctrl+F; Enter and Shift+Enter, or F3 and Shift+F3; Esc"},
        {"Find any action, table, finding or thread", "Ctrl+Shift+P"},
        {"Thread tree; tables", "T; B"},
        {"A group of tables; the next table; the next panel", "Ctrl+1 to Ctrl+6; Ctrl+Tab; F6"},
        {"Back and forward", "Alt+Left and Alt+Right"},
        {"Export a picture; a report", "Ctrl+E; Ctrl+Shift+E"},
    };
    QString html = "<table cellpadding='3'>";
    for (const auto &[action, input] : keys)
        html += QString("<tr><td style='white-space:pre'>%1    </td><td style='white-space:pre'><b>%2</b></td></tr>")
                    .arg(action, input);
    return html + "</table>";
}

} // namespace

void fillHelpMenu(QMenu &menu, QWidget &window)
{
    menu.addAction(QObject::tr("Mouse and keys"), &window,
                   [&window] {
                       auto *box = new QMessageBox(QMessageBox::NoIcon, QObject::tr("Mouse and keys"), keysHtml(),
                                                   QMessageBox::Close, &window);
                       box->setAttribute(Qt::WA_DeleteOnClose);
                       box->open();
                   })
        ->setShortcuts({Qt::Key_Question, QKeySequence::HelpContents});
    menu.addAction(QObject::tr("About Corelane"), &window, [&window] {
        QMessageBox::about(
            &window, QObject::tr("About Corelane"),
            QObject::tr("<b>Corelane %1</b><p>Shows what ran on each core, and why the cores were not busy.</p>"
                        "<p>Free software under the GNU General Public License, version 3 or later.</p>")
                .arg(QApplication::applicationVersion()));
    });
}

} // namespace corelane
