#include "views/window/selectionpanel.h"

#include "core/query/tablekind.h"
#include "models/base/qtext.h"
#include "views/timeline/timelinepicture.h"
#include "views/timeline/track.h"

#include <QBoxLayout>
#include <QTextBrowser>
#include <QToolButton>

namespace corelane {

SelectionPanel::SelectionPanel(Session &session, const QList<QAction *> &actions, QWidget *parent)
    : Panel(session, parent), m_text(new QTextBrowser)
{
    m_text->setObjectName("selectionText");
    m_text->setOpenLinks(false);
    m_text->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_text->document()->setDocumentMargin(8);
    auto *buttons = new QHBoxLayout;
    buttons->setSpacing(0);
    for (QAction *action : actions) {
        auto *button = new QToolButton;
        button->setDefaultAction(action);
        button->setAutoRaise(true);
        buttons->addWidget(button);
    }
    auto *layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 4, 0);
    layout->setSpacing(2);
    layout->addWidget(m_text);
    layout->addLayout(buttons);

    connect(&session, &Session::selectionChanged, this, &SelectionPanel::markStale);
    connect(&session, &Session::themeChanged, this, &SelectionPanel::showDetails);
    // The links lead to runs of the data that they were made from.
    connect(&session, &Session::dataChanged, this, [this] {
        m_describing.cancel();
        m_profiling.cancel();
        for (Detail &detail : m_item.details)
            detail.link.reset();
    });
    connect(m_text, &QTextBrowser::anchorClicked, this, &SelectionPanel::follow);
    connect(&m_profiling, &LatestJob::failed, this, [this](const QString &message) {
        m_functionsNote = message;
        showDetails();
    });
}

void SelectionPanel::refresh()
{
    const auto describe = [query = session().query(), selection = session().selection().current()](const Job &job) {
        return describeSelection(query, selection, job);
    };
    m_describing.start(describe, [this](ItemDetails item) {
        m_item = std::move(item);
        showDetails();
    });

    // An instruction trace has to be read again for its functions, which is only worth it for a part of it.
    const Query focus = session().selection().focusQuery();
    const bool isWanted =
        focus.trace->defaultProfile() || (focus.trace->instructionProfiler && (focus.range || focus.threads));
    m_functions.clear();
    m_functionsNote = isWanted ? tr("Working…") : QString();
    m_profiling.cancel();
    if (!isWanted)
        return;
    m_profiling.start([focus](const Job &job) { return topFunctions(focus, job); },
                      [this](std::vector<Detail> functions) {
                          m_functionsNote = functions.empty() ? tr("No samples here.") : QString();
                          m_functions = std::move(functions);
                          showDetails();
                      });
}

void SelectionPanel::showDetails()
{
    const Theme &theme = session().theme();
    const auto table = [&](const std::vector<Detail> &details, const QString &scheme) {
        QString html = "<table cellspacing='0' cellpadding='2'>";
        for (std::size_t index = 0; index < details.size(); ++index) {
            QString text = toHtml(details[index].text);
            if (details[index].link || scheme == "function")
                text = QString("<a href='%1:%2' style='color:%3'>%4</a>")
                           .arg(scheme, QString::number(index), theme.accent.name(), text);
            html += QString("<tr><td style='color:%1; white-space:pre'>%2 </td><td>%3</td></tr>")
                        .arg(theme.mark.name(), toHtml(details[index].label), text);
        }
        return html + "</table>";
    };
    const auto heading = [](const QString &html, int gap) {
        return QString("<p style='margin:%1px 0 3px 2px'><b>%2</b></p>").arg(QString::number(gap), html);
    };
    QString html = heading(toHtml(m_item.title), 0) + table(m_item.details, "item");
    if (!m_functions.empty() || !m_functionsNote.isEmpty())
        html += heading(tr("Top functions"), 10)
            + (m_functions.empty() ? "<p style='margin:0 2px'>" + m_functionsNote.toHtmlEscaped() + "</p>"
                                   : table(m_functions, "function"));
    const Query &query = session().query();
    if (session().selection().current() == Selection() && !query.range && query.trace && whyNoTimeline(query).empty())
        html += QString("<p style='color:%1'>%2</p>")
                    .arg(theme.mark.name(),
                         tr("Click a %1 to see it here, or drag to choose a range. Press ? for the keys.")
                             .arg(hasCores(query) ? tr("run") : tr("slice")));
    m_text->setHtml(html);
}

void SelectionPanel::follow(const QUrl &link)
{
    const std::size_t index = link.path().toUInt();
    if (link.scheme() == "function" && index < m_functions.size()) {
        session().selection().setCurrentName(m_functions[index].text);
        Q_EMIT functionChosen();
    } else if (link.scheme() == "item" && index < m_item.details.size() && m_item.details[index].link) {
        session().selection().goTo(*m_item.details[index].link);
    }
}

} // namespace corelane
