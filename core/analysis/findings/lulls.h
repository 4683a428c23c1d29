#pragma once

#include "core/analysis/findings/losses.h"

namespace corelane {

/// Sums a loss and finds its best example: the stretch in which it most exceeds half a core.
class StreakTracker {
public:
    /// Spans come in time order.
    void add(Span span, double coreTime);
    [[nodiscard]] const Loss &loss() const { return m_loss; }

private:
    Loss m_loss;
    Span m_streak;
    double m_score = 0;
    std::optional<double> m_bestScore;
};

/// The time from one thread's start of real work to the next's. Threads only drop out during it, so whoever is left
/// is what the free cores wait for.
struct Lull {
    Span span;
    /// The thread that worked alone in it, if any, and for how long.
    ThreadIndex alone = noThread;
    Time aloneTime = 0;
    /// From when it first did to when it last did; it may have slept between.
    Span aloneSpan;
    /// All free cores while one thread works, and one for each finisher while several do; and for how long.
    double coreTime = 0;
    Time lateTime = 0;
    double aloneCoreTime = 0;
    /// The same while threads await their turn.
    double turnCoreTime = 0;
    /// Free cores during moments in which nothing runs, short enough to be one thread handing over to another.
    double handoverCoreTime = 0;
    /// The threads that have stopped working, and those of them that had a share of the work.
    int dropouts = 0;
    int finishers = 0;
    /// A thread was woken by another, rather than by a timer or a device.
    bool isWaitedFor = false;
    /// Until the end of it, `alone` has worked beside others for more than a handover's part of its time.
    bool hadCompany = false;
    /// How many awaited their turn at its end, how many of those had a core to go to, and how many then started.
    int waiters = 0;
    int room = 0;
    int released = 0;
};

/// Decides what each lull is a case of.
class LullJudge {
public:
    LullJudge(const Habits &habits, Span span);

    /// Lulls come in time order. `starters` threads start work at its end.
    void add(const Lull &lull, int starters);
    /// Time in which a thread retries a lock while another works, which needs no judging.
    void addRetrying(Span span, double coreTime) { m_retrying.add(span, coreTime); }
    /// Fills in serial, straggler and contention. Turns count only if the threads `dependOnEachOther`.
    void finish(bool dependOnEachOther, Losses &losses);

private:
    /// By thread.
    struct Ledger {
        std::vector<LoneLoss> serial;
        std::vector<LoneLoss> straggler;
    };

    void judge(const Lull &lull);
    void blameLastThread(const Lull &lull, Ledger &ledger) const;

    const Habits &m_habits;
    Span m_span;
    /// It stays open until it is clear how many threads its end released.
    Lull m_pending;
    Ledger m_ledger;
    /// Lulls that look like turns but end with all waiters released at once, as at a barrier.
    Ledger m_barriers;
    double m_barrierCoreTime = 0;
    StreakTracker m_turns;
    StreakTracker m_retrying;
    double m_turnHandovers = 0;
    double m_otherHandovers = 0;
};

} // namespace corelane
