#pragma once

#include "core/formats/perf/events.h"
#include "core/formats/perf/tracepoints.h"
#include "core/import/importer.h"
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
    /// False for an event that is neither a switch nor a wake.
    bool addTracepoint(Origin origin, const Tracepoint &tracepoint, Cursor raw);
    /// The same for one that is decoded already. Its time and head are taken from `origin`.
    bool addEvent(Origin origin, const KernelEvent &event);
    /// What these did at `start` holds until their first records.
    void setInitialThreads(Time start, std::vector<InitialThread> threads);

    /// Empties the log into `importer`, which has the threads of all other records by now.
    void replay(Importer &importer, const Job &job);

private:
    /// From `TracedSwitch` on, they are tracepoints.
    enum class Kind : std::uint8_t {
        Seen,
        Fork,
        Exit,
        Loss,
        OwnSwitch,
        WideSwitch,
        TracedSwitch,
        Wake,
        Marker,
        Tracepoint
    };

    struct Entry {
        Time time = 0;
        std::int32_t tid = 0;
        std::int32_t other = 0;
        /// A switch record's `misc`, a traced switch's state, or the index of an event's text in `m_texts`.
        std::uint32_t detail = 0;
        /// In `m_names`: that of the outgoing thread or of the event, and that of `other`.
        std::uint32_t name = 0;
        std::uint32_t otherName = 0;
        std::uint16_t cpu = 0;
        Kind kind = Kind::Seen;
        WakeKind wake = WakeKind::Wakeup;
        bool inInterrupt = false;
        /// A traced switch's state came as letters, which are its text.
        bool hasStateLetters = false;
    };

    void add(const Origin &origin, Entry entry);
    [[nodiscard]] bool hasSwitchRecords() const { return m_hasOwnSwitches || m_hasWideSwitches; }
    [[nodiscard]] ThreadIndex threadOf(std::int32_t tid, Time time, ThreadTable &threads) const;
    void replayInitialThreads(Importer &importer) const;
    void replaySwitchRecord(const Entry &entry, Importer &importer) const;
    void replayOther(const Entry &entry, Importer &importer) const;
    [[nodiscard]] KernelEvent eventOf(const Entry &entry) const;

    std::deque<Entry> m_entries;
    StringPool m_names;
    ArgumentSets m_texts;
    ArgumentWriter m_scratch;
    Time m_start = 0;
    std::vector<InitialThread> m_initialThreads;
    bool m_hasOwnSwitches = false;
    bool m_hasWideSwitches = false;
};

} // namespace corelane::perf
