#include "models/threads/threadtree.h"

#include "core/analysis/schedule/totals.h"
#include "core/base/text.h"
#include "core/query/tablekind.h"

#include <fmt/format.h>

#include <numeric>

namespace corelane {
namespace {

constexpr std::size_t leastPool = 9;
constexpr std::size_t leastBriefCrowd = 5;
constexpr double briefShare = 0.002;
/// Longer chains of processes, and loops from reused pids, start again at their job.
constexpr int deepestProcess = 12;

class ThreadTreeBuilder {
public:
    ThreadTreeBuilder(const Trace &trace, const std::vector<double> &work)
        : m_trace(trace), m_work(work), m_allWork(std::accumulate(work.begin(), work.end(), 0.0))
    {
        for (const Process &process : trace.processes)
            m_processes[{process.job, process.pid, process.life}].process = &process;
        for (ThreadIndex index = 0; index < trace.threads.size(); ++index) {
            const Thread &thread = trace.threads[index];
            (thread.pid ? m_processes[{thread.job, *thread.pid, thread.processLife}].threads : m_orphans)
                .push_back(index);
        }
    }

    ThreadTree build()
    {
        std::map<std::vector<TargetId>, std::vector<Key>> topLevel;
        for (auto &[key, entry] : m_processes) {
            if (Entry *parent = shownParentOf(key))
                parent->children.push_back(key);
            else
                topLevel[key.job].push_back(key);
        }
        std::map<std::vector<TargetId>, std::uint32_t> jobNodes{{{}, 0}};
        const JobTarget &root = *m_trace.targets.findJob({});
        std::ignore = m_trace.targets.forEachJob([&](JobPath ancestors, const JobTarget &job) {
            std::vector<TargetId> path(ancestors.begin(), ancestors.end());
            const std::uint32_t parent = jobNodes[path];
            path.push_back(job.id);
            // A single job that holds everything would only take up a level.
            const bool holdsEverything = ancestors.empty() && root.jobs.size() == 1 && root.processes.empty();
            jobNodes[path] = holdsEverything
                ? 0
                : add(parent, ThreadTree::Kind::Job, job.name.empty() ? fmt::format("Job {}", job.id) : job.name);
            return std::error_code();
        });
        for (const auto &[job, keys] : topLevel)
            addProcesses(jobNodes[job], keys);
        addThreads(0, m_orphans);
        return std::move(m_tree);
    }

private:
    struct Key {
        std::vector<TargetId> job;
        TargetId pid = 0;
        std::uint32_t life = 0;

        auto operator<=>(const Key &) const = default;
    };

    struct Entry {
        const Process *process = nullptr;
        std::vector<ThreadIndex> threads;
        std::vector<Key> children;
    };

    Entry *parentOf(const Entry &entry)
    {
        const auto found = entry.process && entry.process->parent
            ? m_processes.find({entry.process->job, *entry.process->parent})
            : m_processes.end();
        return found == m_processes.end() ? nullptr : &found->second;
    }

    Entry *shownParentOf(const Key &key)
    {
        Entry *const parent = parentOf(m_processes.at(key));
        const Entry *ancestor = parent;
        for (int depth = 0; ancestor && depth < deepestProcess; ++depth)
            ancestor = parentOf(*ancestor);
        return ancestor ? nullptr : parent;
    }

    std::uint32_t add(std::uint32_t parent, ThreadTree::Kind kind, std::string label, ThreadIndex thread = noThread)
    {
        const auto node = std::uint32_t(m_tree.nodes.size());
        m_tree.nodes.push_back(
            {kind, std::move(label), thread, parent, std::uint32_t(m_tree.nodes[parent].children.size())});
        m_tree.nodes[parent].children.push_back(node);
        return node;
    }

    [[nodiscard]] double workOf(const Entry &entry) const
    {
        double sum = 0;
        for (const ThreadIndex thread : entry.threads)
            sum += m_work[thread];
        for (const Key &child : entry.children)
            sum += workOf(m_processes.at(child));
        return sum;
    }

    void addProcesses(std::uint32_t parent, std::vector<Key> keys)
    {
        const auto brief = std::ranges::stable_partition(
            keys, [&](const Key &key) { return workOf(m_processes.at(key)) >= briefShare * m_allWork; });
        const bool foldsBrief = brief.size() >= leastBriefCrowd;
        const std::uint32_t crowd =
            foldsBrief ? add(parent, ThreadTree::Kind::Group, formatCount(std::ssize(brief), "brief process")) : parent;
        for (auto key = keys.begin(); key != keys.end(); ++key)
            addProcess(key < brief.begin() ? parent : crowd, *key);
    }

    void addProcess(std::uint32_t parent, const Key &key)
    {
        const Entry &entry = m_processes.at(key);
        const auto mainThread =
            std::ranges::find(entry.threads, key.pid, [&](ThreadIndex thread) { return m_trace.threads[thread].tid; });
        if (entry.threads.empty() && entry.children.empty())
            return;
        if (entry.threads.size() == 1 && mainThread != entry.threads.end() && entry.children.empty()) {
            addThreads(parent, entry.threads);
            return;
        }
        std::string name = entry.process ? entry.process->name : "";
        if (name.empty() && mainThread != entry.threads.end())
            name = m_trace.threads[*mainThread].name;
        // Its figure counts its children, unlike that of its lane.
        const std::uint32_t node = add(parent, ThreadTree::Kind::Process,
                                       fmt::format("{} {}{}", name.empty() ? "Process" : name, key.pid,
                                                   entry.children.empty() ? "" : " and children"));
        addThreads(node, entry.threads);
        addProcesses(node, entry.children);
    }

    void addThreads(std::uint32_t parent, const std::vector<ThreadIndex> &threads)
    {
        std::map<std::string, std::vector<ThreadIndex>> byStem;
        for (const ThreadIndex thread : threads)
            byStem[poolName(m_trace.threads[thread].name)].push_back(thread);
        for (const auto &[stem, pool] : byStem) {
            const bool folds = pool.size() >= leastPool && (!stem.empty() || pool.size() < threads.size());
            const std::uint32_t node = folds ? add(parent, ThreadTree::Kind::Group,
                                                   fmt::format("{} ×{}", stem.empty() ? "nameless" : stem, pool.size()))
                                             : parent;
            for (const ThreadIndex thread : pool)
                add(node, ThreadTree::Kind::Thread, labelOf(m_trace.threads[thread]), thread);
        }
    }

    const Trace &m_trace;
    const std::vector<double> &m_work;
    double m_allWork;
    std::map<Key, Entry> m_processes;
    std::vector<ThreadIndex> m_orphans;
    ThreadTree m_tree;
};

} // namespace

std::vector<ThreadIndex> ThreadTree::threadsBelow(std::uint32_t node) const
{
    std::vector<ThreadIndex> threads;
    for (std::vector<std::uint32_t> open{node}; !open.empty();) {
        const Node &next = nodes[open.back()];
        open.pop_back();
        open.insert(open.end(), next.children.rbegin(), next.children.rend());
        if (next.thread != noThread)
            threads.push_back(next.thread);
    }
    return threads;
}

std::vector<double> ThreadTree::summed(const std::vector<double> &threadValues) const
{
    std::vector<double> sums(nodes.size());
    for (std::size_t node = nodes.size(); node-- > 1;) {
        sums[node] += nodes[node].thread == noThread ? 0 : threadValues[nodes[node].thread];
        sums[nodes[node].parent] += sums[node];
    }
    return sums;
}

std::string poolName(const std::string &name)
{
    return name.substr(0, name.find_last_not_of("0123456789-_#/: ") + 1);
}

ThreadTree buildThreadTree(const Trace &trace, const std::vector<double> &work)
{
    return ThreadTreeBuilder(trace, work).build();
}

std::vector<double> threadShares(Query query, const Job &job)
{
    query.threads.reset();
    std::vector<double> shares;
    if (hasCores(query)) {
        for (const RunTotals &thread : scheduleTotals(query, job).threads)
            shares.push_back(double(thread.busy) / double(std::max<Time>(query.span().length(), 1)));
        return shares;
    }
    for (const Thread &thread : query.trace->threads)
        shares.push_back(double(thread.totals.value_or(ThreadTotals()).instructions));
    const double all = std::max(std::accumulate(shares.begin(), shares.end(), 0.0), 1.0);
    for (double &share : shares)
        share /= all;
    return shares;
}

} // namespace corelane
