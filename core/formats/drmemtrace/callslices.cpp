#include "core/base/limits.h"
#include "core/base/stringpool.h"
#include "core/base/text.h"
#include "core/formats/drmemtrace/sidefiles.h"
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

class CallTracker {
public:
    SliceTrack trackOf(const ThreadHistory &history, const FunctionList &functions)
    {
        m_track = {.thread = history.scheduling.thread};
        for (const CallMark &mark : history.calls) {
            const Time time = timeOf(mark, history.stamps);
            if (!mark.isReturn)
                open(mark.function, time, functions);
            else if (m_openCounts[mark.function] > 0)
                while (closeInnermost(time) != mark.function) {
                }
        }
        while (!m_open.empty())
            closeInnermost(history.stamps.empty() ? 0 : history.stamps.back().time);
        return std::move(m_track);
    }

    [[nodiscard]] std::vector<std::string> names() const { return m_names.strings(); }
    [[nodiscard]] std::int64_t tooDeep() const { return m_tooDeep; }

private:
    void open(std::uint64_t function, Time time, const FunctionList &functions)
    {
        const auto listed = functions.find(function);
        const bool isListed = listed != functions.end();
        const std::uint32_t name =
            isListed ? m_names.intern(listed->second.name) : m_names.intern(fmt::format("function_{}", function));
        m_track.slices.push_back({{time, time}, name, std::uint32_t(m_open.size())});
        if (isListed && listed->second.isNoReturn)
            return;
        if (m_open.size() + 1 == limits::depth) {
            ++m_tooDeep;
            return;
        }
        m_open.emplace_back(function, m_track.slices.size() - 1);
        ++m_openCounts[function];
    }

    std::uint64_t closeInnermost(Time time)
    {
        const auto [function, slice] = m_open.back();
        m_open.pop_back();
        --m_openCounts[function];
        m_track.slices[slice].span.end = time;
        return function;
    }

    StringPool m_names;
    SliceTrack m_track;
    /// Function ids, with the indexes of their slices.
    std::vector<std::pair<std::uint64_t, std::size_t>> m_open;
    std::map<std::uint64_t, std::size_t> m_openCounts;
    std::int64_t m_tooDeep = 0;
};

} // namespace

std::shared_ptr<const Slices> callSlices(const std::vector<ThreadHistory> &histories,
                                         const std::vector<Workload> &workloads, Trace &trace, const Job &job)
{
    std::vector<std::optional<FunctionList>> lists(workloads.size());
    CallTracker tracker;
    Slices slices;
    for (ThreadIndex thread = 0; thread < histories.size(); ++thread) {
        job.checkStop();
        if (std::ranges::all_of(histories[thread].calls, &CallMark::isReturn))
            continue;
        const auto workload = std::size_t(trace.threads[thread].job.front());
        if (!lists[workload])
            lists[workload] = readFunctionList(workloads[workload], trace.warnings);
        slices.tracks.push_back(tracker.trackOf(histories[thread], *lists[workload]));
    }
    if (tracker.tooDeep() > 0)
        trace.warnings.push_back(fmt::format("{} past the limit of {} open at once are shown with no length.",
                                             formatCount(tracker.tooDeep(), "call"), formatCount(limits::depth)));
    slices.names = tracker.names();
    return slices.tracks.empty() ? nullptr : std::make_shared<const Slices>(std::move(slices));
}

} // namespace corelane::drmemtrace
