#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/formats/perf/events.h"
#include "core/import/threadtable.h"
#include "core/trace/profile.h"

namespace corelane::perf {

/// Ties in time keep the order of the file.
struct Moment {
    std::uint64_t time = 0;
    std::uint64_t serial = 0;

    auto operator<=>(const Moment &) const = default;
};

/// A record that changes a thread's name or a process's mappings.
struct TaskChange {
    enum class Kind : std::uint8_t { Map, Rename, Exec, Fork, ForkBeforeRecording };

    Moment moment;
    Kind kind = Kind::Map;
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    std::int32_t parentPid = 0;
    std::int32_t parentTid = 0;
    std::string name;
    Mapping mapping;
};

/// Names and mappings change with time, but the CPUs' records come in turns. So this keeps the changes, and each
/// sample with its call chain stored once, and goes through them in time order at the end.
class History {
public:
    explicit History(std::filesystem::path file) : m_file(std::move(file)) {}

    void addChange(TaskChange change) { m_changes.push_back(std::move(change)); }
    void addBuildId(std::string path, std::string buildId) { m_buildIds[std::move(path)] = std::move(buildId); }
    void addSample(Moment moment, const SampleFields &sample, std::uint16_t misc, ThreadIndex thread);
    void dropSamples();
    [[nodiscard]] std::int64_t sampleCount() const { return std::ssize(m_samples); }

    /// Names the threads, gives processes their parents, and adds the samples to `heading`.
    [[nodiscard]] Profile replay(ThreadTable &threads, Profile heading, const Job &job);

private:
    struct PendingSample {
        Moment moment;
        Time time = 0;
        std::int32_t pid = 0;
        ThreadIndex thread = noThread;
        std::uint32_t chain = 0;
    };

    std::filesystem::path m_file;
    std::vector<TaskChange> m_changes;
    std::map<std::string, std::string> m_buildIds;
    std::vector<PendingSample> m_samples;
    /// The bytes of arrays of addresses and context markers. Each starts with a marker.
    StringPool m_chains;
    std::vector<std::uint64_t> m_chain;
};

} // namespace corelane::perf
