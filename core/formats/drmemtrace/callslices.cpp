#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/drmemtrace/sidefiles.h"
#include "core/import/openslices.h"
#include "core/import/slicebuilder.h"
#include "core/io/decompress.h"

#include <QRegularExpression>
#include <QStringTokenizer>
#include <fmt/format.h>

namespace corelane::drmemtrace {
namespace {

struct ListedFunction {
    std::string name;
    /// Its returns are not recorded.
    bool isNoReturn = false;
};

using FunctionList = std::map<std::uint64_t, ListedFunction>;

/// A line is `id,arguments,pc,[noret,]module!name`. Aliases of a function repeat its id.
FunctionList readFunctionList(const Workload &workload, std::vector<std::string> &warnings)
{
    static const QRegularExpression form(R"(^\x{feff}?\s*(\d+),\d+,\w+,(noret,)?(?:[^!]*!)?(.*\S))",
                                         QRegularExpression::MultilineOption);
    constexpr std::string_view nextStep = "Functions are shown by number until the tracer's own file is back.";
    FunctionList functions;
    const std::optional<std::filesystem::path> file = workload.findSideFile("funclist.log");
    try {
        const std::string text = file ? readWhole(*openDecompressed(*file), *file).bytes : std::string();
        if (text.size() > limits::recordBytes)
            throw FileError(*file, {}, "it is over the limit of " + formatBytes(limits::recordBytes), nextStep);
        const QString lines = QString::fromStdString(text);
        for (const QStringView line : qTokenize(lines, u'\n', Qt::SkipEmptyParts)) {
            if (const QRegularExpressionMatch match = form.match(line); match.hasMatch())
                functions.try_emplace(match.captured(1).toULongLong(), match.captured(3).toStdString(),
                                      match.hasCaptured(2));
        }
        if (functions.empty() && !text.empty())
            throw FileError(*file, 0, "no line has the form id,arguments,pc,module!name", nextStep);
    } catch (const FileError &error) {
        warnings.emplace_back(error.what());
    }
    return functions;
}

/// Interpolated over the mark's span by instructions.
Time timeOf(const CallMark &mark, const std::vector<Stamp> &stamps)
{
    if (mark.stamps == 0 || mark.stamps == stamps.size())
        return stamps.empty() ? 0 : stamps[mark.stamps == 0 ? 0 : mark.stamps - 1].time;
    const Stamp &from = stamps[mark.stamps - 1];
    const Stamp &to = stamps[mark.stamps];
    if (from.instructions == to.instructions)
        return from.time;
    return from.time
        + Time(__int128_t(to.time - from.time) * (mark.instructions - from.instructions)
               / (to.instructions - from.instructions));
}

/// A return also ends the calls above its own, as after a `longjmp`.
SliceTrack callsOf(const ThreadHistory &history, const FunctionList &functions, SliceBuilder &builder,
                   std::int64_t &tooDeep)
{
    SliceTrack track{.thread = history.scheduling.thread, .newestOwnsTime = true};
    OpenSlices open;
    for (const CallMark &mark : history.calls) {
        const Time time = timeOf(mark, history.stamps);
        if (mark.isReturn) {
            for (bool isOpen = open.has(mark.function); isOpen; track.slices[*open.close()].span.end = time)
                isOpen = open.newest().key != mark.function;
            continue;
        }
        const auto listed = functions.find(mark.function);
        const bool isListed = listed != functions.end();
        track.slices.push_back(
            {{time, time},
             builder.addName(isListed ? listed->second.name : fmt::format("function_{}", mark.function))});
        if (isListed && listed->second.isNoReturn)
            continue;
        if (open.size() + 1 < limits::depth)
            open.open(mark.function, std::uint32_t(track.slices.size() - 1));
        else
            ++tooDeep;
    }
    while (const std::optional<std::uint32_t> slice = open.close())
        track.slices[*slice].span.end = history.stamps.empty() ? 0 : history.stamps.back().time;
    return track;
}

} // namespace

std::shared_ptr<const Slices> callSlices(const std::vector<ThreadHistory> &histories,
                                         const std::vector<Workload> &workloads, Trace &trace, const Job &job)
{
    std::vector<std::optional<FunctionList>> lists(workloads.size());
    Diagnostics diagnostics{std::filesystem::path()};
    SliceBuilder builder(diagnostics);
    std::int64_t tooDeep = 0;
    for (ThreadIndex thread = 0; thread < histories.size(); ++thread) {
        job.checkStop();
        if (std::ranges::all_of(histories[thread].calls, &CallMark::isReturn))
            continue;
        const auto workload = std::size_t(trace.threads[thread].job.front());
        if (!lists[workload])
            lists[workload] = readFunctionList(workloads[workload], trace.warnings);
        builder.addChannel(callsOf(histories[thread], *lists[workload], builder, tooDeep));
    }
    if (tooDeep > 0)
        trace.warnings.push_back(fmt::format("{} past the limit of {} open at once are shown with no length.",
                                             formatCount(tooDeep, "call"), formatCount(limits::depth)));
    return builder.finish(trace.threads, limits::time, job);
}

} // namespace corelane::drmemtrace
