#pragma once

#include "core/formats/fxt/profiler.h"
#include "core/formats/fxt/record.h"
#include "core/import/argumentwriter.h"
#include "core/import/importer.h"

#include <set>

namespace corelane::fxt {

/// Applies the records of a trace, in file order, to a `Importer`.
class RecordReader {
public:
    /// It adds to `idleKoids` those that it learns of.
    RecordReader(const std::filesystem::path &file, std::set<std::uint64_t> &idleKoids);

    /// A record that is malformed changes nothing, but for a warning.
    void read(std::string_view bytes, std::uint64_t offset);
    /// A koid that was made a thread has since proved to be a core's idle thread.
    [[nodiscard]] bool learntIdleTooLate() const { return m_learntIdleTooLate; }
    [[nodiscard]] Trace finish(std::int64_t records, const Job &job);

    Importer importer;

private:
    struct ThreadObject {
        std::uint64_t koid = 0;
        std::string name;
        std::optional<std::uint64_t> process;
    };

    void readMetadata(const Record &record, std::uint64_t offset);
    void readTables(Record &record);
    void readEvent(Record &record, std::uint64_t offset);
    void readCounter(Record &record, std::string_view name, Time time, TargetId pid);
    void readKernelObject(Record &record);
    void readLegacySwitch(Record &record);
    void readSwitch(Record &record);
    void readWake(Record &record);
    void readProfiler(Record &record);

    [[nodiscard]] std::optional<std::uint64_t> integerArgument(std::string_view name) const;
    [[nodiscard]] bool hasIdleWeight(std::string_view argument) const;
    ThreadIndex threadOf(std::uint64_t koid, bool isIdle = false);
    ThreadIndex threadOf(Koids koids, bool isIdle = false);
    SliceChannel channelOf(ThreadIndex thread, std::uint64_t koid);

    std::set<std::uint64_t> &m_idleKoids;
    bool m_learntIdleTooLate = false;
    std::map<std::uint64_t, Provider> m_providers;
    Provider *m_provider = &m_providers[0];
    /// Those of the current record.
    std::vector<Argument> m_arguments;
    /// They wait until the end, when it is known which are idle.
    std::vector<ThreadObject> m_threadObjects;
    std::map<TargetId, std::string> m_jobs;
    Profiler m_profiler;
    ArgumentWriter m_writer;
};

} // namespace corelane::fxt
