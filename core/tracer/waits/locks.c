// SPDX-License-Identifier: MIT
// Stands in for the functions of locks and conditions. A release is logged before it happens, and an acquisition
// after, so that logged holds never overlap.
#include "next.h"
#include "objects.h"
#include "writer.h"

#include <limits.h>

/// Only ThreadSanitizer's runtime defines it.
extern void __tsan_init(void) __attribute__((weak)); // NOLINT(readability-identifier-naming)

/// What there is to know of a lock before it is taken.
struct Lock {
    uint64_t key;
    enum WaitLogCall call;
    /// Trying first tells an acquisition that waits from one that does not. But it would hide the order of locks from
    /// ThreadSanitizer, and can leave a robust mutex stuck.
    bool mayBeTried;
    /// Only of a mutex.
    const pthread_mutex_t *mutex;
};

static inline struct Lock asMutex(const void *lock)
{
    const pthread_mutex_t *mutex = lock;
    return (struct Lock){keyOfMutex(mutex), WaitLogMutex,
                         !__tsan_init && (peek(&mutex->__data.__kind) & RobustMutex) == 0, mutex};
}

static inline struct Lock asSpinLock(const pthread_spinlock_t *lock)
{
    return (struct Lock){keyOfSpinLock(lock), WaitLogSpinLock, !__tsan_init, NULL};
}

static inline struct Lock asReadLock(const pthread_rwlock_t *lock)
{
    return (struct Lock){keyOfRwLock(lock), WaitLogReadLock, !__tsan_init, NULL};
}

static inline struct Lock asWriteLock(const pthread_rwlock_t *lock)
{
    return (struct Lock){keyOfRwLock(lock), WaitLogWriteLock, !__tsan_init, NULL};
}

/// A robust mutex is taken even though its last owner died.
static bool isTaken(int error)
{
    return error == 0 || error == EOWNERDEAD;
}

/// With any other limit the call fails even on a free lock, which trying first would hide.
static bool isTimeOn(clockid_t clock, const struct timespec *until)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && until && until->tv_nsec >= 0
        && until->tv_nsec < 1000000000;
}

static inline int tried(struct Lock lock, int error, const void *caller)
{
    if (isTaken(error))
        logAcquire(lock.call, lock.key, NULL, caller);
    return error;
}

static inline int waited(struct Call wait, uint64_t key, int error, const void *caller)
{
    if (isTaken(error))
        logAcquire(wait.call, key, &wait, caller);
    else
        logEnd(wait, outcomeOf(error), 0);
    return error;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own.
#define LOCKING(name, parameters, arguments, as, tryName, isValid)                                                     \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        if (!isLogging() || !(isValid))                                                                                \
            return NEXT(name) arguments;                                                                               \
        const struct Lock known = as(lock);                                                                            \
        if (known.mayBeTried && NEXT(tryName)(lock) == 0)                                                              \
            return tried(known, 0, CALLER);                                                                            \
        if (!known.mayBeTried && known.mutex && peek(&known.mutex->__data.__lock) == 0)                                \
            return tried(known, NEXT(name) arguments, CALLER);                                                         \
        const uint32_t owner = known.mutex ? (uint32_t)peek(&known.mutex->__data.__owner) : 0;                         \
        const struct Call wait = logBegin(known.call, known.key, owner, CALLER);                                       \
        return waited(wait, known.key, NEXT(name) arguments, CALLER);                                                  \
    }

#define TRYING(name, parameters, as)                                                                                   \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const struct Lock known = as(lock);                                                                            \
        const int error = NEXT(name)(lock);                                                                            \
        const struct Call spin = logTry(known.key, isTaken(error), CALLER);                                            \
        if (isTaken(error))                                                                                            \
            logAcquire(known.call, known.key, &spin, CALLER);                                                          \
        return error;                                                                                                  \
    }

#define UNLOCKING(name, parameters, as)                                                                                \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const struct Lock known = as(lock);                                                                            \
        logRelease(known.key, known.mutex &&hasWaiters(known.mutex), CALLER);                                          \
        return NEXT(name)(lock);                                                                                       \
    }

static inline uint64_t keyOfCondition(const void *condition)
{
    return keyAt(condition, (peek(&((const pthread_cond_t *)condition)->__data.__wrefs) & 1) != 0);
}

/// `timedOut` is what the function returns then.
#define AWAITING(name, parameters, arguments, timedOut)                                                                \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const struct Lock known = asMutex(lock);                                                                       \
        logRelease(known.key, hasWaiters(known.mutex), CALLER);                                                        \
        const struct Call wait = logBegin(WaitLogCondition, keyOfCondition(condition), 0, CALLER);                     \
        const int error = NEXT(name) arguments;                                                                        \
        logEnd(wait, error == (timedOut) ? WaitLogTimedOut : outcomeOf(error), 0);                                     \
        if (isTaken(error) || error == (timedOut))                                                                     \
            logAcquire(WaitLogMutex, known.key, &wait, CALLER);                                                        \
        return error;                                                                                                  \
    }

#define SIGNALLING(name, parameters, count)                                                                            \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        logSignal(WaitLogCondition, keyOfCondition(condition), count, CALLER);                                         \
        return NEXT(name)(condition);                                                                                  \
    }

#define UNTIL const struct timespec *until
#define CLOCK_UNTIL clockid_t clock, UNTIL
#define MUTEX pthread_mutex_t *lock
#define RWLOCK pthread_rwlock_t *lock
#define CONDITION pthread_cond_t *condition
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
// clang-format off
LOCKING(pthread_mutex_lock, (MUTEX), (lock), asMutex, pthread_mutex_trylock, true)
LOCKING(pthread_mutex_timedlock, (MUTEX, UNTIL), (lock, until), asMutex, pthread_mutex_trylock,
        isTimeOn(CLOCK_REALTIME, until))
LOCKING(pthread_mutex_clocklock, (MUTEX, CLOCK_UNTIL), (lock, clock, until), asMutex, pthread_mutex_trylock,
        isTimeOn(clock, until))
LOCKING(mtx_lock, (mtx_t *lock), (lock), asMutex, mtx_trylock, true)
LOCKING(pthread_spin_lock, (pthread_spinlock_t *lock), (lock), asSpinLock, pthread_spin_trylock, true)
LOCKING(pthread_rwlock_rdlock, (RWLOCK), (lock), asReadLock, pthread_rwlock_tryrdlock, true)
LOCKING(pthread_rwlock_timedrdlock, (RWLOCK, UNTIL), (lock, until), asReadLock, pthread_rwlock_tryrdlock,
        isTimeOn(CLOCK_REALTIME, until))
LOCKING(pthread_rwlock_clockrdlock, (RWLOCK, CLOCK_UNTIL), (lock, clock, until), asReadLock, pthread_rwlock_tryrdlock,
        isTimeOn(clock, until))
LOCKING(pthread_rwlock_wrlock, (RWLOCK), (lock), asWriteLock, pthread_rwlock_trywrlock, true)
LOCKING(pthread_rwlock_timedwrlock, (RWLOCK, UNTIL), (lock, until), asWriteLock, pthread_rwlock_trywrlock,
        isTimeOn(CLOCK_REALTIME, until))
LOCKING(pthread_rwlock_clockwrlock, (RWLOCK, CLOCK_UNTIL), (lock, clock, until), asWriteLock, pthread_rwlock_trywrlock,
        isTimeOn(clock, until))

TRYING(pthread_mutex_trylock, (MUTEX), asMutex)
TRYING(mtx_trylock, (mtx_t *lock), asMutex)
TRYING(pthread_spin_trylock, (pthread_spinlock_t *lock), asSpinLock)
TRYING(pthread_rwlock_tryrdlock, (RWLOCK), asReadLock)
TRYING(pthread_rwlock_trywrlock, (RWLOCK), asWriteLock)

UNLOCKING(pthread_mutex_unlock, (MUTEX), asMutex)
UNLOCKING(mtx_unlock, (mtx_t *lock), asMutex)
UNLOCKING(pthread_spin_unlock, (pthread_spinlock_t *lock), asSpinLock)
UNLOCKING(pthread_rwlock_unlock, (RWLOCK), asWriteLock)

AWAITING(pthread_cond_wait, (CONDITION, MUTEX), (condition, lock), ETIMEDOUT)
AWAITING(pthread_cond_timedwait, (CONDITION, MUTEX, UNTIL), (condition, lock, until), ETIMEDOUT)
AWAITING(pthread_cond_clockwait, (CONDITION, MUTEX, CLOCK_UNTIL), (condition, lock, clock, until), ETIMEDOUT)
AWAITING(cnd_wait, (cnd_t *condition, mtx_t *lock), (condition, lock), thrd_timedout)
AWAITING(cnd_timedwait, (cnd_t *condition, mtx_t *lock, UNTIL), (condition, lock, until), thrd_timedout)

SIGNALLING(pthread_cond_signal, (CONDITION), 1)
SIGNALLING(pthread_cond_broadcast, (CONDITION), INT_MAX)
SIGNALLING(cnd_signal, (cnd_t *condition), 1)
SIGNALLING(cnd_broadcast, (cnd_t *condition), INT_MAX)
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-macro-parentheses)
