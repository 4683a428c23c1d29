#include "models/threads/lanegroups.h"

#include "core/analysis/schedule/totals.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"
#include "models/threads/threadtree.h"
#include "models/timeline/lanes.h"

#include <QRegularExpression>
#include <fmt/format.h>

#include <utility>

namespace corelane {
namespace {

using Lanes = std::vector<LaneGroup>;

LaneGroup headingOver(Lanes children, LaneGroup::Role role, const std::string &name, std::string label)
{
    LaneGroup heading{role, {TrackKind::Group, 0, name}, std::move(label), std::move(children), name};
    for (const LaneGroup &child : heading.children)
        heading.work += child.work;
    heading.isIdle = std::ranges::all_of(heading.children, &LaneGroup::isIdle);
    return heading;
}

/// Moves the lanes that `isMinor` picks under one heading at the end, if there are at least `least`.
void foldMinor(Lanes &lanes, std::size_t least, std::string_view noun,
               const std::function<bool(const LaneGroup &)> &isMinor)
{
    if (std::size_t(std::ranges::count_if(lanes, isMinor)) < least)
        return;
    const auto minor = std::ranges::stable_partition(lanes, std::not_fn(isMinor));
    Lanes folded(std::make_move_iterator(minor.begin()), std::make_move_iterator(minor.end()));
    lanes.erase(minor.begin(), minor.end());
    const std::string label = formatCount(std::ssize(folded), noun);
    lanes.push_back(headingOver(std::move(folded), LaneGroup::Role::Minor, std::string(noun), label));
}

/// Threads with like names stay together and in order, so that worker 1 is above worker 2 in every run.
void sortByWork(Lanes &lanes, bool areThreads)
{
    std::map<std::string, Time> mostWork;
    const auto familyOf = [&](const LaneGroup &lane) {
        return areThreads && !lane.isMainThread ? poolName(lane.name) : "";
    };
    for (const LaneGroup &lane : lanes) {
        Time &most = mostWork[familyOf(lane)];
        most = std::max(most, lane.work);
    }
    std::vector<std::tuple<bool, bool, Time, std::size_t>> order;
    for (const LaneGroup &lane : lanes) {
        const std::string family = familyOf(lane);
        order.emplace_back(!lane.isMainThread, lane.role == LaneGroup::Role::Minor,
                           -(family.empty() ? lane.work : mostWork[family]), order.size());
    }
    std::ranges::sort(order);
    Lanes sorted;
    for (const auto &key : order)
        sorted.push_back(std::move(lanes[std::get<3>(key)]));
    lanes = std::move(sorted);
}

/// Puts idle lanes under one heading and each pool under its own, and the busiest first.
Lanes pooled(Lanes lanes, std::size_t leastPool, bool areThreads)
{
    foldMinor(lanes, 2, "idle thread", [](const LaneGroup &lane) { return lane.isIdle && !lane.isMainThread; });
    sortByWork(lanes, areThreads);
    // The digit in cc1 is no serial number, which shows in that many processes have it.
    std::map<std::string, std::size_t> namesakes;
    for (const LaneGroup &lane : lanes)
        ++namesakes[lane.name];
    const auto poolOf = [&](const LaneGroup &lane) -> std::string {
        if (lane.isMainThread || lane.role == LaneGroup::Role::Minor)
            return {};
        return !areThreads && namesakes[lane.name] > 1 ? lane.name : poolName(lane.name);
    };
    std::map<std::string, std::size_t> sizes;
    for (const LaneGroup &lane : lanes)
        ++sizes[poolOf(lane)];
    Lanes result;
    std::map<std::string, Lanes> pools;
    for (LaneGroup &lane : lanes) {
        const std::string pool = poolOf(lane);
        (pool.empty() || sizes[pool] < leastPool ? result : pools[pool]).push_back(std::move(lane));
    }
    for (auto &[stem, pool] : pools) {
        if (!areThreads
            && std::ranges::all_of(pool, [](const LaneGroup &lane) { return lane.id.kind == TrackKind::Thread; }))
            std::ranges::sort(pool, {}, &LaneGroup::id);
        const bool areAllAlike = std::ranges::count(pool, pool.front().name, &LaneGroup::name) == std::ssize(pool);
        const std::string label = fmt::format("{} ×{}", areAllAlike ? pool.front().name : stem, pool.size());
        result.push_back(headingOver(std::move(pool), LaneGroup::Role::Pool, stem, label));
    }
    sortByWork(result, areThreads);
    return result;
}

/// Chrome gives each frame a track of its own, all with one name.
Lanes withNamesakesFolded(Lanes lanes, std::size_t least)
{
    std::map<std::string, std::size_t> counts;
    for (const LaneGroup &lane : lanes)
        ++counts[lane.name];
    Lanes result;
    std::map<std::string, Lanes> crowds;
    for (LaneGroup &lane : lanes)
        (lane.name.empty() || counts[lane.name] < least ? result : crowds[lane.name]).push_back(std::move(lane));
    for (auto &[name, crowd] : crowds)
        result.push_back(
            headingOver(std::move(crowd), LaneGroup::Role::Minor, name, fmt::format("{} ×{}", name, counts[name])));
    return result;
}

/// Slice tracks and counters that belong to no thread. A crowd of them would push the threads out of sight.
void appendOwned(Lanes &lanes, Lanes owned, bool foldsSlices)
{
    constexpr std::size_t leastCrowd = 4;
    if (foldsSlices)
        foldMinor(owned, leastCrowd, "other track",
                  [](const LaneGroup &lane) { return lane.id.kind == TrackKind::Slices; });
    else
        owned = withNamesakesFolded(std::move(owned), leastCrowd);
    if (!lanes.empty())
        foldMinor(owned, leastCrowd, "counter",
                  [](const LaneGroup &lane) { return lane.id.kind == TrackKind::Counter; });
    std::ranges::move(owned, std::back_inserter(lanes));
}

/// Gives each heading the path of names that leads to it.
void makeNamesDistinct(Lanes &lanes, const std::string &path)
{
    std::map<std::string, int> uses;
    for (LaneGroup &lane : lanes) {
        if (lane.id.kind != TrackKind::Group)
            continue;
        const int earlier = uses[lane.name]++;
        lane.id.name = fmt::format("{}/{}{}", path, lane.name, earlier == 0 ? "" : fmt::format("#{}", earlier));
        makeNamesDistinct(lane.children, lane.id.name);
    }
}

/// What tells one compiler of a build from the next: the first argument that is a source file. May be empty.
std::string inputOf(const std::string &commandLine)
{
    static const QRegularExpression source(
        R"( (?:[^- ]\S*/|/)?([\w.+]+[\w.+-]*\.(?:c|cc|cpp|cxx|rs|go|f|f90|java))(?: |$))");
    return source.match(QString::fromStdString(commandLine)).captured(1).toStdString();
}

class LaneGrouper {
public:
    LaneGrouper(const Query &query, const Job &job)
        : m_query(query), m_trace(*query.trace), m_hasCores(hasCores(query)), m_threads(m_trace.threads.size())
    {
        for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread)
            m_threads[thread] = {.id = {TrackKind::Thread, thread}, .name = m_trace.threads[thread].name};
        if (m_hasCores) {
            const Query whole{query.trace, query.choice, query.schedule};
            const std::vector<RunTotals> totals = scheduleTotals(whole, job).threads;
            for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread)
                m_threads[thread].work = totals[thread].busy;
        }
        const Slices *slices = slicesOnAxis(query);
        for (std::uint32_t index = 0; slices && index < slices->tracks.size(); ++index) {
            if (!slices->tracks[index].slices.empty())
                ownerOf(slices->tracks[index])
                    .push_back({.id = {TrackKind::Slices, index}, .name = slices->tracks[index].name});
        }
        for (std::uint32_t index = 0; slices && index < slices->counters.size(); ++index)
            ownerOf(slices->counters[index]).push_back({.id = {TrackKind::Counter, index}});
    }

    LaneGroups group()
    {
        LaneGroups groups;
        for (std::uint32_t core = 0; m_hasCores && core < m_query.schedule->cores.size(); ++core)
            groups.cores.push_back({.id = {TrackKind::Core, core},
                                    .children = std::exchange(m_ofCores[m_query.schedule->cores[core].id], {})});
        constexpr std::size_t leastProcessPool = 5;
        groups.others = pooled(processes(), m_hasCores ? leastProcessPool : SIZE_MAX, false);
        foldBriefProcesses(groups.others);
        // A core that never switched has no lane for its tracks to hang under.
        for (auto &[core, owned] : m_ofCores) {
            if (const std::string label = fmt::format("Core {}", core); !owned.empty())
                groups.others.push_back(headingOver(std::move(owned), LaneGroup::Role::Pool, label, label));
        }
        appendOwned(groups.others, std::move(m_ofMachine), m_hasCores);
        makeNamesDistinct(groups.others, "");
        return groups;
    }

private:
    /// The pid, the job and the life.
    using ProcessKey = std::tuple<TargetId, std::vector<TargetId>, std::uint32_t>;

    template<class Owned>
    Lanes &ownerOf(const Owned &track)
    {
        if (track.thread != noThread)
            return m_threads[track.thread].children;
        if (track.process)
            return m_ofProcesses[*track.process];
        return track.core ? m_ofCores[*track.core] : m_ofMachine;
    }

    Lanes processes()
    {
        Lanes result;
        std::map<ProcessKey, Lanes> threadsOf;
        for (LaneGroup &lane : m_threads) {
            const Thread &thread = m_trace.threads[lane.id.index];
            lane.isIdle = lane.work == 0 && lane.children.empty();
            lane.isMainThread = thread.pid == thread.tid;
            (thread.pid ? threadsOf[{*thread.pid, thread.job, thread.processLife}] : result).push_back(std::move(lane));
        }
        std::map<ProcessKey, Process> listed;
        for (const Process &process : m_trace.processes) {
            listed[{process.pid, process.job, process.life}] = process;
            if (m_ofProcesses.contains(process.pid))
                threadsOf[{process.pid, process.job, process.life}];
        }
        for (auto &[key, threads] : threadsOf)
            result.push_back(processOf(std::get<0>(key), listed[key], std::move(threads)));
        // The tracks of a process that the trace does not list.
        for (auto &[pid, owned] : m_ofProcesses)
            std::ranges::move(owned, std::back_inserter(m_ofMachine));
        return result;
    }

    LaneGroup processOf(TargetId pid, const Process &process, Lanes threads)
    {
        std::string name = process.name;
        constexpr std::size_t leastThreadPool = 9;
        Lanes owned = std::exchange(m_ofProcesses[pid], {});
        const auto main = std::ranges::find_if(threads, &LaneGroup::isMainThread);
        if (name.empty() && main != threads.end())
            name = main->name;
        name = programName(name);
        std::string label = fmt::format("{} {}", name.empty() ? "Process" : name, pid);
        // Such as "MPI Rank 3".
        if (name.ends_with(fmt::format(" {}", pid)))
            label = name;
        // A heading would only repeat its one thread.
        if (threads.size() == 1 && main != threads.end() && owned.empty()) {
            main->isMainThread = false;
            const std::string input = inputOf(process.commandLine);
            main->label = name.empty() ? "" : (input.empty() ? label : name + " " + input);
            main->name = name;
            return std::move(*main);
        }
        // Android keeps the last letters of an app's name for its thread.
        if (main != threads.end() && main->name.size() < name.size() && name.ends_with(main->name))
            main->label = fmt::format("main {}", pid);
        Lanes totals = takeTotals(threads);
        threads = pooled(std::move(threads), leastThreadPool, true);
        appendOwned(threads, std::move(owned), m_hasCores);
        std::ranges::move(totals, std::back_inserter(threads));
        return headingOver(std::move(threads), LaneGroup::Role::Process, name, label);
    }

    /// clang gives each of its sums, over a hundred, a made-up thread with one slice. They go under one heading.
    [[nodiscard]] Lanes takeTotals(Lanes &threads) const
    {
        const Slices *slices = slicesOnAxis(m_query);
        const auto isTotal = [&](const LaneGroup &lane) {
            if (!lane.name.empty() || lane.children.size() != 1 || lane.children.front().id.kind != TrackKind::Slices)
                return false;
            const std::vector<Slice> &own = slices->tracks[lane.children.front().id.index].slices;
            return own.size() == 1 && slices->names[own.front().name].starts_with("Total ");
        };
        const std::size_t before = threads.size();
        foldMinor(threads, 2, "total", isTotal);
        Lanes heading;
        if (threads.size() < before) {
            heading.push_back(std::move(threads.back()));
            threads.pop_back();
        }
        return heading;
    }

    static void foldBriefProcesses(Lanes &lanes)
    {
        constexpr std::size_t leastCrowd = 5;
        constexpr std::size_t mostListed = 24;
        if (lanes.empty())
            return;
        // Beside the busiest, since in a run of a thousand equal ranks none is brief.
        const Time least = std::max(lanes.front().work / 100, lanes.size() > mostListed ? lanes[mostListed].work : 0);
        foldMinor(lanes, leastCrowd, "brief process", [&, busiest = lanes.front().work](const LaneGroup &lane) {
            return lane.role != LaneGroup::Role::Minor && lane.work <= least && lane.work < busiest / 2;
        });
    }

    const Query &m_query;
    const Trace &m_trace;
    bool m_hasCores;
    Lanes m_threads;
    /// By core id, and by pid.
    std::map<std::int64_t, Lanes> m_ofCores;
    std::map<TargetId, Lanes> m_ofProcesses;
    Lanes m_ofMachine;
};

} // namespace

std::string programName(const std::string &process)
{
    const std::size_t slash = process.starts_with('/') ? process.rfind('/', process.find(' ')) : std::string::npos;
    return slash == std::string::npos || slash + 1 == process.size() ? process : process.substr(slash + 1);
}

LaneGroups groupLanes(const Query &query, const Job &job)
{
    return LaneGrouper(query, job).group();
}

} // namespace corelane
