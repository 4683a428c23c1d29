#include "views/window/headlinebar.h"

#include "core/analysis/schedule/account.h"
#include "core/query/tablekind.h"
#include "models/base/qtext.h"

#include <QToolTip>
#include <fmt/format.h>

namespace corelane {

HeadlineBar::HeadlineBar(Session &session, QWidget *parent) : QLabel(parent), m_session(session)
{
    setObjectName("headline");
    setTextFormat(Qt::RichText);
    setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    // A long line is cut off, rather than pushed out of its toolbar.
    setMinimumWidth(1);
    setContentsMargins(8, 3, 8, 3);
    QFont larger = font();
    larger.setPointSizeF(larger.pointSizeF() * 1.12);
    setFont(larger);
    connect(&session, &Session::queryChanged, this, &HeadlineBar::refresh);
    connect(&session, &Session::statusChanged, this, &HeadlineBar::showAnswer);
    connect(&session, &Session::themeChanged, this, &HeadlineBar::showAnswer);
    // Evidence names threads and times of the data that it was found in.
    connect(&session, &Session::dataChanged, this, [this] { m_answer.findings.clear(); });
    connect(this, &QLabel::linkActivated, this, &HeadlineBar::follow);
    connect(this, &QLabel::linkHovered, this, [this](const QString &link) {
        bool isFinding = false;
        const std::size_t rank = link.toUInt(&isFinding);
        setToolTip(isFinding && rank < m_answer.findings.size()
                       ? "<qt>" + toHtml(m_answer.findings[rank].text) + "</qt>"
                       : QString());
    });
}

HeadlineBar::Answer HeadlineBar::answer(const Query &query, const std::optional<Query> &against, const Job &job)
{
    if (!whyNoSchedule(query).empty() || query.extent().empty()) {
        Answer answer{fmt::format("{}: {}", titleOf(*query.trace), query.trace->format)};
        if (against)
            answer.headline = fmt::format("A: {}, B: {}", titleOf(*query.trace), titleOf(*against->trace));
        if (!query.trace->threads.empty())
            answer.remarks.emplace_back(formatCount(std::ssize(query.trace->threads), "thread"), "threads");
        answer.remarks.emplace_back("no core lanes", "cores");
        return answer;
    }
    const Account account = accountOf(query, job);
    Answer answer{headline(account), findingsOf(query, job)};
    if (against && whyNoSchedule(*against).empty())
        answer.headline = fmt::format("A: {}, B: {}", answer.headline, headline(accountOf(*against, job)));
    if (answer.findings.empty())
        answer.remarks.emplace_back("no findings: no cause loses 5% or more", "account");
    if (account.totals.share(Cause::Blocked) >= Finding::leastShare && !account.blocked.empty()
        && account.blocked.front().name != "sleep")
        answer.remarks.emplace_back("most blocked in " + account.blocked.front().name, "account");
    return answer;
}

void HeadlineBar::refresh()
{
    if (!m_session.query().trace) {
        m_job.cancel();
        m_answer = {};
        showAnswer();
        return;
    }
    m_job.start([query = m_session.query(),
                 against = m_session.against()](const Job &job) { return answer(query, against, job); },
                [this](Answer found) {
                    m_answer = std::move(found);
                    showAnswer();
                });
}

void HeadlineBar::showAnswer()
{
    constexpr std::size_t mostFindings = 3;
    const Theme &theme = m_session.theme();
    const auto link = [](const QString &target, const std::string &text, const QColor &colour) {
        return QString("<a href='%1' style='color:%2'>%3</a>").arg(target, colour.name(), toHtml(text));
    };
    QStringList parts{"<b>" + toHtml(m_answer.headline) + "</b>"};
    if (m_session.query().threads)
        parts.front() += tr(" with the filtered threads");
    if (m_session.query().range)
        parts.front() += tr(" in the range");
    if (m_session.document().status() == Document::Status::Loading)
        parts.front() += m_answer.headline.empty() ? tr("Reading…") : tr(" so far: the trace is still being read");
    for (std::size_t rank = 0; rank < std::min(m_answer.findings.size(), mostFindings); ++rank)
        parts << link(QString::number(rank), m_answer.findings[rank].brief, theme.accent);
    for (const auto &[text, panel] : m_answer.remarks)
        parts << link(toQString(panel), text, theme.mark);
    if (const auto warnings = std::ssize(m_session.warnings()); warnings > 0)
        parts << link("warnings", formatCount(warnings, "warning"),
                      theme.isDark ? identityColour(1) : QColor(0xb34700));
    setText(parts.join(QString("<span style='color:%1'>&nbsp; | &nbsp;</span>").arg(theme.mark.name())));
}

void HeadlineBar::follow(const QString &link)
{
    bool isFinding = false;
    const std::size_t rank = link.toUInt(&isFinding);
    if (!isFinding) {
        Q_EMIT panelRequested(link);
    } else if (rank < m_answer.findings.size()) {
        const Evidence evidence = m_answer.findings[rank].evidence;
        m_session.selection().reveal(evidence);
        m_session.setRange(evidence.span);
    }
}

} // namespace corelane
