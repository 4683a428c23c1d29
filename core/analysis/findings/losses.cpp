#include "core/analysis/findings/losses.h"

#include "core/analysis/findings/phases.h"
#include "core/analysis/schedule/blockedtime.h"
#include "core/analysis/schedule/statesweep.h"

namespace corelane {
namespace {

/// Without wake-ups, threads that sleep on timers look like threads that take turns. But those are now and then all
/// asleep at once, as often as chance has it, whereas somebody always holds a contended lock.
class SleepOverlapTest {
public:
    explicit SleepOverlapTest(const ThreadRoles &roles) : m_roles(roles) {}

    void elapse(Time length, bool anyAwaitsTurn, bool anyAwake)
    {
        if (anyAwaitsTurn)
            m_observed += length;
        if (anyAwaitsTurn && !anyAwake) {
            m_asleepFor += length;
            return;
        }
        m_allAsleep += double(m_asleepFor) > m_roles.thresholds().wakeLatency ? m_asleepFor : 0;
        m_asleepFor = 0;
    }

    [[nodiscard]] bool rulesOutChance() const
    {
        double expected = 1;
        for (const ThreadStats &stats : m_roles.all()) {
            if (stats.takesTurns && stats.briefWaiting > 0)
                expected *= double(stats.briefWaiting) / double(stats.briefWaiting + stats.running);
        }
        return double(m_allAsleep) <= expected * m_roles.thresholds().mostSleepOverlap * double(m_observed);
    }

private:
    const ThreadRoles &m_roles;
    Time m_observed = 0;
    Time m_allAsleep = 0;
    Time m_asleepFor = 0;
};

/// Observes a sweep of the thread states, and gives each free core at each instant to at most one cause.
class LossFinder {
public:
    LossFinder(const Query &query, const ThreadRoles &roles, std::span<const Span> explained)
        : m_schedule(*query.schedule), m_roles(roles), m_explained(explained),
          m_wakeLatency(Time(roles.thresholds().wakeLatency)), m_threads(m_schedule.threads.size()),
          m_phase{.span = {query.span().begin, query.span().begin}}, m_classifier(roles, query.span()),
          m_sleepingIn(m_schedule), m_imbalance(roles.thresholds()), m_lockQueueing(roles.thresholds()),
          m_queueing(roles.thresholds()), m_sleepOverlap(roles)
    {
    }

    void change(ThreadIndex thread, std::size_t index)
    {
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        const StateChange &change = changes[index];
        Tracked &tracked = m_threads[thread];
        m_sleepingIn.change(thread, change);
        tracked.isRunning = change.state == ThreadState::Running;
        if (change.state == ThreadState::Absent)
            noteExit(thread, change.time);
        const bool isArriving = change.state == ThreadState::Runnable && change.woken && index + 1 < changes.size()
            && changes[index + 1].time - change.time <= m_wakeLatency;
        m_arriving += int(isArriving) - int(std::exchange(tracked.isArriving, isArriving));
        const bool isQueuedForLock = !isArriving && m_roles.queuesForLock(thread, index);
        m_queuedForLock += int(isQueuedForLock) - int(std::exchange(tracked.isQueuedForLock, isQueuedForLock));
        if (!wantsToRun(change.state)) {
            setRole(thread, isBlocked(change.state) ? m_roles.roleOfBlock(thread, index) : Role::None);
        } else if (tracked.role != Role::Working && tracked.role != Role::BrieflyAwake) {
            // The wake-up itself may have had no length.
            while (index > 0 && changes[index - 1].time == change.time && wantsToRun(changes[index - 1].state))
                --index;
            m_phase.isWaitedFor = m_phase.isWaitedFor || m_roles.isWokenByPeer(thread, index);
            setRole(thread, m_roles.roleOfBurst(thread, index));
        }
    }

    void elapse(Span span, const StateCounts &counts)
    {
        // A thread that goes on alone after a sleep continues its stretch.
        const bool resumes = m_noneWorking && count(Role::Working) == 1 && m_workingXor == m_phase.alone;
        if (m_started > 0 && !resumes)
            endPhase();
        m_phase.stopped += m_stopped;
        // One that leaves as the others start has only handed out the work.
        m_phase.finished += m_phase.span.length() > m_wakeLatency ? m_finished : 0;
        m_started = m_stopped = m_finished = 0;
        m_phase.span.end = span.end;
        m_noneWorking = count(Role::Working) == 0;

        // Any thread may be running on a core that is unknown, and a child that has exited still runs in the kernel.
        const bool isAnyAwake = counts.running() + counts.runnable() > 0;
        if (counts.unknownCores() > 0 || (!isAnyAwake && span.begin < m_exitsEnd)) {
            endSleep();
            return;
        }
        const auto length = double(span.length());
        const int queued = counts.runnable() - m_arriving;
        const int free = counts.freeCores();
        m_losses.demand += length * (counts.running() + counts.runnable());
        if (free == 0 && queued > 0 && counts.waitingCores() == 0)
            m_queueing.add(span, length * queued);
        // A free core would not help a thread that is about to wait for its turn.
        const int wanted = std::min(free, queued);
        const int usable = std::min(free, queued - m_queuedForLock);
        if (usable > 0)
            m_imbalance.add(span, length * usable);
        if (wanted > usable)
            m_lockQueueing.add(span, length * (wanted - usable));
        // A thread that was lost sight of may be on any core that seems free.
        const int unseen = m_schedule.gapsAreIdle ? 0 : counts.unknownThreads();
        const int lost = isExplained(span.begin + span.length() / 2) ? 0 : std::max(free - queued - unseen, 0);

        m_sleepOverlap.elapse(span.length(), count(Role::AwaitingTurn) > 0 && count(Role::Retrying) == 0,
                              m_awakeTakers > 0);
        if (!isAnyAwake && unseen == 0 && counts.blocked() > 0) {
            m_sleep = {
                m_sleep.coreTime + length * lost, m_sleep.time + span.length(), {span.begin - m_sleep.time, span.end}};
            m_sleepingIn.addToEach(length / counts.blocked());
        } else {
            endSleep();
            explainWhileWorking(span, lost);
        }
        if (!m_noneWorking) {
            m_phase.waiters = count(Role::AwaitingTurn) + count(Role::Retrying);
            m_phase.room = std::min(m_phase.waiters, lost + 1);
        }
    }

    Losses finish()
    {
        endPhase();
        for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread)
            setRole(thread, Role::None);
        m_classifier.finish(m_schedule.recordsWakes || m_sleepOverlap.rulesOutChance(), m_losses);
        m_losses.contention.merge(m_lockQueueing.loss());
        moveToContention(m_losses.serial);
        moveToContention(m_losses.straggler);
        m_losses.imbalance = m_imbalance.loss();
        m_losses.queueing = m_queueing.loss();
        m_losses.sleepingIn = m_sleepingIn.parts();
        return std::move(m_losses);
    }

private:
    struct Tracked {
        /// Its time working beside others; while it works, less `m_parallelClock`.
        Time parallel = 0;
        Time alone = 0;
        /// Its time retrying while others run; while it retries, less `m_retryClock`.
        Time starved = 0;
        Role role = Role::None;
        bool isRunning = false;
        /// Woken, and only on its way to a core.
        bool isArriving = false;
        bool isQueuedForLock = false;
    };

    [[nodiscard]] int count(Role role) const { return m_threadsInRole[std::size_t(role)]; }

    bool isExplained(Time time)
    {
        while (!m_explained.empty() && m_explained.front().end <= time)
            m_explained = m_explained.subspan(1);
        return !m_explained.empty() && m_explained.front().contains(time);
    }

    void noteExit(ThreadIndex thread, Time time)
    {
        const ThreadIndex parent = m_roles.children().parentOf(thread);
        if (parent == noThread)
            return;
        const std::size_t wait = m_schedule.stateIndexAt(parent, time);
        if (m_roles.children().exitThatEnded(parent, wait).child == thread)
            m_exitsEnd = std::max(m_exitsEnd, m_schedule.stateSpan(parent, wait).end);
    }

    void setRole(ThreadIndex thread, Role role)
    {
        Tracked &tracked = m_threads[thread];
        const Role before = std::exchange(tracked.role, role);
        --m_threadsInRole[std::size_t(before)];
        ++m_threadsInRole[std::size_t(role)];
        tracked.starved += m_retryClock * (int(before == Role::Retrying) - int(role == Role::Retrying));
        const auto isAwake = [](Role any) { return int(any == Role::Working || any == Role::BrieflyAwake); };
        m_awakeTakers += m_roles[thread].takesTurns ? isAwake(role) - isAwake(before) : 0;
        if ((role == Role::Working) == (before == Role::Working))
            return;
        m_workingXor ^= thread;
        ++(role == Role::Working ? m_started : m_stopped);
        m_finished += int(role != Role::Working && !m_roles[thread].handsOutWork());
        if (m_roles[thread].isLauncher)
            m_workingLaunchers += role == Role::Working ? 1 : -1;
        tracked.parallel += role == Role::Working ? -m_parallelClock : m_parallelClock;
    }

    /// With one thread working all free cores are lost; with several, one for each thread that could join them.
    void explainWhileWorking(Span span, int lost)
    {
        const int working = count(Role::Working);
        const int waiters = count(Role::AwaitingTurn) + count(Role::Retrying);
        const auto lossFor = [&](int threads) {
            return double(span.length()) * (working > 1 ? std::min(lost, threads) : lost);
        };
        m_parallelClock += working - m_workingLaunchers > 1 ? span.length() : 0;
        if (count(Role::Retrying) > 0) {
            m_retryClock += span.length();
            m_classifier.addRetrying(span, lossFor(waiters));
            return;
        }
        m_phase.turnCoreTime += waiters > 0 ? lossFor(waiters) : 0;
        if (working == 1 || (working > 1 && m_phase.finished > 0)) {
            m_phase.coreTime += lossFor(m_phase.finished);
            m_phase.lateTime += span.length();
        }
        if (working != 1)
            return;
        Tracked &tracked = m_threads[m_workingXor];
        tracked.alone += span.length();
        m_phase.alone = m_workingXor;
        m_phase.aloneSpan = {m_phase.aloneTime == 0 ? span.begin : m_phase.aloneSpan.begin, span.end};
        m_phase.aloneTime += span.length();
        m_phase.aloneRunning += tracked.isRunning ? span.length() : 0;
        m_phase.aloneCoreTime += lossFor(0);
        m_phase.wasParallel =
            double(tracked.parallel + m_parallelClock) > double(tracked.alone) * m_roles.thresholds().leastParallelWork;
    }

    /// A thread that kept losing a lock is left with work to do alone afterwards. That is the lock's doing.
    void moveToContention(std::vector<ThreadLoss> &losses)
    {
        for (ThreadLoss &loss : losses) {
            Time &starved = m_threads[loss.thread].starved;
            const Time excused = std::min(starved, loss.time);
            const double coreTime = loss.coreTime * double(excused) / double(loss.time);
            m_losses.contention.coreTime += coreTime;
            loss.coreTime -= coreTime;
            loss.running = std::min(loss.running, loss.time - excused);
            loss.time -= excused;
            starved -= excused;
        }
        std::erase_if(losses, [](const ThreadLoss &loss) { return loss.time == 0; });
    }

    void endSleep()
    {
        if (m_sleep.time == 0)
            return;
        Loss &sleeping = m_losses.sleeping;
        (m_sleep.time > m_wakeLatency ? sleeping.coreTime : m_phase.handoverCoreTime) += m_sleep.coreTime;
        sleeping.time += m_sleep.time;
        if (m_sleep.time > sleeping.example.length())
            sleeping.example = m_sleep.example;
        m_sleep = {};
    }

    void endPhase()
    {
        endSleep();
        m_classifier.add(m_phase, m_started);
        m_phase = {.span = {m_phase.span.end, m_phase.span.end}};
    }

    const Schedule &m_schedule;
    const ThreadRoles &m_roles;
    /// Those that have not ended yet.
    std::span<const Span> m_explained;
    Time m_wakeLatency;
    std::vector<Tracked> m_threads;
    std::array<int, std::size_t(Role::Retrying) + 1> m_threadsInRole{};
    /// The exclusive or of the working threads: that thread, if there is one.
    ThreadIndex m_workingXor = 0;
    int m_arriving = 0;
    int m_queuedForLock = 0;
    int m_awakeTakers = 0;
    int m_workingLaunchers = 0;
    /// When the last parent wakes whose child has exited by now.
    Time m_exitsEnd = INT64_MIN;
    /// How many have started and stopped working at the present instant.
    int m_started = 0;
    int m_stopped = 0;
    int m_finished = 0;
    /// Nobody was working until the present instant.
    bool m_noneWorking = true;
    /// Stopwatches that run while several threads work, and while one retries a lock. With them a thread's share of
    /// either costs one sum when its role changes.
    Time m_parallelClock = 0;
    Time m_retryClock = 0;
    Phase m_phase;
    PhaseClassifier m_classifier;
    /// The stretch up to now in which nothing has run.
    Loss m_sleep;
    BlockedTimeByCause m_sleepingIn;
    LossTracker m_imbalance;
    LossTracker m_lockQueueing;
    LossTracker m_queueing;
    SleepOverlapTest m_sleepOverlap;
    Losses m_losses;
};

} // namespace

Losses lossesOf(const Query &query, const ThreadRoles &roles, std::span<const Span> explained, const Job &job)
{
    LossFinder finder(query, roles, explained);
    StateCounts::sweep(query, job, finder);
    return finder.finish();
}

} // namespace corelane
