#pragma once

#include "core/analysis/findings/thresholds.h"
#include "core/analysis/schedule/children.h"
#include "core/query/query.h"

namespace corelane {

/// How a chosen thread behaves over a query's whole span.
struct ThreadStats {
    Time running = 0;
    /// Its brief blocks that another chosen thread ended, or may have. Waiting for a child is not among them.
    std::int64_t briefWaits = 0;
    Time briefWaiting = 0;
    bool isChosen = false;
    /// It has enough brief waits for them to matter, and a fair share of the work of the threads that have.
    bool takesTurns = false;
    /// It does about as much work as the busiest thread.
    bool isWorker = false;
    /// The main thread of a process that has others. In a Go program, any thread can be.
    bool isMainThread = false;
    /// It does little but start processes and wait for them, as a shell or `make` does.
    bool isLauncher = false;

    /// Work that it does alone is serial, and the others do not wait for it to finish a share of theirs.
    [[nodiscard]] bool handsOutWork() const { return isMainThread || isLauncher; }
};

/// What a thread does from one change of state to the next, as far as findings care.
enum class Role : std::uint8_t {
    None,
    /// Running or runnable.
    Working,
    /// The same, but for so short a time that another thread still counts as working alone.
    BrieflyAwake,
    /// Blocked until a thread that also takes turns wakes it.
    AwaitingTurn,
    /// The same, but it will block again at once, as when it loses a lock to the thread that has just released it.
    Retrying,
};

/// Measures each chosen thread once, and then tells what any one of its runs or waits is for.
class ThreadRoles {
public:
    ThreadRoles(const Query &query, const FindingThresholds &thresholds, const Job &job);

    [[nodiscard]] const FindingThresholds &thresholds() const { return m_thresholds; }
    [[nodiscard]] const Children &children() const { return m_children; }
    [[nodiscard]] const ThreadStats &operator[](ThreadIndex thread) const { return m_stats[thread]; }
    [[nodiscard]] const std::vector<ThreadStats> &all() const { return m_stats; }

    /// For a change to a blocked state.
    [[nodiscard]] Role roleOfBlock(ThreadIndex thread, std::size_t index) const;
    /// For the change with which a thread starts to run or to want to.
    [[nodiscard]] Role roleOfBurst(ThreadIndex thread, std::size_t index) const;
    /// Whether the change queues a thread that, once it has a core, only finds the lock taken and blocks for its turn.
    [[nodiscard]] bool queuesForLock(ThreadIndex thread, std::size_t index) const;
    /// Whether another chosen thread caused the change, or may have because wake-ups are not recorded.
    [[nodiscard]] bool isWokenByPeer(ThreadIndex thread, std::size_t index) const;

private:
    void measure(ThreadIndex thread);
    [[nodiscard]] bool isBriefWait(ThreadIndex thread, std::size_t index) const;

    const Schedule &m_schedule;
    Span m_span;
    FindingThresholds m_thresholds;
    Children m_children;
    std::vector<ThreadStats> m_stats;
    /// For each of the schedule's block causes, whether a lock could be behind it.
    std::vector<bool> m_mayBeLock;
};

} // namespace corelane
