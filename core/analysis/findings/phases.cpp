#include "core/analysis/findings/phases.h"

namespace corelane {
namespace {

void addAll(std::vector<ThreadLoss> &sums, const std::vector<ThreadLoss> &parts)
{
    for (std::size_t thread = 0; thread < parts.size(); ++thread) {
        if (parts[thread].stretches > 0)
            sums[thread].add(parts[thread]);
    }
}

std::vector<ThreadLoss> withoutEmpty(std::vector<ThreadLoss> losses)
{
    std::erase_if(losses, [](const ThreadLoss &loss) { return loss.stretches == 0; });
    return losses;
}

} // namespace

void ThreadLoss::add(const ThreadLoss &other)
{
    thread = other.thread;
    coreTime += other.coreTime;
    time += other.time;
    running += other.running;
    stretches += other.stretches;
    if (other.exampleCoreTime > exampleCoreTime) {
        exampleCoreTime = other.exampleCoreTime;
        example = other.example;
    }
}

void LossTracker::add(Span span, double coreTime)
{
    m_loss.coreTime += coreTime;
    m_loss.time += span.length();
    m_score -= m_exampleCores * double(span.begin - m_streak.end);
    if (m_score <= 0 || !m_bestScore) {
        m_score = 0;
        m_streak.begin = span.begin;
    }
    m_streak.end = span.end;
    m_score += coreTime - m_exampleCores * double(span.length());
    if (!m_bestScore || m_score > *m_bestScore) {
        m_bestScore = m_score;
        m_loss.example = m_streak;
    }
}

PhaseClassifier::PhaseClassifier(const ThreadRoles &roles, Span span)
    : m_roles(roles), m_thresholds(roles.thresholds()), m_span(span), m_turns(m_thresholds), m_retrying(m_thresholds)
{
    for (LossesByThread *losses : {&m_loneThreads, &m_barriers}) {
        losses->serial.resize(roles.all().size());
        losses->straggler.resize(roles.all().size());
    }
}

void PhaseClassifier::add(const Phase &phase, int started)
{
    const bool isPartOfRelease = m_pending.released < m_pending.waiters
        && double(phase.span.end - m_pending.span.end) <= double(m_pending.span.length()) * m_thresholds.releaseWindow
        && phase.stopped <= 1;
    if (isPartOfRelease) {
        m_pending.released += started;
        m_pending.turnCoreTime += phase.turnCoreTime;
        m_pending.handoverCoreTime += phase.handoverCoreTime;
        return;
    }
    classify(m_pending);
    m_pending = phase;
    m_pending.released = started;
}

void PhaseClassifier::classify(const Phase &phase)
{
    const auto spanLength = double(m_span.length());
    const bool looksLikeTurn = phase.waiters > 0 && double(phase.span.length()) <= spanLength * m_thresholds.longestTurn
        && (phase.alone == noThread || m_roles[phase.alone].takesTurns)
        && phase.turnCoreTime >= phase.coreTime * m_thresholds.leastTurnLoss;
    if (!looksLikeTurn) {
        m_otherHandovers += phase.handoverCoreTime;
        if (phase.isWaitedFor || double(phase.aloneTime) >= spanLength * m_thresholds.leastSerialStretch)
            chargeLastThread(phase, m_loneThreads);
    } else if (phase.released >= 2 && phase.room - phase.released <= phase.room * m_thresholds.mostLeftWaiting) {
        m_barrierCoreTime += phase.turnCoreTime + phase.handoverCoreTime;
        chargeLastThread(phase, m_barriers);
    } else if (phase.turnCoreTime + phase.handoverCoreTime > 0) {
        m_turnHandovers += phase.handoverCoreTime;
        m_turns.add(phase.span, phase.turnCoreTime + phase.handoverCoreTime);
    }
}

void PhaseClassifier::chargeLastThread(const Phase &phase, LossesByThread &losses) const
{
    if (phase.alone == noThread || phase.aloneCoreTime <= 0)
        return;
    const bool isLate = phase.wasParallel && !m_roles[phase.alone].handsOutWork();
    const double coreTime = isLate ? phase.coreTime : phase.aloneCoreTime;
    // A straggler shows best beside the threads that it started with.
    const Span example{isLate ? phase.span.begin : phase.aloneSpan.begin, phase.aloneSpan.end};
    (isLate ? losses.straggler : losses.serial)[phase.alone].add(
        {{coreTime, isLate ? phase.lateTime : phase.aloneTime, example}, phase.alone, 1, coreTime, phase.aloneRunning});
}

void PhaseClassifier::finish(bool dependOnEachOther, Losses &losses)
{
    classify(m_pending);
    const Loss &retrying = m_retrying.loss();
    Loss turns = m_turns.loss();
    // Among many turns, a few end together by chance; and among many barriers, a few do not.
    if (m_barrierCoreTime >= (turns.coreTime + retrying.coreTime) * m_thresholds.leastBarrierLoss) {
        addAll(m_loneThreads.serial, m_barriers.serial);
        addAll(m_loneThreads.straggler, m_barriers.straggler);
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
    losses.serial = withoutEmpty(std::move(m_loneThreads.serial));
    losses.straggler = withoutEmpty(std::move(m_loneThreads.straggler));
}

} // namespace corelane
