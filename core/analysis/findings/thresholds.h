#pragma once

namespace corelane {

/// Every number by which findings tell one cause from another. None is delicate: a test halves and doubles each, and
/// still finds every planted cause. Times are nanoseconds, or as many steps.
struct FindingThresholds {
    /// A cause that loses less than this part of cores x span is left out.
    double leastShare = 0.05;
    /// How long a woken thread takes to reach a free core. A gap this short is no sleep, and such a wait no imbalance.
    double wakeLatency = 100'000;

    // Which threads take turns.

    /// A wait of at most this part of the span is brief.
    double longestBriefWait = 0.2;
    /// A thread takes turns if other threads end at least this many brief waits of it,
    double fewestBriefWaits = 5;
    /// if those waits add up to this part of its running time,
    double leastWaitingShare = 0.05;
    /// and if it runs this part as long as the busiest such thread.
    double leastTurnTakerWork = 0.1;
    /// A worker runs at least this part as long as the busiest thread.
    double leastWorkerWork = 0.25;
    /// Without wake-ups: threads at a lock are all asleep at most this part as often as independent sleepers would be.
    double mostSleepOverlap = 0.5;

    // Which runs are too short to be work.

    /// A run of at most this part of the wait before it.
    double negligibleRun = 0.02;
    /// A retry of a lock: a run of at most this time, and of at most this part of the wait before it.
    double longestRetryRun = 30'000;
    double longestRetryShare = 0.2;
    /// With longer waits between them, such runs are the polling of an idle pool.
    double longestRetryWait = 5'000'000;
    /// A run of at most this part of the thread's usual work between two waits has only found the lock taken.
    double longestFailedAttempt = 0.2;
    /// A thread that runs at most this long for each process that it starts only hands out work, as a shell does.
    double longestLaunch = 5'000'000;

    // What a phase is a case of.

    /// One turn at a lock lasts at most this part of the span,
    double longestTurn = 0.05;
    /// and at least this part of its loss falls while threads await their turn.
    double leastTurnLoss = 0.5;
    /// Threads that start within this part of a phase's length after its end were released by that end.
    double releaseWindow = 0.25;
    /// A barrier leaves at most this part of the threads waiting that had a core to go to.
    double mostLeftWaiting = 0.25;
    /// Apparent barriers are real if they lose this part as much as the turns do. Else turns ended together by chance.
    double leastBarrierLoss = 0.5;
    /// A thread that works alone for this part of the span is the cause, even if nobody is seen to wait for it.
    double leastSerialStretch = 0.02;
    /// A straggler has worked beside others for more than this part of its time alone. Else it is serial.
    double leastParallelWork = 0.015;

    // What logged waits are a case of.

    /// A thread is a stage if it waits for other threads at least this often,
    double fewestHandovers = 8;
    /// and they wait in the same place for at most this part of the time that it does.
    double mostMutualWaiting = 0.1;
    /// A stage sets the pace for at least this part of the span,
    double leastStageTime = 0.3;
    /// and other threads, in other functions, for at most this part of that time.
    double mostPaceOfOthers = 0.35;
    /// It waits for the others for at most this part of that time. Else it is the serial step between their tasks.
    double mostWaitingOfStage = 0.3;
    /// A cycle of waits is a deadlock once it has lasted this long.
    double shortestDeadlock = 20'000'000;
    /// Threads were displaced if other programs account for this part of their time runnable.
    double leastDisplacement = 0.4;

    // How a finding is worded.

    /// It names a function that has this part of the samples.
    double leastDominance = 0.3;
    /// It names one thread if all others have at most this part of the loss.
    double mostLossOfOthers = 0.2;
    /// Its example is the stretch in which the loss most exceeds this many cores.
    double exampleCores = 0.5;
};

} // namespace corelane
