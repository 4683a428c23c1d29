#pragma once

#include "core/analysis/findings/losses.h"

namespace corelane {

/// Sums a loss and finds its best example: the stretch in which it most exceeds `FindingThresholds::exampleCores`.
class LossTracker {
public:
    explicit LossTracker(const FindingThresholds &thresholds) : m_exampleCores(thresholds.exampleCores) {}

    /// Spans come in time order.
    void add(Span span, double coreTime);
    [[nodiscard]] const Loss &loss() const { return m_loss; }

private:
    double m_exampleCores;
    Loss m_loss;
    Span m_streak;
    double m_score = 0;
    std::optional<double> m_bestScore;
};

/// The time from one thread's start of real work to the next's. Threads only stop during it, so whoever is left
/// is what the free cores wait for.
struct Phase {
    Span span;
    /// The thread that worked alone in it, if any, for how long, and how much of that on a core.
    ThreadIndex alone = noThread;
    Time aloneTime = 0;
    Time aloneRunning = 0;
    /// From when it first did to when it last did; it may have slept between.
    Span aloneSpan;
    /// All free cores while one thread works, and one for each that has finished while several do; and for how long.
    double coreTime = 0;
    Time lateTime = 0;
    double aloneCoreTime = 0;
    /// The same while threads await their turn.
    double turnCoreTime = 0;
    /// Free cores during moments in which nothing runs, short enough to be one thread handing over to another.
    double handoverCoreTime = 0;
    /// The threads that have stopped working, and those of them that had a share of the work.
    int stopped = 0;
    int finished = 0;
    /// A thread was woken by another, rather than by a timer or a device.
    bool isWaitedFor = false;
    /// By its end, `alone` has worked beside others for long enough to be a straggler rather than serial.
    bool wasParallel = false;
    /// How many awaited their turn at its end, how many of those had a core to go to, and how many then started.
    int waiters = 0;
    int room = 0;
    int released = 0;
};

/// Decides whether each phase is a turn at a lock, the wait for a straggler, or serial work.
class PhaseClassifier {
public:
    PhaseClassifier(const ThreadRoles &roles, Span span);

    /// Phases come in time order. `started` threads start work at its end.
    void add(const Phase &phase, int started);
    /// Time in which a thread retries a lock while another works, which is always contention.
    void addRetrying(Span span, double coreTime) { m_retrying.add(span, coreTime); }
    /// Fills in serial, straggler and contention. Turns count only if the threads `dependOnEachOther`.
    void finish(bool dependOnEachOther, Losses &losses);

private:
    struct LossesByThread {
        std::vector<ThreadLoss> serial;
        std::vector<ThreadLoss> straggler;
    };

    void classify(const Phase &phase);
    void chargeLastThread(const Phase &phase, LossesByThread &losses) const;

    const ThreadRoles &m_roles;
    const FindingThresholds &m_thresholds;
    Span m_span;
    /// It stays open until it is clear how many threads its end released.
    Phase m_pending;
    LossesByThread m_loneThreads;
    /// Phases that look like turns but end with all waiters released at once, as at a barrier.
    LossesByThread m_barriers;
    double m_barrierCoreTime = 0;
    LossTracker m_turns;
    LossTracker m_retrying;
    double m_turnHandovers = 0;
    double m_otherHandovers = 0;
};

} // namespace corelane
