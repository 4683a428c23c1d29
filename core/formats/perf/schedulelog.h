#pragma once

#include "core/formats/perf/events.h"
#include "core/formats/perf/tracepoints.h"
#include "core/import/tracebuilder.h"
#include "core/io/recordinginfo.h"

namespace corelane::perf {

/// Holds the records that bear on the schedule until the file's end shows which kind of switch makes the runs.
/// Those without a time and a CPU are dropped.
class ScheduleLog {
public:
    void addSeen(const Origin &origin) { add(origin, {.kind = Kind::Seen}); }
    void addSwitch(const Origin &origin, const Record &record);
    void addFork(const Origin &origin, std::int32_t child) { add(origin, {.other = child, .kind = Kind::Fork}); }
    void addExit(const Origin &origin, std::int32_t tid) { add(origin, {.other = tid, .kind = Kind::Exit}); }
    void addLoss(const Origin &origin) { add(origin, {.kind = Kind::Loss}); }
    void addTracepoint(Origin origin, const Tracepoint &tracepoint, Cursor raw);
    /// What these did at `start` holds until their first records.
    void setInitialThreads(Time start, std::vector<InitialThread> threads);

    /// Empties the log into `builder`, which has the threads of all other records by now.
    void replay(TraceBuilder &builder, std::string_view osRelease, const Job &job);

private:
    enum class Kind : std::uint8_t { Seen, Fork, Exit, Loss, OwnSwitch, WideSwitch, TracedSwitch, Wake };

    struct Entry {
        Time time = 0;
        std::int32_t tid = 0;
        std::int32_t other = 0;
        /// A switch record's `misc`, a traced switch's state, or a wake's flags.
        std::uint32_t detail = 0;
        std::uint16_t cpu = 0;
        Kind kind = Kind::Seen;
        WakeKind wake = WakeKind::Wakeup;
    };

    struct TracedName {
        std::uint64_t time = 0;
        std::string name;
    };

    void add(const Origin &origin, Entry entry);
    void noteName(std::int32_t tid, std::string_view name, std::uint64_t time);
    [[nodiscard]] bool hasSwitchRecords() const { return m_hasOwnSwitches || m_hasWideSwitches; }
    [[nodiscard]] ThreadIndex threadOf(std::int32_t tid, ThreadTable &threads) const;
    void replayInitialThreads(TraceBuilder &builder) const;
    void replaySwitchRecord(const Entry &entry, TraceBuilder &builder) const;
    void replayOther(const Entry &entry, TraceBuilder &builder, bool isLinux414OrLater) const;

    std::deque<Entry> m_entries;
    std::unordered_map<std::int32_t, TracedName> m_tracedNames;
    Time m_start = 0;
    std::vector<InitialThread> m_initialThreads;
    bool m_hasOwnSwitches = false;
    bool m_hasWideSwitches = false;
};

} // namespace corelane::perf
