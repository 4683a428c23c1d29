#include "core/trace/targettree.h"

#include <algorithm>

namespace corelane {
namespace {

class TargetErrorCategory final : public std::error_category {
public:
    [[nodiscard]] const char *name() const noexcept override { return "target"; }

    [[nodiscard]] std::string message(int code) const override
    {
        return TargetError(code) == TargetError::AlreadyExists ? "already exists" : "not found";
    }
};

/// `Node` is `JobTarget`, const or not.
template<class Node>
Node *descend(Node &root, JobPath path)
{
    Node *job = &root;
    for (const TargetId id : path) {
        const auto child = std::ranges::lower_bound(job->jobs, id, {}, &JobTarget::id);
        if (child == job->jobs.end() || child->id != id)
            return nullptr;
        job = &*child;
    }
    return job;
}

template<class Map>
auto *findById(Map &targets, TargetId id)
{
    const auto found = targets.find(id);
    return found == targets.end() ? nullptr : &found->second;
}

template<class Target>
std::error_code insertNew(std::map<TargetId, Target> &targets, Target target)
{
    const TargetId id = target.id;
    return targets.try_emplace(id, std::move(target)).second ? std::error_code() : TargetError::AlreadyExists;
}

std::error_code visitJobsBelow(const JobTarget &parent, std::vector<TargetId> &path,
                               const std::function<std::error_code(JobPath, const JobTarget &)> &visit)
{
    for (const JobTarget &job : parent.jobs) {
        if (const std::error_code error = visit(path, job))
            return error;
        path.push_back(job.id);
        if (const std::error_code error = visitJobsBelow(job, path, visit))
            return error;
        path.pop_back();
    }
    return {};
}

} // namespace

std::error_code make_error_code(TargetError error)
{
    static const TargetErrorCategory category;
    return {int(error), category};
}

std::error_code TargetTree::addJob(JobPath path, TargetId id, std::string name)
{
    JobTarget *parent = descend(m_root, path);
    if (!parent)
        return TargetError::NotFound;
    const auto place = std::ranges::lower_bound(parent->jobs, id, {}, &JobTarget::id);
    if (place != parent->jobs.end() && place->id == id)
        return TargetError::AlreadyExists;
    parent->jobs.insert(place, {.id = id, .name = std::move(name)});
    return {};
}

std::error_code TargetTree::addProcess(JobPath path, TargetId id, std::string name)
{
    JobTarget *job = descend(m_root, path);
    return job ? insertNew(job->processes, {.id = id, .name = std::move(name)}) : TargetError::NotFound;
}

std::error_code TargetTree::addThread(JobPath path, TargetId process, TargetId id, std::string name)
{
    JobTarget *job = descend(m_root, path);
    ProcessTarget *owner = job ? findById(job->processes, process) : nullptr;
    return owner ? insertNew(owner->threads, {.id = id, .name = std::move(name)}) : TargetError::NotFound;
}

const JobTarget *TargetTree::findJob(JobPath path) const
{
    return descend(m_root, path);
}

const ProcessTarget *TargetTree::findProcess(JobPath path, TargetId id) const
{
    const JobTarget *job = findJob(path);
    return job ? findById(job->processes, id) : nullptr;
}

const ThreadTarget *TargetTree::findThread(JobPath path, TargetId process, TargetId id) const
{
    const ProcessTarget *owner = findProcess(path, process);
    return owner ? findById(owner->threads, id) : nullptr;
}

std::string TargetTree::pathName(JobPath path) const
{
    std::string text;
    for (std::size_t depth = 0; depth < path.size(); ++depth) {
        const JobTarget *job = findJob(path.first(depth + 1));
        text += "/" + (job && !job->name.empty() ? job->name : std::to_string(path[depth]));
    }
    return text.empty() ? "/" : text;
}

std::error_code TargetTree::forEachJob(const std::function<std::error_code(JobPath, const JobTarget &)> &visit) const
{
    std::vector<TargetId> path;
    return visitJobsBelow(m_root, path, visit);
}

std::error_code
TargetTree::forEachProcess(const std::function<std::error_code(JobPath, const ProcessTarget &)> &visit) const
{
    const auto visitOwn = [&](JobPath path, const JobTarget &job) {
        for (const auto &[id, process] : job.processes) {
            if (const std::error_code error = visit(path, process))
                return error;
        }
        return std::error_code();
    };
    if (const std::error_code error = visitOwn({}, m_root))
        return error;
    return forEachJob([&](JobPath ancestors, const JobTarget &job) {
        std::vector<TargetId> path(ancestors.begin(), ancestors.end());
        path.push_back(job.id);
        return visitOwn(path, job);
    });
}

std::error_code TargetTree::forEachThread(
    const std::function<std::error_code(JobPath, const ProcessTarget &, const ThreadTarget &)> &visit) const
{
    return forEachProcess([&](JobPath path, const ProcessTarget &process) {
        for (const auto &[id, thread] : process.threads) {
            if (const std::error_code error = visit(path, process, thread))
                return error;
        }
        return std::error_code();
    });
}

} // namespace corelane
