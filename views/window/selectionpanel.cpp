#include "views/window/selectionpanel.h"

#include "core/query/tablekind.h"
#include "models/base/qtext.h"
#include "views/profile/sourcepane.h"
#include "views/timeline/timelinepicture.h"
#include "views/timeline/track.h"
#include "views/window/whatifactions.h"

#include <QBoxLayout>
#include <QTextBrowser>
#include <QToolButton>

namespace corelane {

SelectionPanel::SelectionPanel(Session &session, const QList<QAction *> &actions, QWidget *parent)
    : Panel(session, parent), m_text(new QTextBrowser), m_source(new SourcePane), m_showsSource(new QToolButton)
{
    m_text->setObjectName("selectionText");
    m_text->setOpenLinks(false);
    m_text->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_text->document()->setDocumentMargin(4);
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
    layout->setSpacing(0);
    auto *whatIf = new QToolButton;
    whatIf->setText(tr("What if  "));
    whatIf->setAutoRaise(true);
    whatIf->setPopupMode(QToolButton::InstantPopup);
    m_whatIf = new WhatIfActions(session, *whatIf);
    for (const QAction *action : m_whatIf->actions())
        connect(action, &QAction::visibleChanged, whatIf,
                [this, whatIf] { whatIf->setEnabled(std::ranges::any_of(m_whatIf->actions(), &QAction::isVisible)); });
    whatIf->setEnabled(false);
    buttons->addWidget(whatIf);
    buttons->addStretch();
    buttons->addWidget(m_showsSource);
    layout->addLayout(buttons);
    layout->addWidget(m_text);
    layout->addWidget(m_source);
    m_source->hide();
    m_showsSource->setObjectName("showsSource");
    m_showsSource->setText(tr("Source"));
    m_showsSource->setCheckable(true);
    m_showsSource->setAutoRaise(true);

    connect(m_showsSource, &QToolButton::toggled, this, [this](bool isOn) {
        m_text->setVisible(!isOn);
        m_source->setVisible(isOn);
    });
    connect(m_showsSource, &QToolButton::clicked, this, &SelectionPanel::markStale);
    connect(m_source, &SourcePane::shown, this, [this](bool hasLines) {
        if (std::exchange(m_hasNewFunction, false) && hasLines)
            m_showsSource->setChecked(true);
        if (std::exchange(m_followsLink, false) && !hasLines)
            Q_EMIT functionChosen();
    });
    connect(&session, &Session::currentNameChanged, this, [this] {
        m_hasNewFunction = true;
        markStale();
    });
    connect(&session, &Session::selectionChanged, this, [this] { m_hasNewSelection = true; });
    connect(&session, &Session::selectionChanged, this, &SelectionPanel::markStale);
    connect(&session, &Session::themeChanged, this, &SelectionPanel::showDetails);
    // The links lead to runs of the data that they were made from.
    connect(&session, &Session::dataChanged, this, [this] {
        m_describing.cancel();
        m_profiling.cancel();
        m_links.clear();
        m_item = {};
    });
    connect(m_text, &QTextBrowser::anchorClicked, this, &SelectionPanel::follow);
    connect(&m_profiling, &LatestJob::failed, this, [this](const QString &message) {
        m_functionsNote = message;
        showDetails();
    });
}

void SelectionPanel::followFunction()
{
    const SelectionModel &selection = session().selection();
    const Query focus = session().against() ? session().query() : selection.focusQuery();
    const bool hasSource = SourcePane::appliesTo(focus);
    const bool hasDetails = !focus.trace->threads.empty() || focus.events().slices;
    m_showsSource->setVisible(hasSource && hasDetails);
    if (std::exchange(m_hasNewSelection, false) || !hasSource || !hasDetails)
        m_showsSource->setChecked(hasSource && !hasDetails);
    m_hasNewFunction = m_hasNewFunction && !selection.currentName().empty();
    if (hasSource && m_showsSource->isChecked() && !m_hasNewFunction && !m_item.subject.place.file.empty())
        m_source->showFunction(focus, m_item.subject.name, m_item.subject.place);
    else if (hasSource && (m_hasNewFunction || m_showsSource->isChecked()))
        m_source->showFunction(focus, selection.currentName(), selection.currentPlace());
    else if (std::exchange(m_followsLink, false))
        Q_EMIT functionChosen();
}

QList<QAction *> SelectionPanel::whatIfActions() const
{
    return m_whatIf->actions();
}

void SelectionPanel::refresh()
{
    followFunction();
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

QString SelectionPanel::sectionHtml(const DetailSection &section, bool listsFunctions)
{
    constexpr std::size_t mostRows = 300;
    constexpr std::size_t longestText = 2000;
    const Theme &theme = session().theme();
    QString html = "<p style='margin:3px 0 2px 2px'><b>" + toHtml(section.title.substr(0, longestText))
        + "</b></p><table cellspacing='0' cellpadding='1'>";
    for (const Detail &detail : std::span(section.details).first(std::min(section.details.size(), mostRows))) {
        QString text = toHtml(detail.text.substr(0, longestText)) + (detail.text.size() > longestText ? "…" : "");
        if (detail.link || listsFunctions) {
            text = QString("<a href='#%1' style='color:%2'>%3</a>")
                       .arg(QString::number(m_links.size()), theme.accent.name(), text);
            m_links.push_back(detail);
        }
        html += QString("<tr><td style='color:%1; white-space:pre'> %2  </td><td>%3</td></tr>")
                    .arg(theme.mark.name(), toHtml(detail.label.substr(0, 60)), text);
    }
    if (section.details.size() > mostRows)
        html += "<tr><td></td><td>" + tr("and %1 more").arg(section.details.size() - mostRows) + "</td></tr>";
    return html + "</table>";
}

void SelectionPanel::showDetails()
{
    Evidence subject = m_item.subject;
    if (subject.name.empty() && !m_functions.empty())
        subject.name = m_functions.front().text;
    m_whatIf->setSubject(subject);
    m_links.clear();
    const auto note = [this](const QString &text) {
        return QString("<p style='margin:3px; color:%1'>%2</p>")
            .arg(session().theme().mark.name(), text.toHtmlEscaped());
    };
    const QString main = sectionHtml({m_item.title, m_item.details}, false);
    QString further;
    for (const DetailSection &section : m_item.sections)
        further += section.details.empty() ? "" : sectionHtml(section, false);
    if (!m_functions.empty() || !m_functionsNote.isEmpty())
        further +=
            sectionHtml({"Top functions", m_functions}, true) + (m_functions.empty() ? note(m_functionsNote) : "");
    const Query &query = session().query();
    if (session().selection().current() == Selection() && !query.range && query.trace && whyNoTimeline(query).empty())
        further += note(tr("Click a %1 to see it here, or drag to choose a range. Press ? for the keys.")
                            .arg(hasCores(query) ? tr("run") : tr("slice")));
    // Under the timeline the panel is wide and low, so the two parts stand side by side.
    const bool isWide = width() > 70 * fontMetrics().averageCharWidth() && !further.isEmpty();
    m_text->setHtml(isWide ? "<table width='100%' cellspacing='0'><tr><td width='50%'>" + main + "</td><td width='50%'>"
                            + further + "</td></tr></table>"
                           : main + further);
}

void SelectionPanel::resizeEvent(QResizeEvent * /*event*/)
{
    showDetails();
}

void SelectionPanel::follow(const QUrl &link)
{
    const std::size_t index = link.fragment().toUInt();
    if (index >= m_links.size())
        return;
    if (const Detail detail = m_links[index]; detail.link) {
        session().selection().goTo(*detail.link);
    } else {
        m_followsLink = m_hasNewFunction = true;
        session().selection().setCurrentName(detail.text);
        markStale();
    }
}

} // namespace corelane
