#include "app/cli/arguments.h"

#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/load.h"
#include "core/output/overwrite.h"
#include "models/document/savedview.h"
#include "views/export/picture.h"

#include <QRegularExpression>
#include <QStandardPaths>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace corelane::cli {
namespace {

const QMap<QString, long double> nanosecondsIn{{"ns", 1}, {"us", 1e3L}, {"µs", 1e3L}, {"ms", 1e6L}, {"s", 1e9L}};

std::pair<std::filesystem::path, Time> parseShift(const std::string &text)
{
    static const QRegularExpression form(R"(.=\+?(-?(?:\d+\.?\d*|\.\d+)) ?(ns|us|µs|ms|s)$)");
    const QRegularExpressionMatch match = form.match(QString::fromStdString(text));
    if (!match.hasMatch())
        throw UsageError(fmt::format("\"{}\" is no shift. Give an input and a time, such as trace.json=-1.5ms.", text));
    const std::string digits = match.captured(1).toStdString();
    long double number = limits::time;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return {
        text.substr(0, text.rfind('=')),
        std::llround(std::clamp<long double>(number * nanosecondsIn[match.captured(2)], -limits::time, limits::time))};
}

Time parseTime(const std::string &text, const Query &query)
{
    static const QRegularExpression form(R"(^(?:(-?\d+)|(\d+\.?\d*|\.\d+) ?(ns|us|µs|ms|s))$)");
    const QRegularExpressionMatch match = form.match(QString::fromStdString(text));
    if (!match.hasMatch())
        throw UsageError(fmt::format("\"{}\" is no time. Give a value as `table runs --format csv` prints it, or one "
                                     "from the trace's start such as 1.5ms, 20us or 2s.",
                                     text));
    // Not `strtold`: under a QApplication it takes the user's decimal mark, and may read 1.5 as 1.
    long double number = limits::time;
    std::from_chars(text.data(), text.data() + text.size(), number);
    const long double time =
        match.hasCaptured(1) ? number : query.extent().begin + number * nanosecondsIn[match.captured(3)];
    return std::llround(std::clamp<long double>(time, -limits::time, limits::time));
}

std::vector<ThreadIndex> threadsWithTids(const Trace &trace, std::vector<TargetId> tids)
{
    std::ranges::sort(tids);
    std::vector<ThreadIndex> threads;
    std::set<TargetId> missing(tids.begin(), tids.end());
    for (ThreadIndex index = 0; index < trace.threads.size(); ++index) {
        if (std::ranges::binary_search(tids, trace.threads[index].tid)) {
            threads.push_back(index);
            missing.erase(trace.threads[index].tid);
        }
    }
    if (!missing.empty())
        throw UsageError(fmt::format("{} has no thread {}. `corelane table threads` lists those that it has.",
                                     titleOf(trace), fmt::join(missing, ", ")));
    return threads;
}

/// A thread whose process is not known stands for one.
CLI::Option *addAnalysisOption(CLI::App &parser, const AnalysisOption &option, AnalysisOptions &values)
{
    const std::string flag(option.flag);
    const std::string help(option.help);
    const auto add = [&]<class Value>(Value AnalysisOptions::*member) {
        if constexpr (std::is_same_v<Value, bool>)
            return parser.add_flag(flag, values.*member, help);
        else
            return parser.add_option(flag, values.*member, help)->allow_extra_args(false);
    };
    CLI::Option *added = std::visit(add, option.member);
    added->option_text(std::string(option.placeholder));
    if (option.placeholder == "BYTES")
        added->transform(CLI::AsSizeValue(false));
    if (!option.choices.empty())
        added->check(CLI::IsMember(option.choices))->option_text(fmt::to_string(fmt::join(option.choices, "|")));
    return added;
}

} // namespace

std::vector<ThreadIndex> threadsWithPids(const Trace &trace, const std::vector<TargetId> &pids)
{
    std::vector<ThreadIndex> threads;
    std::set<TargetId> missing(pids.begin(), pids.end());
    for (ThreadIndex index = 0; index < trace.threads.size(); ++index) {
        const TargetId pid = trace.threads[index].pid.value_or(trace.threads[index].tid);
        if (std::ranges::find(pids, pid) != pids.end()) {
            threads.push_back(index);
            missing.erase(pid);
        }
    }
    if (!missing.empty())
        throw UsageError(fmt::format("{} has no process {}. `corelane table processes` lists those that it has.",
                                     titleOf(trace), fmt::join(missing, ", ")));
    return threads;
}

void addPaths(CLI::App &parser, std::vector<std::string> &paths)
{
    parser
        .add_option(
            "PATH", paths,
            "A trace or profile. Several merge onto one timeline, and several drmemtraces are workloads on one machine")
        ->required()
        ->type_name("");
}

void addFormatOption(CLI::App &parser, TextFormat &format)
{
    const auto choose = [&format](const std::string &name) {
        const std::map<std::string, TextFormat> formats{
            {"text", TextFormat::Text}, {"csv", TextFormat::Csv}, {"json", TextFormat::Json}};
        format = formats.at(name);
    };
    parser.add_option_function<std::string>("--format", choose, "text is rounded for reading; csv and json are exact")
        ->check(CLI::IsMember({"text", "csv", "json"}))
        ->option_text("text|csv|json");
}

void LoadArguments::addTo(CLI::App &parser)
{
    const std::string group = "Reading";
    parser.add_option("--jobs", m_jobs, "Worker threads (default: one a core)")
        ->check(CLI::Range(1, 4096))
        ->option_text("N")
        ->group(group);
    parser.add_flag("--no-cache", m_noCache, "Neither read nor write the index cache")->group(group);
    parser.add_option("--cache-dir", m_cacheDir, "The index cache (default: corelane in the user's cache folder)")
        ->option_text("DIR")
        ->group(group);
    parser
        .add_option("--shift", m_shifts,
                    "Add to the times of one of several inputs, as in trace.json=-1.5ms; may repeat")
        ->allow_extra_args(false)
        ->option_text("PATH=T")
        ->group(group);
    parser.add_option("--binary", m_binaries, "An executable or library for symbols; may repeat")
        ->allow_extra_args(false)
        ->check(CLI::ExistingFile)
        ->option_text("FILE")
        ->group(group);
    parser.add_option("--sysroot", m_sysroot, "A folder with the recorded machine's or container's files")
        ->check(CLI::ExistingDirectory)
        ->option_text("DIR")
        ->group(group);
    parser.add_option("--kallsyms", m_kallsyms, "A copy of the recorded kernel's /proc/kallsyms")
        ->check(CLI::ExistingFile)
        ->option_text("FILE")
        ->group(group);
    parser.add_option("--sample-type", m_sampleType, "Which of a pprof profile's values to use")
        ->option_text("NAME")
        ->group(group);
}

LoadOptions LoadArguments::options() const
{
    LoadOptions options{.symbols = {{m_binaries.begin(), m_binaries.end()}, m_sysroot, m_kallsyms},
                        .sampleType = m_sampleType};
    std::ranges::transform(m_shifts, std::back_inserter(options.shifts), parseShift);
    const std::string userCache = QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString();
    if (!m_noCache)
        options.cacheDir = m_cacheDir.empty() ? userCache + "/corelane" : m_cacheDir;
    return options;
}

Job LoadArguments::job() const
{
    return consoleJob(m_jobs);
}

void QueryArguments::addTo(CLI::App &parser)
{
    const std::string group = "Range and threads";
    parser
        .add_option("--from", m_from,
                    "Start here: an exact value from `runs`, or 1.5ms, 20us or 2s from the trace's start")
        ->option_text("T")
        ->group(group);
    parser.add_option("--to", m_to, "End here")->option_text("T")->group(group);
    parser.add_option("--tid", m_tids, "Only these threads; may repeat")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("N,...")
        ->group(group);
    parser.add_option("--pid", m_pids, "Only the threads of these processes, and any of --tid; may repeat")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("N,...")
        ->group(group);
    for (const AnalysisOption &option : analysisOptionList()) {
        if (option.changesProfile)
            addAnalysisOption(parser, option, m_analysis)->group("Profiles");
    }
    m_load.addTo(parser);
    m_schedule.addTo(parser);
}

void QueryArguments::addAnalysisOptionsTo(CLI::App &parser)
{
    for (const AnalysisOption &option : analysisOptionList()) {
        if (!option.changesProfile)
            addAnalysisOption(parser, option, m_analysis)->group("Single tables and charts");
    }
}

void QueryArguments::addViewOptionsTo(CLI::App &parser)
{
    const std::string group = "Timeline";
    parser.add_option("--view", m_viewFile, "A view saved from the window; other options override its parts")
        ->option_text("FILE")
        ->group(group);
    parser.add_option("--zoom", m_zoom, "The visible time (default: the range)")
        ->delimiter(',')
        ->expected(2)
        ->allow_extra_args(false)
        ->option_text("T,T")
        ->group(group);
    parser.add_option("--pin", m_pins, "The threads that get a lane (default: all)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::TypeValidator<TargetId>() | CLI::IsMember({"none"}))
        ->option_text("TID,...|none")
        ->group(group);
    parser.add_flag("--all-lanes", m_allLanes, "Keep the other lanes below those of --pin")->group(group);
    parser.add_option("--colour-by", m_colourBy, "What a run's colour stands for")
        ->check(CLI::IsMember({"thread", "process", "reason"}))
        ->option_text("thread|process|reason")
        ->group(group);
    parser.add_flag("--critical-path", m_criticalPath, "Draw the critical path over the lanes")->group(group);
    addOffsetOptionTo(parser)->group(group);
}

CLI::Option *QueryArguments::addOffsetOptionTo(CLI::App &parser)
{
    return parser
        .add_option("--offset", m_compareOffset, "In a comparison, move B later by steps, nanoseconds, or such as 20us")
        ->transform(CLI::AsNumberWithUnit(
            std::map<std::string, Time>{{"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}}))
        ->check(CLI::Range(-limits::time / 4, limits::time / 4))
        ->option_text("N");
}

void QueryArguments::protectInputs(const Trace &trace, const std::filesystem::path &output,
                                   std::string_view format) const
{
    if (std::error_code missing; std::filesystem::equivalent(m_viewFile, output, missing))
        throw UsageError(output.string() + " is the view. Choose another name for the output.");
    refuseToOverwrite(trace, output, format);
}

std::optional<ScheduleChoice> QueryArguments::savedSecondSchedule(const Trace &trace) const
{
    const std::optional<SavedComparison> saved =
        m_viewFile.empty() ? std::nullopt : loadView(m_viewFile, trace).comparison;
    if (saved && !saved->paths.empty())
        printMessage("warning", "The view compares with another file, which is left out. Give it with --against.");
    return saved && saved->paths.empty() ? std::optional(saved->choice) : std::nullopt;
}

void QueryArguments::applyView(PictureRequest &request) const
{
    const Trace &trace = *request.query.trace;
    TimelineOptions &timeline = request.timeline;
    request.load = loadOptions();
    if (!m_viewFile.empty()) {
        const ViewState view = loadView(m_viewFile, trace);
        timeline = view.timeline;
        if (request.query.choice.kind == view.choice.kind && m_from.empty() && m_to.empty())
            request.zoom = view.zoom;
    }
    if (!m_zoom.empty())
        request.zoom = {parseTime(m_zoom.front(), request.query), parseTime(m_zoom.back(), request.query)};
    if (!m_zoom.empty() && request.zoom->clippedTo(request.query.extent()).empty())
        throw UsageError("--zoom must give an earlier and a later time, with part of the trace between them.");
    if (!m_pins.empty())
        timeline.pins.clear();
    timeline.showsOnlyPins = (timeline.showsOnlyPins || !m_pins.empty()) && !m_allLanes;
    for (const std::string &tid : m_pins) {
        if (tid != "none")
            std::ranges::copy(tracksOfThreads(threadsWithTids(trace, {std::stoll(tid)})),
                              std::back_inserter(timeline.pins));
    }
    if (!m_colourBy.empty())
        timeline.colourBy = ColourBy(std::ranges::find(colourByNames, m_colourBy) - colourByNames.begin());
    timeline.showsCriticalPath = timeline.showsCriticalPath || m_criticalPath;
    timeline.compareOffset = m_compareOffset.value_or(timeline.compareOffset);
}

Query QueryArguments::settings() const
{
    Query query{.options = m_analysis};
    m_schedule.applyTo(query);
    return query;
}

Query QueryArguments::open(const std::vector<std::string> &paths) const
{
    Query query = settings();
    for (const auto &[shifted, time] : m_load.options().shifts) {
        const bool isInArchive = std::ranges::any_of(
            paths, [member = shifted.native()](const std::string &path) { return member.starts_with(path + '/'); });
        if (!isInArchive && (paths.size() == 1 || std::ranges::count(paths, shifted.native()) == 0))
            throw UsageError(
                fmt::format("--shift names {}, which is not one of several inputs. Write it as it is written there.",
                            shifted.native()));
    }
    query.trace = loadTrace({paths.begin(), paths.end()}, m_load.options(), job());
    if (!m_viewFile.empty()) {
        const ViewState view = loadView(m_viewFile, *query.trace);
        if (!m_schedule.choosesSchedule(query))
            query.choice = view.choice;
        query.range = query.choice.kind == view.choice.kind ? view.range : std::nullopt;
        query.threads = view.threads;
        query.options = withFallback(query.options, view.options);
    }
    query.schedule = makeSchedule(*query.trace, query.choice, job());
    printWarnings(warningsOf(query));
    if (!m_tids.empty() || !m_pids.empty())
        std::ranges::set_union(threadsWithTids(*query.trace, m_tids), threadsWithPids(*query.trace, m_pids),
                               std::back_inserter(query.threads.emplace()));
    if (!m_from.empty() || !m_to.empty()) {
        query.range = {m_from.empty() ? -limits::time : parseTime(m_from, query),
                       m_to.empty() ? limits::time : parseTime(m_to, query)};
        if (query.range->empty())
            throw UsageError("--from must be before --to.");
        if (query.span().empty())
            printMessage("warning",
                         fmt::format("The range lies outside the trace, which lasts {}, from {} to {}.",
                                     formatDuration(query.extent().length(), query.axis()), query.extent().begin,
                                     query.extent().end));
    }
    return query;
}

} // namespace corelane::cli
