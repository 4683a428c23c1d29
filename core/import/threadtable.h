#pragma once

#include "core/base/idmap.h"
#include "core/trace/trace.h"

#include <string_view>

namespace corelane {

/// Where a thread's name or pid comes from. A later entry outranks an earlier one.
enum class Credit : std::uint8_t {
    None,
    /// A placeholder such as `<...>`, or the pid that a marker claims.
    Hint,
    /// A list that may be stale: the head of an ftrace line, or a process tree.
    Listed,
    /// A switch or wake.
    Scheduler,
    /// A record that is there to describe the thread.
    Declared,
};

/// Collects threads and processes from records that each tell a little about them.
class ThreadTable {
public:
    /// `file` is named in the error for more than `limits::threads`.
    explicit ThreadTable(std::filesystem::path file) : m_file(std::move(file)) {}

    /// The newest thread with this tid, which is added if there is none.
    ThreadIndex thread(TargetId tid)
    {
        const auto known = m_byTid.find(tid);
        return known != m_byTid.end() ? known->second : startAnother(tid);
    }

    /// For kernel tids: 0 is idle and gives `noThread`, as do negative ones.
    ThreadIndex unlessIdle(TargetId tid) { return tid > 0 ? thread(tid) : noThread; }
    /// For inputs in which tids are unique only within a process.
    ThreadIndex thread(TargetId pid, TargetId tid);
    /// Adds a thread even if its tid was used before. From now on the tid means the new one.
    ThreadIndex startAnother(TargetId tid);
    /// `noThread` if there is none.
    [[nodiscard]] ThreadIndex find(TargetId tid) const;

    /// The best credit wins, then the latest time, then the last call. These two ignore `noThread`.
    void setName(ThreadIndex thread, std::string_view name, Credit credit, Time time = 0)
    {
        if (thread == noThread)
            return;
        Entry &entry = m_threads[thread];
        if (credit < entry.nameCredit || (credit == entry.nameCredit && time < entry.nameTime))
            return;
        entry.nameCredit = credit;
        entry.nameTime = time;
        if (entry.name != name)
            entry.name = name;
    }

    void setPid(ThreadIndex thread, TargetId pid, Credit credit)
    {
        if (thread == noThread || credit < m_threads[thread].pidCredit)
            return;
        m_threads[thread].pid = pid;
        m_threads[thread].pidCredit = credit;
    }

    [[nodiscard]] const std::string &name(ThreadIndex thread) const { return m_threads[thread].name; }
    [[nodiscard]] std::size_t size() const { return m_threads.size(); }

    /// Lists a process even if it has no thread, for the caller to set its `name` or `parent`. One left without a
    /// name takes that of its main thread.
    Process &process(TargetId pid);
    /// If the child proves to be a main thread, its process gets the creator's as its parent. It adds no thread.
    void noteFork(TargetId creatorTid, TargetId childTid);

    /// Fills `threads`, in the order of their indexes, and `processes`.
    void finish(Trace &trace) &&;

private:
    struct Entry {
        std::string name;
        Time nameTime = 0;
        TargetId tid = 0;
        TargetId pid = 0;
        Credit nameCredit = Credit::None;
        Credit pidCredit = Credit::None;
    };

    struct IdHash {
        std::size_t operator()(TargetId id) const { return IdMixer()(std::uint64_t(id)); }
        std::size_t operator()(std::pair<TargetId, TargetId> ids) const
        {
            return IdMixer()((*this)(ids.first) ^ std::uint64_t(ids.second));
        }
    };

    ThreadIndex add(TargetId tid);
    void adoptForks();
    void breakParentCycles();

    std::filesystem::path m_file;
    std::vector<Entry> m_threads;
    tsl::robin_map<TargetId, ThreadIndex, IdHash> m_byTid;
    tsl::robin_map<std::pair<TargetId, TargetId>, ThreadIndex, IdHash> m_byPidAndTid;
    tsl::robin_map<TargetId, TargetId, IdHash> m_creators;
    std::map<TargetId, Process> m_processes;
};

} // namespace corelane
