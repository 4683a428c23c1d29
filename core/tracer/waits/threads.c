// SPDX-License-Identifier: MIT
// Stands in for the functions with which threads wait for each other.
#include "next.h"
#include "writer.h"

#include <errno.h>
#include <limits.h>

static enum WaitLogOutcome outcomeOf(int error)
{
    return error == 0 ? WaitLogDone : error == ETIMEDOUT ? WaitLogTimedOut : WaitLogFailed;
}

/// A robust mutex is taken even though its last owner died.
static bool isTaken(int error)
{
    return error == 0 || error == EOWNERDEAD;
}

static inline int tried(enum WaitLogCall call, const volatile void *lock, int error, const void *caller)
{
    if (isTaken(error))
        logAcquire(call, lock, NULL, caller);
    return error;
}

static inline int waited(struct Call wait, const volatile void *lock, int error, const void *caller)
{
    if (isTaken(error))
        logAcquire(wait.call, lock, &wait, caller);
    else
        logEnd(wait, outcomeOf(error), 0);
    return error;
}

__attribute__((no_sanitize_thread)) static uint32_t ownerOf(const pthread_mutex_t *lock)
{
    return (uint32_t) * (const volatile int *)&lock->__data.__owner;
}

// Trying first tells an acquisition that waits from one that does not.
#define LOCKING(name, parameters, arguments, call, tryName, owner)                                                     \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        if (!isLogging())                                                                                              \
            return NEXT(name) arguments;                                                                               \
        const int error = NEXT(tryName)(lock);                                                                         \
        if (isTaken(error))                                                                                            \
            return tried(call, lock, error, CALLER);                                                                   \
        const struct Call wait = logBegin(call, (uintptr_t)lock, owner, CALLER);                                       \
        return waited(wait, lock, NEXT(name) arguments, CALLER);                                                       \
    }

#define TRYING(name, parameters, call)                                                                                 \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        return tried(call, lock, NEXT(name)(lock), CALLER);                                                            \
    }

#define UNTIL const struct timespec *until
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
// clang-format off
LOCKING(pthread_mutex_lock, (pthread_mutex_t *lock), (lock), WaitLogMutex, pthread_mutex_trylock,
        ownerOf(lock))
LOCKING(pthread_mutex_timedlock, (pthread_mutex_t *lock, UNTIL), (lock, until), WaitLogMutex, pthread_mutex_trylock,
        ownerOf(lock))
LOCKING(pthread_mutex_clocklock, (pthread_mutex_t *lock, clockid_t clock, UNTIL), (lock, clock, until), WaitLogMutex,
        pthread_mutex_trylock,
        ownerOf(lock))
LOCKING(pthread_spin_lock, (pthread_spinlock_t *lock), (lock), WaitLogSpinLock, pthread_spin_trylock, 0)
LOCKING(pthread_rwlock_rdlock, (pthread_rwlock_t *lock), (lock), WaitLogReadLock, pthread_rwlock_tryrdlock, 0)
LOCKING(pthread_rwlock_timedrdlock, (pthread_rwlock_t *lock, UNTIL), (lock, until), WaitLogReadLock,
        pthread_rwlock_tryrdlock, 0)
LOCKING(pthread_rwlock_clockrdlock, (pthread_rwlock_t *lock, clockid_t clock, UNTIL), (lock, clock, until),
        WaitLogReadLock, pthread_rwlock_tryrdlock, 0)
LOCKING(pthread_rwlock_wrlock, (pthread_rwlock_t *lock), (lock), WaitLogWriteLock, pthread_rwlock_trywrlock, 0)
LOCKING(pthread_rwlock_timedwrlock, (pthread_rwlock_t *lock, UNTIL), (lock, until), WaitLogWriteLock,
        pthread_rwlock_trywrlock, 0)
LOCKING(pthread_rwlock_clockwrlock, (pthread_rwlock_t *lock, clockid_t clock, UNTIL), (lock, clock, until),
        WaitLogWriteLock, pthread_rwlock_trywrlock, 0)
TRYING(pthread_mutex_trylock, (pthread_mutex_t *lock), WaitLogMutex)
TRYING(pthread_spin_trylock, (pthread_spinlock_t *lock), WaitLogSpinLock)
TRYING(pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), WaitLogReadLock)
TRYING(pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), WaitLogWriteLock)
// clang-format on

/// glibc's lock word is 2 while a thread waits.
__attribute__((no_sanitize_thread)) static bool hasWaiters(const pthread_mutex_t *lock)
{
    return *(const volatile int *)&lock->__data.__lock == 2;
}

// A release is logged before it happens, and an acquisition after, so that logged holds never overlap.
EXPORTED int pthread_mutex_unlock(pthread_mutex_t *lock)
{
    logRelease(lock, hasWaiters(lock), CALLER);
    return NEXT(pthread_mutex_unlock)(lock);
}

EXPORTED int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    logRelease(lock, false, CALLER);
    return NEXT(pthread_spin_unlock)(lock);
}

EXPORTED int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    logRelease(lock, false, CALLER);
    return NEXT(pthread_rwlock_unlock)(lock);
}

#define AWAITING(name, parameters, arguments)                                                                          \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        logRelease(lock, hasWaiters(lock), CALLER);                                                                    \
        const struct Call wait = logBegin(WaitLogCondition, (uintptr_t)condition, 0, CALLER);                          \
        const int error = NEXT(name) arguments;                                                                        \
        logEnd(wait, outcomeOf(error), 0);                                                                             \
        if (isTaken(error) || error == ETIMEDOUT)                                                                      \
            logAcquire(WaitLogMutex, lock, &wait, CALLER);                                                             \
        return error;                                                                                                  \
    }

#define TAKING(name, parameters, arguments)                                                                            \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const struct Call wait = logBegin(WaitLogSemaphore, (uintptr_t)semaphore, 0, CALLER);                          \
        const int result = NEXT(name) arguments;                                                                       \
        logEnd(wait, outcomeOf(result == 0 ? 0 : errno), 0);                                                           \
        return result;                                                                                                 \
    }

// clang-format off
AWAITING(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *lock), (condition, lock))
AWAITING(pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *lock, UNTIL), (condition, lock, until))
AWAITING(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, UNTIL),
         (condition, lock, clock, until))
TAKING(sem_wait, (sem_t *semaphore), (semaphore))
TAKING(sem_trywait, (sem_t *semaphore), (semaphore))
TAKING(sem_timedwait, (sem_t *semaphore, UNTIL), (semaphore, until))
TAKING(sem_clockwait, (sem_t *semaphore, clockid_t clock, UNTIL), (semaphore, clock, until))
// clang-format on

EXPORTED int pthread_cond_signal(pthread_cond_t *condition)
{
    logSignal(WaitLogSignal, WaitLogCondition, (uintptr_t)condition, 1, CALLER);
    return NEXT(pthread_cond_signal)(condition);
}

EXPORTED int pthread_cond_broadcast(pthread_cond_t *condition)
{
    logSignal(WaitLogSignal, WaitLogCondition, (uintptr_t)condition, INT_MAX, CALLER);
    return NEXT(pthread_cond_broadcast)(condition);
}

EXPORTED int sem_post(sem_t *semaphore)
{
    logSignal(WaitLogSignal, WaitLogSemaphore, (uintptr_t)semaphore, 1, CALLER);
    return NEXT(sem_post)(semaphore);
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    const struct Call wait = logBegin(WaitLogBarrier, (uintptr_t)barrier, 0, CALLER);
    const int result = NEXT(pthread_barrier_wait)(barrier);
    logEnd(wait, WaitLogDone, 0);
    return result;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument)
{
    // A detached thread may already have freed the memory that holds its handle.
    int detachState = PTHREAD_CREATE_JOINABLE;
    if (attributes)
        pthread_attr_getdetachstate(attributes, &detachState);
    const int error = NEXT(pthread_create)(thread, attributes, start, argument);
    if (error == 0 && detachState == PTHREAD_CREATE_JOINABLE)
        logSignal(WaitLogCreate, WaitLogJoinThread, *thread, 0, CALLER);
    return error;
}

EXPORTED int pthread_join(pthread_t thread, void **result)
{
    const struct Call wait = logBegin(WaitLogJoinThread, thread, 0, CALLER);
    const int error = NEXT(pthread_join)(thread, result);
    logEnd(wait, outcomeOf(error), 0);
    return error;
}

EXPORTED int sched_yield(void)
{
    const struct Call wait = logBegin(WaitLogYield, 0, 0, CALLER);
    const int result = NEXT(sched_yield)();
    logEnd(wait, WaitLogDone, 0);
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
