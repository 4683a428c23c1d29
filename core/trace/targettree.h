#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <system_error>
#include <vector>

namespace corelane {

using TargetId = std::int64_t;
/// The ids of a target's ancestor jobs, outermost first. Empty at the top level.
using JobPath = std::span<const TargetId>;

struct ThreadTarget {
    TargetId id = 0;
    /// Empty if it has none, here and below.
    std::string name;

    bool operator==(const ThreadTarget &) const = default;
};

struct ProcessTarget {
    TargetId id = 0;
    std::string name;
    std::map<TargetId, ThreadTarget> threads;

    bool operator==(const ProcessTarget &) const = default;
};

struct JobTarget {
    TargetId id = 0;
    std::string name;
    /// In ascending order of id.
    std::vector<JobTarget> jobs;
    std::map<TargetId, ProcessTarget> processes;

    bool operator==(const JobTarget &) const = default;
};

enum class TargetError { AlreadyExists = 1, NotFound };

// NOLINTNEXTLINE(readability-identifier-naming): std::error_code looks for this name.
[[nodiscard]] std::error_code make_error_code(TargetError error);

/// Jobs hold jobs and processes, and processes hold threads. An addition that fails changes nothing.
class TargetTree {
public:
    [[nodiscard]] std::error_code addJob(JobPath path, TargetId id, std::string name = {});
    [[nodiscard]] std::error_code addProcess(JobPath path, TargetId id, std::string name = {});
    [[nodiscard]] std::error_code addThread(JobPath path, TargetId process, TargetId id, std::string name = {});

    /// The last job of `path`; for an empty one, the nameless root that holds the top level. Null if there is none.
    [[nodiscard]] const JobTarget *findJob(JobPath path) const;
    [[nodiscard]] const ProcessTarget *findProcess(JobPath path, TargetId id) const;
    [[nodiscard]] const ThreadTarget *findThread(JobPath path, TargetId process, TargetId id) const;
    /// "/outer/inner", with the id of a job that has no name.
    [[nodiscard]] std::string pathName(JobPath path) const;

    // Visitors go depth first in order of id, stop at the first error and return it.
    std::error_code forEachJob(const std::function<std::error_code(JobPath, const JobTarget &)> &visit) const;
    std::error_code forEachProcess(const std::function<std::error_code(JobPath, const ProcessTarget &)> &visit) const;
    std::error_code forEachThread(
        const std::function<std::error_code(JobPath, const ProcessTarget &, const ThreadTarget &)> &visit) const;

    bool operator==(const TargetTree &) const = default;

private:
    JobTarget m_root;
};

} // namespace corelane

template<>
struct std::is_error_code_enum<corelane::TargetError> : std::true_type {};
