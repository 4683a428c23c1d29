// SPDX-License-Identifier: MIT
// What the library reads from glibc's own fields of a lock or condition. It never writes to them.
#pragma once

#include "log.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/// Other threads may be changing the field, and a stale value does no harm.
__attribute__((no_sanitize_thread)) static inline int peek(const volatile void *field)
{
    return *(const volatile int *)field;
}

enum { RobustMutex = 16, SharedMutex = 128 };

/// The `object` of the log.
static inline uint64_t keyAt(const volatile void *object, bool isShared)
{
    return (uintptr_t)object | (isShared ? WaitLogSharedBit : 0);
}

static inline uint64_t keyOfMutex(const pthread_mutex_t *lock)
{
    return keyAt(lock, (peek(&lock->__data.__kind) & SharedMutex) != 0);
}

static inline uint64_t keyOfRwLock(const pthread_rwlock_t *lock)
{
    return keyAt(lock, peek(&lock->__data.__shared) != 0);
}

static inline uint64_t keyOfSpinLock(const pthread_spinlock_t *lock)
{
    return keyAt(lock, false);
}

/// The lock word is 2 while a thread waits.
static inline bool hasWaiters(const pthread_mutex_t *lock)
{
    return peek(&lock->__data.__lock) == 2;
}

static inline enum WaitLogOutcome outcomeOf(int error)
{
    return error == 0 ? WaitLogDone : error == ETIMEDOUT ? WaitLogTimedOut : WaitLogFailed;
}
