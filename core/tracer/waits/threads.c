// SPDX-License-Identifier: MIT
// Stands in for semaphores, barriers, joins and yields.
#include "next.h"
#include "objects.h"
#include "writer.h"

/// glibc keeps the flag for other processes in the third word of a semaphore, and in the fourth of a barrier.
static inline uint64_t keyOfWords(const void *object, int flag)
{
    return keyAt(object, peek((const int *)object + flag) != 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own.
#define TAKING(name, parameters, arguments)                                                                            \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const struct Call wait = logBegin(WaitLogSemaphore, keyOfWords(semaphore, 2), 0, CALLER);                      \
        const int result = NEXT(name) arguments;                                                                       \
        logEnd(wait, outcomeOf(result == 0 ? 0 : errno), 0);                                                           \
        return result;                                                                                                 \
    }

/// 0 if the thread has ended. The kernel makes the number of a thread's clock from its tid.
static uint32_t tidOf(pthread_t thread)
{
    clockid_t clock = 0;
    return thread != 0 && isLogging() && pthread_getcpuclockid(thread, &clock) == 0 ? (uint32_t) ~(clock >> 3) : 0;
}

#define JOINING(name, parameters, arguments)                                                                           \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const struct Call wait = logBegin(WaitLogJoinThread, tidOf(thread), 0, CALLER);                                \
        const int error = NEXT(name) arguments;                                                                        \
        logEnd(wait, outcomeOf(error), 0);                                                                             \
        return error;                                                                                                  \
    }

#define UNTIL const struct timespec *until
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
// clang-format off
TAKING(sem_wait, (sem_t *semaphore), (semaphore))
TAKING(sem_trywait, (sem_t *semaphore), (semaphore))
TAKING(sem_timedwait, (sem_t *semaphore, UNTIL), (semaphore, until))
TAKING(sem_clockwait, (sem_t *semaphore, clockid_t clock, UNTIL), (semaphore, clock, until))
JOINING(pthread_join, (pthread_t thread, void **result), (thread, result))
JOINING(pthread_timedjoin_np, (pthread_t thread, void **result, UNTIL), (thread, result, until))
JOINING(thrd_join, (thrd_t thread, int *result), (thread, result))
// clang-format on

EXPORTED int sem_post(sem_t *semaphore)
{
    logSignal(WaitLogSemaphore, keyOfWords(semaphore, 2), 1, CALLER);
    return NEXT(sem_post)(semaphore);
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    const struct Call wait = logBegin(WaitLogBarrier, keyOfWords(barrier, 3), 0, CALLER);
    const int result = NEXT(pthread_barrier_wait)(barrier);
    logEnd(wait, WaitLogDone, 0);
    return result;
}

EXPORTED int sched_yield(void)
{
    const struct Call wait = logBegin(WaitLogYield, 0, 0, CALLER);
    const int result = NEXT(sched_yield)();
    logEnd(wait, WaitLogDone, 0);
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-macro-parentheses)
