#include "core/analysis/findings/lulls.h"

namespace corelane {
namespace {

/// A lull of at most this part of the span can be one of many turns.
constexpr Time turnsInSpan = 20;
/// A thread that works alone for this part of the span is blamed even if nobody is seen to wait for it.
constexpr Time longStretchesInSpan = 50;

void addAll(std::vector<LoneLoss> &sums, const std::vector<LoneLoss> &parts)
{
    for (std::size_t thread = 0; thread < parts.size(); ++thread) {
        if (parts[thread].stretches > 0)
            sums[thread].add(parts[thread]);
    }
}

std::vector<LoneLoss> withoutBlameless(std::vector<LoneLoss> losses)
{
    std::erase_if(losses, [](const LoneLoss &loss) { return loss.stretches == 0; });
    return losses;
}

} // namespace

void LoneLoss::add(const LoneLoss &other)
{
    thread = other.thread;
    coreTime += other.coreTime;
    time += other.time;
    stretches += other.stretches;
    if (other.exampleCoreTime > exampleCoreTime) {
        exampleCoreTime = other.exampleCoreTime;
        example = other.example;
    }
}

void StreakTracker::add(Span span, double coreTime)
{
    constexpr double threshold = 0.5;
    m_loss.coreTime += coreTime;
    m_loss.time += span.length();
    m_score -= threshold * double(span.begin - m_streak.end);
    if (m_score <= 0 || !m_bestScore) {
        m_score = 0;
        m_streak.begin = span.begin;
    }
    m_streak.end = span.end;
    m_score += coreTime - threshold * double(span.length());
    if (!m_bestScore || m_score > *m_bestScore) {
        m_bestScore = m_score;
        m_loss.example = m_streak;
    }
}

LullJudge::LullJudge(const Habits &habits, Span span) : m_habits(habits), m_span(span)
{
    for (Ledger *ledger : {&m_ledger, &m_barriers}) {
        ledger->serial.resize(habits.all().size());
        ledger->straggler.resize(habits.all().size());
    }
}

void LullJudge::add(const Lull &lull, int starters)
{
    const bool isPartOfRelease = m_pending.released < m_pending.waiters
        && lull.span.end - m_pending.span.end <= m_pending.span.length() / 4 && lull.dropouts <= 1;
    if (isPartOfRelease) {
        m_pending.released += starters;
        m_pending.turnCoreTime += lull.turnCoreTime;
        m_pending.handoverCoreTime += lull.handoverCoreTime;
        return;
    }
    judge(m_pending);
    m_pending = lull;
    m_pending.released = starters;
}

void LullJudge::judge(const Lull &lull)
{
    const bool looksLikeTurn = lull.waiters > 0 && lull.span.length() <= m_span.length() / turnsInSpan
        && (lull.alone == noThread || m_habits[lull.alone].takesTurns) && lull.turnCoreTime >= lull.coreTime / 2;
    if (!looksLikeTurn) {
        m_otherHandovers += lull.handoverCoreTime;
        if (lull.isWaitedFor || lull.aloneTime >= m_span.length() / longStretchesInSpan)
            blameLastThread(lull, m_ledger);
    } else if (lull.released >= 2 && 4 * lull.released >= 3 * lull.room) {
        m_barrierCoreTime += lull.turnCoreTime + lull.handoverCoreTime;
        blameLastThread(lull, m_barriers);
    } else if (lull.turnCoreTime + lull.handoverCoreTime > 0) {
        m_turnHandovers += lull.handoverCoreTime;
        m_turns.add(lull.span, lull.turnCoreTime + lull.handoverCoreTime);
    }
}

void LullJudge::blameLastThread(const Lull &lull, Ledger &ledger) const
{
    if (lull.alone == noThread || lull.aloneCoreTime <= 0)
        return;
    const bool isLate = lull.hadCompany && !m_habits[lull.alone].isCoordinator;
    const double coreTime = isLate ? lull.coreTime : lull.aloneCoreTime;
    // A straggler shows best beside the threads that it started with.
    const Span example{isLate ? lull.span.begin : lull.aloneSpan.begin, lull.aloneSpan.end};
    (isLate ? ledger.straggler : ledger.serial)[lull.alone].add(
        {{coreTime, isLate ? lull.lateTime : lull.aloneTime, example}, lull.alone, 1, coreTime});
}

void LullJudge::finish(bool dependOnEachOther, Losses &losses)
{
    judge(m_pending);
    const Loss &retrying = m_retrying.loss();
    Loss turns = m_turns.loss();
    // Among many turns, a few end together by chance; and among many barriers, a few do not.
    if (m_barrierCoreTime >= (turns.coreTime + retrying.coreTime) / 2) {
        addAll(m_ledger.serial, m_barriers.serial);
        addAll(m_ledger.straggler, m_barriers.straggler);
    } else {
        turns.coreTime += m_barrierCoreTime;
    }
    losses.sleeping.coreTime += m_otherHandovers;
    if (!dependOnEachOther) {
        losses.sleeping.coreTime += m_turnHandovers;
        turns = {};
    }
    losses.contention = turns;
    losses.contention.merge(retrying);
    losses.serial = withoutBlameless(std::move(m_ledger.serial));
    losses.straggler = withoutBlameless(std::move(m_ledger.straggler));
}

} // namespace corelane
