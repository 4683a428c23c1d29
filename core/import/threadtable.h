#pragma once

#include "core/base/idmap.h"
#include "core/base/stringpool.h"
#include "core/import/diagnostics.h"
#include "core/io/textscanner.h"

#include <string_view>

namespace corelane {

/// Where a thread's name or pid comes from. A later entry outranks an earlier one.
enum class InfoSource : std::uint8_t {
    None,
    /// A placeholder such as `<...>`, or the pid that a marker claims.
    Hint,
    /// The record of its creation.
    Creation,
    /// A list that may be stale: the head of an ftrace line, or a process tree.
    Listed,
    /// A switch or wake.
    Scheduler,
    /// A record that is there to describe the thread.
    Declared,
};

/// By tid, the times at which it was given to a new thread, in ascending order.
using TidReuses = IdMap<std::vector<Time>>;

/// A thread was created.
struct Birth {
    Time time = 0;
    TargetId tid = 0;
    /// 0 if it is not known.
    TargetId creatorTid = 0;
    /// Whether it belongs to its creator's process, rather than starting one. Unset if that is not known.
    std::optional<bool> sharesProcess;
};

/// Collects threads and processes from records that each tell a little about them. A thread is a life, not a number:
/// where a tid has several, a `time` says which is meant, and without one it is the last.
class ThreadTable {
public:
    static constexpr Time latest = INT64_MAX;

    /// `reuses` come from `findReuses` after an earlier reading.
    ThreadTable(Diagnostics &diagnostics, TidReuses reuses) : m_diagnostics(diagnostics), m_reuses(std::move(reuses)) {}

    /// The thread with this tid, which is added if there is none.
    ThreadIndex threadAt(TargetId tid, Time time = latest)
    {
        const ThreadIndex known = find(tid, time);
        return known != noThread ? known : startAnother(tid, time);
    }

    /// For kernel tids: 0 is idle and gives `noThread`, as do negative ones.
    ThreadIndex unlessIdle(TargetId tid, Time time = latest) { return tid > 0 ? threadAt(tid, time) : noThread; }
    /// For inputs in which tids are unique only within a process.
    ThreadIndex thread(TargetId pid, TargetId tid);
    /// Adds a thread even if its tid was used before. From now on the tid means the new one.
    ThreadIndex startAnother(TargetId tid, Time time = latest);
    /// `noThread` if there is none.
    [[nodiscard]] ThreadIndex find(TargetId tid, Time time = latest) const
    {
        const auto known = m_byLife.find(keyOf(tid, time));
        return known == m_byLife.end() ? noThread : known->second;
    }

    /// A stand-in for a pid or tid that is a name. It becomes a number that the trace does not use otherwise.
    TargetId idNamed(std::string_view name) { return firstStandIn + m_idNames.intern(name); }
    /// After `finish`: the number that a stand-in became. Any other id stays as it is.
    [[nodiscard]] TargetId finalId(TargetId id) const;

    /// The best source wins, then the latest time, then the last call. These two ignore `noThread`, and an empty name.
    void setName(ThreadIndex thread, std::string_view name, InfoSource source, Time time = 0)
    {
        if (thread == noThread || name.empty())
            return;
        Entry &entry = m_threads[thread];
        if (source < entry.nameSource || (source == entry.nameSource && time < entry.nameTime))
            return;
        entry.nameSource = source;
        entry.nameTime = time;
        if (entry.name.size() != name.size() || !startsWithShort(entry.name, name))
            entry.name = name;
    }

    void setPid(ThreadIndex thread, TargetId pid, InfoSource source)
    {
        if (thread == noThread || source < m_threads[thread].pidSource)
            return;
        m_threads[thread].pid = pid;
        m_threads[thread].pidSource = source;
    }

    [[nodiscard]] const std::string &name(ThreadIndex thread) const { return m_threads[thread].name; }
    [[nodiscard]] std::size_t size() const { return m_threads.size(); }

    /// Lists a process even if it has no thread, for the caller to set its `name` or `parent`. One left without a
    /// name takes that of its main thread.
    Process &process(TargetId pid, Time time = latest);

    /// These two add no thread. A birth ties a thread to its process, and a process to its parent.
    void noteBirth(const Birth &birth) { m_births.push_back(birth); }
    void noteExit(TargetId tid, Time time) { m_exits.emplace_back(tid, time); }
    /// The births of tids that had exited before.
    [[nodiscard]] TidReuses findReuses() const;

    /// Fills `threads`, in the order of their indexes, and `processes`.
    void finish(Trace &trace);

private:
    static constexpr TargetId firstStandIn = INT64_MIN / 3 * 2;

    struct Entry {
        std::string name;
        Time nameTime = 0;
        /// Some moment of its life.
        Time seenAt = latest;
        TargetId tid = 0;
        TargetId pid = 0;
        InfoSource nameSource = InfoSource::None;
        InfoSource pidSource = InfoSource::None;
    };

    struct IdHash {
        std::size_t operator()(TargetId id) const { return IdMixer()(std::uint64_t(id)); }
        std::size_t operator()(std::pair<TargetId, TargetId> ids) const
        {
            return IdMixer()((*this)(ids.first) ^ std::uint64_t(ids.second));
        }
    };

    /// How often the tid had been given anew by then.
    [[nodiscard]] std::uint32_t lifeOf(TargetId tid, Time time) const
    {
        const auto reuses = m_reuses.empty() ? m_reuses.end() : m_reuses.find(std::uint64_t(tid));
        return reuses == m_reuses.end()
            ? 0
            : std::uint32_t(std::ranges::upper_bound(reuses->second, time) - reuses->second.begin());
    }

    /// Only a kernel's tids are reused, and they leave the upper half free.
    [[nodiscard]] TargetId keyOf(TargetId tid, Time time) const { return tid ^ TargetId(lifeOf(tid, time)) << 32; }

    ThreadIndex add(TargetId tid);
    void applyBirths();
    void breakParentCycles();
    void numberNamedIds(Trace &trace);

    Diagnostics &m_diagnostics;
    TidReuses m_reuses;
    std::vector<Entry> m_threads;
    tsl::robin_map<TargetId, ThreadIndex, IdHash> m_byLife;
    tsl::robin_map<std::pair<TargetId, TargetId>, ThreadIndex, IdHash> m_byPidAndTid;
    std::vector<Birth> m_births;
    std::vector<std::pair<TargetId, Time>> m_exits;
    StringPool m_idNames;
    std::vector<TargetId> m_namedIds;
    /// By `keyOf`.
    std::map<TargetId, Process> m_processes;
};

} // namespace corelane
