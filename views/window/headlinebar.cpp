#include "views/window/headlinebar.h"

#include "core/analysis/findings/findings.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/processes.h"
#include "core/analysis/schedule/stalls.h"
#include "core/predict/predictor.h"
#include "core/query/compare.h"
#include "core/query/tablekind.h"
#include "models/base/qtext.h"
#include "models/document/whatifs.h"
#include "models/selection/itemdetails.h"
#include "models/threads/lanegroups.h"

#include <QTextDocument>
#include <fmt/format.h>
#include <utility>

namespace corelane {
namespace {

using HeadlineParts = std::vector<HeadlineBar::Part>;
using PartStyle = HeadlineBar::Part::Style;

HeadlineBar::Part remarkOn(std::string text, std::string panel)
{
    return {PartStyle::Remark, std::move(text), "", std::move(panel)};
}

/// In a name such as com.example.app it is the end that differs.
std::string endOfName(const std::string &name)
{
    constexpr std::size_t longest = 22;
    const std::size_t dot = name.size() > longest ? name.find('.', name.size() - longest) : std::string::npos;
    return dot == std::string::npos ? name : "…" + name.substr(dot + 1);
}

void addBusiestProcesses(const Query &query, HeadlineParts &parts, const Job &job)
{
    constexpr std::size_t mostNamed = 10;
    const std::vector<ProcessTotals> processes = busiestProcesses(query, job);
    parts.push_back(remarkOn(fmt::format("{}:", formatCount(std::ssize(processes), "process")), "processes"));
    for (const ProcessTotals &row : std::span(processes).first(std::min(processes.size(), mostNamed))) {
        const std::string name =
            row.process.name.empty() ? std::to_string(row.process.pid) : programName(row.process.name);
        parts.push_back(
            {.text = endOfName(name) + " "
                 + formatShare(double(row.running) / double(std::max<Time>(query.span().length(), 1))),
             .tooltip = fmt::format("Show only {} (pid {}), with its own findings and stalls", name, row.process.pid),
             .evidence = {.threads = row.threads},
             .isOptional = true});
    }
}

void addLongestStall(const Query &query, HeadlineParts &parts, const Job &job)
{
    for (const Stall &stall : longestStalls(query, job, 1)) {
        const StallDetail detail = detailOf(query, stall);
        parts.push_back({.text = fmt::format("longest stall: {} {}", formatDuration(stall.span.length(), query.axis()),
                                             detail.slices.empty() ? "waiting for a core"
                                                                   : "in " + detail.slices.front()
                                                     + (detail.slices.size() > 1 ? " › " + detail.slices.back() : "")),
                         .tooltip = describeStall(query, stall),
                         .evidence = {query.schedule->stateSpan(stall.thread, stall.change), {stall.thread}}});
    }
}

/// The headline and the findings of one side.
HeadlineParts verdictParts(const Query &query, bool offersGain, const Job &job)
{
    constexpr std::size_t mostFindings = 3;
    if (!whyNoSchedule(query).empty() || query.extent().empty()) {
        const std::string what =
            query.extent().empty() ? query.trace->format : formatDuration(query.extent().length(), query.axis());
        HeadlineParts parts{{PartStyle::Headline, fmt::format("{}: {}", titleOf(*query.trace), what)}};
        if (!query.trace->threads.empty())
            parts.push_back(remarkOn(formatCount(std::ssize(query.trace->threads), "thread"), "threads"));
        parts.push_back(remarkOn("no core lanes", "cores"));
        return parts;
    }
    const Account account = accountOf(query, job);
    HeadlineParts parts{{PartStyle::Headline,
                         headline(account) + (query.threads ? " with " + describeFilter(query) : "")
                             + (query.range ? " in the range" : "")}};
    const std::vector<Finding> findings = findingsOf(query, job);
    // A gain is always that of the whole run, and stays on offer while a part of it is looked at.
    Query whole = query;
    whole.range.reset();
    const std::vector<Finding> ofWhole =
        query.range && offersGain && query.trace->synchronization ? findingsOf(whole, job) : findings;
    for (const Finding &finding : findings) {
        // Some findings speak of the time, while the table gives the part of all core time.
        const std::string share = formatShare(finding.share);
        if (parts.size() <= mostFindings)
            parts.push_back(
                {.text = finding.brief + (finding.brief.find(share) == std::string::npos ? ", costs " + share : ""),
                 .tooltip = finding.text,
                 .evidence = finding.evidence,
                 .setsRange = true,
                 .isOptional = parts.size() > 1});
        const auto predicted = std::ranges::find_if(ofWhole, [&](const Finding &other) {
            return other.kind == finding.kind && other.object == finding.object && other.gain
                && other.change != WhatIf();
        });
        if (predicted != ofWhole.end() && parts.size() <= mostFindings && std::exchange(offersGain, false)) {
            parts.back().isOptional = false;
            parts.push_back(
                {.text = "predicted gain " + formatShare(predicted->gain.value_or(0)) + (query.range ? " in all" : ""),
                 .tooltip = "Show the predicted timeline after " + predicted->remedy,
                 .evidence = {.change = predicted->change}});
        }
    }
    if (isWholeSystem(query))
        return parts;
    if (parts.size() == 1)
        parts.push_back(remarkOn("no findings: no cause loses 5% or more", "account"));
    // A sleep or a wait for a child tells no cause, and a finding may have named it already.
    const auto isNews = [&](const std::string &call) {
        return call != "sleep" && !call.starts_with("wait")
            && std::ranges::count(findings, call, &Finding::object) == 0;
    };
    if (account.totals.share(Cause::Blocked) >= Finding::leastShare && !account.blocked.empty()
        && isNews(account.blocked.front().name))
        parts.push_back(remarkOn("most blocked in " + account.blocked.front().name, "account"));
    return parts;
}

/// A prediction also lacks whatever disturbed the recording. A finding's gain leaves that out, and so does this.
std::string describeOutcome(const Query &a, const Query &b, const Job &job)
{
    if (b.choice.kind != ScheduleKind::Predicted)
        return describeChange(a, b);
    const WhatIf &change = b.choice.whatIf;
    if (a.trace != b.trace || a.choice.kind != ScheduleKind::Recorded || a.range || describeChanges(change).empty()
        || change.cores > 0)
        return "Predicted: " + describeChange(a, b);
    const Time unchanged = std::max<Time>(Predictor(*b.trace, job).totals({}, job).span, 1);
    const Time recorded = a.extent().length();
    return "Predicted: " + describeChange(unchanged, b.extent().length(), Axis::Nanoseconds)
        + (std::abs(unchanged - recorded) > recorded / 50
               ? fmt::format(" on an otherwise idle machine (recorded: {})", formatNanoseconds(recorded))
               : "");
}

HeadlineParts headlineParts(const Query &query, const std::optional<Query> &against, const Job &job)
{
    HeadlineParts parts = verdictParts(query, !against, job);
    if (!against) {
        const bool isMachine = hasCores(query) && isWholeSystem(query);
        if (isMachine)
            addBusiestProcesses(query, parts, job);
        // It goes before a process's findings, since a program that is late for its user need not lose core time.
        HeadlineParts stall;
        if (isMachine || (hasCores(query) && query.threads))
            addLongestStall(query, stall, job);
        parts.insert(isMachine ? parts.end() : parts.begin() + 1, stall.begin(), stall.end());
        return parts;
    }
    HeadlineParts ofB = verdictParts(*against, false, job);
    // B's evidence is in threads and times that the selection cannot name.
    for (HeadlineBar::Part &part : ofB)
        part.panel = part.style == PartStyle::Link ? "findings" : part.panel;
    parts.front().text.insert(0, "A: ");
    ofB.front().text.insert(0, "B: ");
    ofB.insert(ofB.begin(), {PartStyle::NewLine});
    parts.insert(parts.end(), ofB.begin(), ofB.end());
    if (!query.extent().empty() && !against->extent().empty())
        parts.insert(parts.begin(),
                     {{PartStyle::Headline, describeOutcome(query, *against, job)}, {PartStyle::NewLine}});
    return parts;
}

} // namespace

HeadlineBar::HeadlineBar(Session &session, QWidget *parent) : QLabel(parent), m_session(session)
{
    setObjectName("headline");
    setTextFormat(Qt::RichText);
    setTextInteractionFlags(Qt::LinksAccessibleByMouse | Qt::LinksAccessibleByKeyboard);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    // A long line is cut off, rather than pushed out of its toolbar.
    setMinimumWidth(1);
    setContentsMargins(8, 2, 8, 3);
    QFont larger = font();
    larger.setPointSizeF(larger.pointSizeF() * 1.08);
    setFont(larger);
    connect(&session, &Session::queryChanged, this, &HeadlineBar::refresh);
    connect(&session, &Session::statusChanged, this, &HeadlineBar::showParts);
    connect(&session, &Session::themeChanged, this, &HeadlineBar::showParts);
    // Evidence names threads and times of the data that it was found in.
    connect(&session, &Session::dataChanged, this, [this] {
        for (Part &part : m_parts)
            part.evidence = {};
    });
    connect(this, &QLabel::linkActivated, this, &HeadlineBar::follow);
    connect(this, &QLabel::linkHovered, this, [this](const QString &link) {
        bool isPart = false;
        const std::size_t index = link.toUInt(&isPart);
        const bool hasTooltip = isPart && index < m_parts.size() && !m_parts[index].tooltip.empty();
        setToolTip(hasTooltip ? "<qt>" + toHtml(m_parts[index].tooltip) + "</qt>" : QString());
    });
}

void HeadlineBar::refresh()
{
    const auto show = [this](HeadlineParts parts) {
        m_parts = std::move(parts);
        showParts();
    };
    m_job.cancel();
    if (m_session.query().trace)
        m_job.start([query = m_session.query(),
                     against = m_session.against()](const Job &job) { return headlineParts(query, against, job); },
                    show);
    else
        show({});
}

void HeadlineBar::resizeEvent(QResizeEvent * /*event*/)
{
    showParts();
}

void HeadlineBar::showParts()
{
    QTextDocument measured;
    measured.setDefaultFont(font());
    std::size_t optionalEnd = m_parts.size();
    do
        measured.setHtml(html(optionalEnd));
    while (isVisible() && measured.idealWidth() > contentsRect().width() && optionalEnd-- > 1);
    setText(html(optionalEnd));
}

QString HeadlineBar::html(std::size_t optionalEnd) const
{
    constexpr qsizetype longestPart = 70;
    const Theme &theme = m_session.theme();
    const auto link = [](const QString &target, const QString &text, const QColor &colour) {
        return QString("<a href='%1' style='color:%2'>%3</a>").arg(target, colour.name(), text.toHtmlEscaped());
    };
    QList<QStringList> lines(1);
    for (std::size_t index = 0; index < m_parts.size(); ++index) {
        const Part &part = m_parts[index];
        const QString text = toQString(part.text);
        if (part.isOptional && index >= optionalEnd)
            continue;
        if (part.style == PartStyle::NewLine)
            lines.emplace_back();
        else if (part.style == PartStyle::Headline)
            lines.back() << "<b>" + text.toHtmlEscaped() + "</b>";
        else
            lines.back() << link(QString::number(index),
                                 text.size() > longestPart ? text.first(longestPart) + "…" : text,
                                 part.style == PartStyle::Link ? theme.accent : theme.mark);
    }
    if (m_session.document().status() == Document::Status::Loading)
        lines.front().insert(std::min<qsizetype>(1, lines.front().size()),
                             m_parts.empty() ? tr("Reading…") : tr("so far: the trace is still being read"));
    if (const auto warnings = std::ssize(m_session.warnings()); warnings > 0)
        lines.front() << link("warnings", toQString(formatCount(warnings, "warning")),
                              theme.isDark ? identityColour(1) : QColor(0xb34700));
    QStringList joined;
    for (const QStringList &line : lines)
        joined << line.join(QString("<span style='color:%1'>&nbsp; | &nbsp;</span>").arg(theme.mark.name()));
    return joined.join("<br>");
}

void HeadlineBar::follow(const QString &link)
{
    bool isPart = false;
    const std::size_t index = link.toUInt(&isPart);
    const Part part = isPart && index < m_parts.size() ? m_parts[index] : Part{.panel = link.toStdString()};
    if (!part.panel.empty()) {
        Q_EMIT panelRequested(toQString(part.panel));
    } else if (part.evidence.change != WhatIf()) {
        addWhatIf(m_session, part.evidence.change);
    } else if (part.evidence.span) {
        m_session.selection().reveal(part.evidence);
        if (part.setsRange)
            m_session.setRange(part.evidence.span);
    } else if (!part.evidence.threads.empty()) {
        m_session.setThreadFilter(part.evidence.threads);
    }
}

} // namespace corelane
