#include "views/export/report.h"

#include "core/analysis/profile/queryprofile.h"
#include "core/analysis/schedule/account.h"
#include "core/analysis/schedule/processes.h"
#include "core/analysis/schedule/stalls.h"
#include "core/base/error.h"
#include "core/io/outputfile.h"
#include "core/query/compare.h"
#include "core/query/rearrange.h"
#include "core/trace/schedulingevents.h"
#include "core/trace/synchronization.h"
#include "models/base/qtext.h"
#include "models/selection/itemdetails.h"
#include "views/export/reportlayout.h"

#include <fmt/format.h>

#include <numeric>
#include <queue>
#include <set>

namespace corelane {
namespace {

constexpr std::size_t reportRows = 20;
constexpr std::size_t longestCommand = 200;
constexpr std::string_view gainsName = "gains";
/// It fits a page.
constexpr int tallestReportDrawing = 1250;

Verdict verdictOn(const Query &query, const std::string &prefix, const Job &job)
{
    const Trace &trace = *query.trace;
    Verdict verdict{.subject = prefix + titleOf(trace) + " · " + trace.format};
    if (!query.threads && !trace.threads.empty())
        verdict.subject += " · " + formatCount(std::ssize(trace.threads), "thread");
    if (const std::string scope = describe(query); !scope.empty())
        verdict.subject += " · " + scope;
    const auto command =
        std::ranges::find_if(trace.processes, [](const Process &process) { return !process.commandLine.empty(); });
    if (command != trace.processes.end() && trace.recorded && !trace.recorded->gapsAreIdle)
        verdict.subject += " · " + command->commandLine.substr(0, longestCommand);
    if (!whyNoSchedule(query).empty())
        return verdict;
    verdict.headline =
        prefix + headline(accountOf(query, job)) + (query.threads ? " with " + describeFilter(query) : "");
    verdict.findings = findingsOf(query, job);
    for (const Finding &finding : verdict.findings)
        verdict.examples.push_back(describeSpan(query, finding.evidence.span.value_or(Span())));
    verdict.caveats = caveatsOf(*query.schedule);
    return verdict;
}

bool hasTooManyInstructions(const Trace &trace)
{
    constexpr std::int64_t most = 300'000'000;
    std::int64_t instructions = 0;
    for (const Thread &thread : trace.threads)
        instructions += thread.totals.value_or(ThreadTotals()).instructions;
    return trace.instructionProfiler && instructions > most;
}

/// "post_entry twice as fast: 31% shorter, 820 ms in place of 1.19 s", for the first rows of `gains` that gain
/// anything.
std::vector<std::string> topGains(const Table &gains)
{
    constexpr std::size_t mostNamed = 3;
    std::vector<std::string> lines;
    const auto cell = [&](std::size_t row, const char *column) {
        return gains.cell(row, gains.findColumn(column).value());
    };
    for (std::size_t row = 0; row < std::min(gains.rowCount, mostNamed); ++row) {
        const auto gain = double(cell(row, "gain").number().value_or(0));
        const auto span = double(cell(row, "span_ns").number().value_or(0));
        if (gain >= 0.01 && gain < 1)
            lines.push_back(fmt::format("{} twice as fast: {} shorter, {} in place of {}",
                                        std::get<std::string>(cell(row, "function")), formatShare(gain),
                                        formatNanoseconds(Time(span)), formatNanoseconds(Time(span / (1 - gain)))));
    }
    return lines;
}

/// Whether a table or picture would take more than a few seconds.
template<class Kind>
bool isTooCostly(const Kind &kind, const Query &query)
{
    constexpr std::size_t mostSweepEvents = 2'000'000;
    const Trace &trace = *query.trace;
    if (kind.sweepsCores && trace.schedulingEvents) {
        std::size_t events = 0;
        for (const ThreadEvents &thread : trace.schedulingEvents->threads)
            events += thread.events.size();
        return events > mostSweepEvents;
    }
    if (kind.whyUnavailable == whyNoProfile)
        return hasTooManyInstructions(trace);
    // Each of its rows predicts the whole run again.
    if (kind.name == gainsName || (kind.sweepsCores && trace.recorded)) {
        std::size_t events =
            trace.synchronization ? trace.synchronization->waits.size() + trace.synchronization->holds.size() : 0;
        for (const CoreLane &core : trace.recorded->cores)
            events += core.runs.size();
        return events > mostSweepEvents || (kind.name == gainsName && hasTooManyInstructions(trace));
    }
    if constexpr (std::is_same_v<Kind, TableKind>)
        return kind.isCostly;
    return false;
}

std::vector<std::uint32_t> longestRows(const Table &table, std::size_t length, const Job &job)
{
    using Ranked = std::pair<long double, std::uint32_t>;
    std::priority_queue<Ranked> kept;
    for (std::uint32_t row = 0; row < table.rowCount; ++row) {
        if (row % 65536 == 0)
            job.checkStop();
        const Ranked ranked{-table.cell(row, length).number().value_or(0), row};
        if (kept.size() < reportRows || ranked < kept.top())
            kept.push(ranked);
        if (kept.size() > reportRows)
            kept.pop();
    }
    std::vector<std::uint32_t> rows(kept.size());
    for (; !kept.empty(); kept.pop())
        rows[kept.size() - 1] = kept.top().second;
    return rows;
}

Table cutShort(const Table &table, const std::string &command, const Job &job)
{
    if (table.rowCount <= reportRows)
        return table;
    const std::optional<std::size_t> length = table.findColumn(ColumnRole::Length);
    std::vector<std::uint32_t> first(reportRows);
    std::iota(first.begin(), first.end(), 0);
    Table cut = withRows(table, length ? longestRows(table, *length, job) : first);
    cut.notes.push_back(fmt::format("The {} {} of {}. For all of them: corelane {}", length ? "longest" : "first",
                                    reportRows, formatCount(std::int64_t(table.rowCount), "row"), command));
    return cut;
}

/// It also copies the cells, so that none is computed while the report is laid out.
Table withoutBlankColumns(const Table &table)
{
    Table result{.rowCount = table.rowCount, .axis = table.axis, .origin = table.origin, .notes = table.notes};
    std::vector<CellList> kept;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        CellList cells;
        for (std::size_t row = 0; row < table.rowCount; ++row)
            cells.push_back(table.cell(row, column));
        // The root job says as little as no text does.
        const auto isBlank = [](const Cell &cell) {
            return cell == Cell() || cell == Cell(std::string()) || cell == Cell(std::string("/"));
        };
        if (std::ranges::all_of(cells, isBlank))
            continue;
        result.columns.push_back(table.columns[column]);
        kept.push_back(std::move(cells));
    }
    result.cell = [kept](std::size_t row, std::size_t column) { return kept[column][row]; };
    return result;
}

/// A close-up of one run or none would say no more than the finding does.
bool holdsSeveralRuns(const Query &query, const Evidence &evidence)
{
    std::ptrdiff_t runs = 0;
    for (const CoreLane &core : query.schedule->cores)
        runs += std::ranges::count_if(overlapping(core.runs, evidence.span.value_or(Span())),
                                      [&](const Run &run) { return query.includes(run.thread); });
    return runs > 1;
}

class ReportMaker {
public:
    ReportMaker(const PictureRequest &request, const Job &job) : m_request(request), m_job(job)
    {
        m_request.theme = Theme::light();
        m_request.width = PictureRequest::defaultWidth;
        m_request.height = 0;
        addCommand();
        m_request.width = Report::width;
        m_request.tallest = tallestReportDrawing;
    }

    Report make()
    {
        addVerdicts();
        if (const Query &a = m_request.query; !m_request.against && hasCores(a) && (isWholeSystem(a) || a.threads))
            addWhereToLook(a);
        for (const PictureKind &kind : Registered<PictureKind>::all())
            addIfAffordable(kind, "export", [&] { addPicture(kind); });
        for (const TableKind &kind : Registered<TableKind>::all())
            addIfAffordable(kind, m_request.against ? "compare" : "table", [&] { addTable(kind); });
        dropRepeatedNotes();
        return std::move(m_report);
    }

private:
    void addCommand()
    {
        const Query &a = m_request.query;
        m_report.command = argumentsFor(m_request);
        m_report.command.insert(m_report.command.begin(), {"corelane", "report"});
        if (!a.options.sweepCores.empty())
            m_report.command.insert(m_report.command.end(),
                                    {"--schedule", std::string(nameOf(a.choice.kind)), "--cores",
                                     fmt::to_string(fmt::join(a.options.sweepCores, ","))});
    }

    void addVerdicts()
    {
        const Query &a = m_request.query;
        m_report.title = titleOf(*a.trace);
        m_report.verdicts = {verdictOn(a, m_request.against ? "A: " : "", m_job)};
        m_report.warnings = warningsOf(a);
        if (!m_request.against)
            return;
        const Query &b = *m_request.against;
        if (a.trace->paths != b.trace->paths)
            m_report.title += " against " + titleOf(*b.trace);
        if (!a.extent().empty() && !b.extent().empty())
            m_report.change = describeChange(a, b);
        m_report.verdicts.push_back(verdictOn(b, "B: ", m_job));
        std::erase_if(m_report.verdicts.front().caveats, [&](const std::string &caveat) {
            return std::ranges::count(m_report.verdicts.back().caveats, caveat) > 0;
        });
        std::ranges::move(warningsAgainst(a, b), std::back_inserter(m_report.warnings));
    }

    /// As in the window's headline.
    void addWhereToLook(const Query &query)
    {
        constexpr std::size_t mostNamed = 5;
        std::vector<std::string> processes;
        for (const ProcessTotals &row : query.threads ? std::vector<ProcessTotals>() : busiestProcesses(query, m_job)) {
            if (processes.size() < mostNamed)
                processes.push_back(fmt::format("{} {} ran for {}", row.process.name, row.process.pid,
                                                formatDuration(row.running, query.axis())));
        }
        std::vector<std::string> stalls;
        for (const Stall &stall : longestStalls(query, m_job, mostNamed))
            stalls.push_back(describeStall(query, stall));
        m_report.lists = {{"Busiest processes", processes}, {"Longest stalls", stalls}};
    }

    template<class Kind>
    void addIfAffordable(const Kind &kind, std::string_view command, const std::function<void()> &add)
    {
        // Scaling is a question about one whole program.
        const Query &a = m_request.query;
        const bool isOfMachine = isWholeSystem({a.trace, a.choice, a.schedule});
        if (!kind.whyUnavailable(a).empty() || (kind.sweepsCores && isOfMachine && a.options.sweepCores.empty()))
            return;
        if (isTooCostly(kind, m_request.query) || (m_request.against && isTooCostly(kind, *m_request.against))) {
            m_report.omissions.push_back(
                fmt::format("{}, which takes longer. To get it: corelane {} {}", kind.title, command, kind.name));
            return;
        }
        try {
            add();
        } catch (const Error &error) {
            m_report.omissions.push_back(fmt::format("{}: {}", kind.title, error.what()));
        }
    }

    void addPicture(const PictureKind &kind)
    {
        const auto add = [&](const PictureRequest &request, std::string_view title) {
            Picture picture = preparePicture(kind, request, m_job);
            picture.title = toQString(title);
            picture.drawing.preferredHeight = std::min(picture.drawing.preferredHeight, tallestReportDrawing);
            if (!picture.drawing.isTrivial)
                m_report.pictures.push_back(std::move(picture));
            if (kind.follows == PictureKind::Follows::Timeline)
                m_report.timelinePictures = m_report.pictures.size();
        };
        add(m_request, kind.title);
        if (kind.follows != PictureKind::Follows::Timeline || m_request.against)
            return;
        for (const Finding &finding : m_report.verdicts.front().findings) {
            const Span example = finding.evidence.span.value_or(Span());
            const Span whole = m_request.query.span();
            if (example.length() > whole.length() / 4 || !holdsSeveralRuns(m_request.query, finding.evidence))
                continue;
            PictureRequest closer = m_request;
            const Time margin = example.length() / 10;
            closer.query.range = example;
            closer.zoom = {example.begin - margin, example.end + margin};
            closer.timeline.pins = tracksOfThreads(finding.evidence.threads);
            closer.timeline.showsOnlyPins = true;
            add(closer, "Close-up: " + finding.brief);
        }
    }

    void addTable(const TableKind &kind)
    {
        if (kind.inReports == TableKind::InReports::Never
            || (kind.inReports == TableKind::InReports::UnlessComparing && m_request.against))
            return;
        const Query &a = m_request.query;
        const Table table =
            m_request.against ? compareTables(kind, a, *m_request.against, m_job) : makeTable(kind, a, m_job);
        const std::string command = fmt::format("{} {}", m_request.against ? "compare" : "table", kind.name);
        if (kind.name == gainsName && !m_request.against)
            m_report.lists.emplace_back("Largest predicted gains", topGains(table));
        if (table.rowCount > 0)
            m_report.tables.push_back({std::string(kind.title), withoutBlankColumns(cutShort(table, command, m_job))});
    }

    void dropRepeatedNotes()
    {
        std::set<std::string> said(m_report.warnings.begin(), m_report.warnings.end());
        for (const Verdict &verdict : m_report.verdicts)
            said.insert(verdict.caveats.begin(), verdict.caveats.end());
        const auto isRepeat = [&](const std::string &note) {
            return said.contains(note.starts_with("A: ") || note.starts_with("B: ") ? note.substr(3) : note);
        };
        for (Picture &picture : m_report.pictures)
            std::erase_if(picture.drawing.notes, isRepeat);
        for (ReportTable &table : m_report.tables)
            std::erase_if(table.table.notes, isRepeat);
    }

    PictureRequest m_request;
    const Job &m_job;
    Report m_report;
};

} // namespace

ReportFormat reportFormatOf(const std::filesystem::path &file)
{
    const QString ending = QString::fromStdString(file.extension()).toLower();
    if (ending == ".html" || ending == ".htm" || isStandardOutput(file))
        return ReportFormat::Html;
    if (ending == ".pdf")
        return ReportFormat::Pdf;
    throw UsageError(file.string() + ": the name of a report must end in .html or .pdf.");
}

Report prepareReport(const PictureRequest &request, const Job &job)
{
    return ReportMaker(request, job).make();
}

void saveReport(const Report &report, const std::filesystem::path &file, const Job &job)
{
    const ReportFormat format = reportFormatOf(file);
    OutputFile output(file);
    output.write(format == ReportFormat::Html ? htmlOfReport(report, file) : pdfOfReport(report, file));
    job.checkStop();
    output.commit();
}

} // namespace corelane
