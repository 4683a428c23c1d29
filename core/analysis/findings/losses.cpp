#include "core/analysis/findings/losses.h"

#include "core/analysis/findings/blocksplit.h"
#include "core/analysis/findings/census.h"
#include "core/analysis/findings/lulls.h"

namespace corelane {
namespace {

/// Without wake-ups, threads that sleep on timers look like threads that take turns. But those are now and then all
/// asleep at once, as often as chance has it, whereas somebody always holds a contended lock.
class ChanceTest {
public:
    void elapse(Time length, bool anyAwaitsTurn, bool anyAwake)
    {
        if (anyAwaitsTurn)
            m_observed += length;
        if (anyAwaitsTurn && !anyAwake) {
            m_asleepFor += length;
            return;
        }
        m_allAsleep += m_asleepFor > handoverTime ? m_asleepFor : 0;
        m_asleepFor = 0;
    }

    [[nodiscard]] bool rulesOutChance(const Habits &habits) const
    {
        double expected = 1;
        for (const Habit &habit : habits.all()) {
            if (habit.takesTurns && habit.briefWaiting > 0)
                expected *= double(habit.briefWaiting) / double(habit.briefWaiting + habit.running);
        }
        return double(m_allAsleep) <= expected / 2 * double(m_observed);
    }

private:
    Time m_observed = 0;
    Time m_allAsleep = 0;
    Time m_asleepFor = 0;
};

class LossFinder {
public:
    LossFinder(const Query &query, const Habits &habits)
        : m_schedule(*query.schedule), m_habits(habits), m_threads(m_schedule.threads.size()),
          m_lull{.span = {query.span().begin, query.span().begin}}, m_judge(habits, query.span()),
          m_sleepingIn(m_schedule)
    {
    }

    void change(ThreadIndex thread, std::size_t index)
    {
        const std::vector<StateChange> &changes = m_schedule.threads[thread];
        const StateChange &change = changes[index];
        Tracked &tracked = m_threads[thread];
        m_sleepingIn.change(thread, change);
        const bool isArriving = change.state == ThreadState::Runnable && change.woken && index + 1 < changes.size()
            && changes[index + 1].time - change.time <= handoverTime;
        m_arriving += int(isArriving) - int(std::exchange(tracked.isArriving, isArriving));
        const bool isInVain = !isArriving && m_habits.queuesInVain(thread, index);
        m_queuedInVain += int(isInVain) - int(std::exchange(tracked.isInVain, isInVain));
        if (!wantsToRun(change.state)) {
            setRole(thread, isBlocked(change.state) ? m_habits.roleOfBlock(thread, index) : Role::None);
        } else if (tracked.role != Role::Working && tracked.role != Role::Passing) {
            // The wake-up itself may have had no length.
            while (index > 0 && changes[index - 1].time == change.time && wantsToRun(changes[index - 1].state))
                --index;
            m_lull.isWaitedFor = m_lull.isWaitedFor || m_habits.isWokenByPeer(thread, index);
            setRole(thread, m_habits.roleOfBurst(thread, index));
        }
    }

    void elapse(Span span, const Census &census)
    {
        // A thread that goes on alone after a sleep continues its stretch.
        const bool resumes = m_isQuiet && count(Role::Working) == 1 && m_workerBits == m_lull.alone;
        if (m_starters > 0 && !resumes)
            endLull();
        m_lull.dropouts += m_dropouts;
        // One that leaves as the others start has only handed out the work.
        m_lull.finishers += m_lull.span.length() > handoverTime ? m_finishers : 0;
        m_starters = m_dropouts = m_finishers = 0;
        m_lull.span.end = span.end;
        m_isQuiet = count(Role::Working) == 0;

        const auto length = double(span.length());
        const int queued = census.runnable() - m_arriving;
        const int free = census.freeCores();
        m_losses.wish += length * (census.running() + census.runnable());
        if (free == 0 && queued > 0 && census.waitingCores() + census.unknownCores() == 0)
            m_queueing.add(span, length * queued);
        // A free core would not help a thread that is about to wait for its turn.
        const int wanted = std::min(free, queued);
        const int usable = std::min(free, queued - m_queuedInVain);
        if (usable > 0)
            m_imbalance.add(span, length * usable);
        if (wanted > usable)
            m_inVain.add(span, length * (wanted - usable));
        // A thread that was lost sight of may be on any core that seems free.
        const int unseen = m_schedule.gapsAreIdle ? 0 : census.unknownThreads();
        const int lost = std::max(free - queued - unseen, 0);

        m_chance.elapse(span.length(), count(Role::AwaitingTurn) > 0 && count(Role::Retrying) == 0, m_awakeTakers > 0);
        if (census.running() + census.runnable() + unseen == 0 && census.blocked() > 0) {
            m_sleep = {
                m_sleep.coreTime + length * lost, m_sleep.time + span.length(), {span.begin - m_sleep.time, span.end}};
            m_sleepingIn.addToEach(length / census.blocked());
        } else {
            endSleep();
            explainWhileWorking(span, lost);
        }
        if (!m_isQuiet) {
            m_lull.waiters = count(Role::AwaitingTurn) + count(Role::Retrying);
            m_lull.room = std::min(m_lull.waiters, lost + 1);
        }
    }

    Losses finish()
    {
        endLull();
        for (ThreadIndex thread = 0; thread < m_threads.size(); ++thread)
            setRole(thread, Role::None);
        m_judge.finish(m_schedule.recordsWakes || m_chance.rulesOutChance(m_habits), m_losses);
        m_losses.contention.merge(m_inVain.loss());
        excuseStarved(m_losses.serial);
        excuseStarved(m_losses.straggler);
        m_losses.imbalance = m_imbalance.loss();
        m_losses.queueing = m_queueing.loss();
        m_losses.sleepingIn = m_sleepingIn.parts();
        return std::move(m_losses);
    }

private:
    struct Tracked {
        /// Its time working beside others; while it works, less `m_companyClock`.
        Time company = 0;
        Time alone = 0;
        /// Its time retrying while others run; while it retries, less `m_retryClock`.
        Time starved = 0;
        Role role = Role::None;
        /// Woken, and only on its way to a core.
        bool isArriving = false;
        bool isInVain = false;
    };

    [[nodiscard]] int count(Role role) const { return m_roles[std::size_t(role)]; }

    void setRole(ThreadIndex thread, Role role)
    {
        Tracked &tracked = m_threads[thread];
        const Role before = std::exchange(tracked.role, role);
        --m_roles[std::size_t(before)];
        ++m_roles[std::size_t(role)];
        tracked.starved += m_retryClock * (int(before == Role::Retrying) - int(role == Role::Retrying));
        const auto isAwake = [](Role any) { return int(any == Role::Working || any == Role::Passing); };
        m_awakeTakers += m_habits[thread].takesTurns ? isAwake(role) - isAwake(before) : 0;
        if ((role == Role::Working) == (before == Role::Working))
            return;
        m_workerBits ^= thread;
        ++(role == Role::Working ? m_starters : m_dropouts);
        m_finishers += int(role != Role::Working && !m_habits[thread].isCoordinator);
        tracked.company += role == Role::Working ? -m_companyClock : m_companyClock;
    }

    /// With one thread working all free cores are lost; with several, one for each thread that could join them.
    void explainWhileWorking(Span span, int lost)
    {
        const int working = count(Role::Working);
        const int waiters = count(Role::AwaitingTurn) + count(Role::Retrying);
        const auto lossFor = [&](int threads) {
            return double(span.length()) * (working > 1 ? std::min(lost, threads) : lost);
        };
        m_companyClock += working > 1 ? span.length() : 0;
        if (count(Role::Retrying) > 0) {
            m_retryClock += span.length();
            m_judge.addRetrying(span, lossFor(waiters));
            return;
        }
        m_lull.turnCoreTime += waiters > 0 ? lossFor(waiters) : 0;
        if (working == 1 || (working > 1 && m_lull.finishers > 0)) {
            m_lull.coreTime += lossFor(m_lull.finishers);
            m_lull.lateTime += span.length();
        }
        if (working != 1)
            return;
        Tracked &tracked = m_threads[m_workerBits];
        tracked.alone += span.length();
        m_lull.alone = m_workerBits;
        m_lull.aloneSpan = {m_lull.aloneTime == 0 ? span.begin : m_lull.aloneSpan.begin, span.end};
        m_lull.aloneTime += span.length();
        m_lull.aloneCoreTime += lossFor(0);
        m_lull.hadCompany = tracked.company + m_companyClock > tracked.alone / 33;
    }

    /// A thread that kept losing a lock is left with work to do alone afterwards. That is the lock's doing.
    void excuseStarved(std::vector<LoneLoss> &losses)
    {
        for (LoneLoss &loss : losses) {
            Time &starved = m_threads[loss.thread].starved;
            const Time excused = std::min(starved, loss.time);
            const double coreTime = loss.coreTime * double(excused) / double(loss.time);
            m_losses.contention.coreTime += coreTime;
            loss.coreTime -= coreTime;
            loss.time -= excused;
            starved -= excused;
        }
        std::erase_if(losses, [](const LoneLoss &loss) { return loss.time == 0; });
    }

    void endSleep()
    {
        if (m_sleep.time == 0)
            return;
        Loss &sleeping = m_losses.sleeping;
        (m_sleep.time > handoverTime ? sleeping.coreTime : m_lull.handoverCoreTime) += m_sleep.coreTime;
        sleeping.time += m_sleep.time;
        if (m_sleep.time > sleeping.example.length())
            sleeping.example = m_sleep.example;
        m_sleep = {};
    }

    void endLull()
    {
        endSleep();
        m_judge.add(m_lull, m_starters);
        m_lull = {.span = {m_lull.span.end, m_lull.span.end}};
    }

    const Schedule &m_schedule;
    const Habits &m_habits;
    std::vector<Tracked> m_threads;
    std::array<int, std::size_t(Role::Retrying) + 1> m_roles{};
    /// The exclusive or of the working threads: that thread, if there is one.
    ThreadIndex m_workerBits = 0;
    int m_arriving = 0;
    int m_queuedInVain = 0;
    int m_awakeTakers = 0;
    /// How many have started and stopped working at the present instant.
    int m_starters = 0;
    int m_dropouts = 0;
    int m_finishers = 0;
    /// Nobody was working until the present instant.
    bool m_isQuiet = true;
    /// It runs while several threads work.
    Time m_companyClock = 0;
    Time m_retryClock = 0;
    Lull m_lull;
    LullJudge m_judge;
    /// The stretch up to now in which nothing has run.
    Loss m_sleep;
    BlockSplit m_sleepingIn;
    StreakTracker m_imbalance;
    StreakTracker m_inVain;
    StreakTracker m_queueing;
    ChanceTest m_chance;
    Losses m_losses;
};

} // namespace

Losses lossesOf(const Query &query, const Habits &habits, const Job &job)
{
    LossFinder finder(query, habits);
    Census::sweep(query, job, finder);
    return finder.finish();
}

} // namespace corelane
