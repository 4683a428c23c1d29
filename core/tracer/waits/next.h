// SPDX-License-Identifier: MIT
// The functions that the library stands in for, as the next library in the search order defines them.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

// A program that was built with _FORTIFY_SOURCE calls these, which only then are declared.
// NOLINTBEGIN(readability-identifier-naming)
ssize_t __read_chk(int file, void *bytes, size_t count, size_t room);
ssize_t __recv_chk(int file, void *bytes, size_t count, size_t room, int flags);
int __poll_chk(struct pollfd *files, nfds_t count, int limit, size_t room);
// NOLINTEND(readability-identifier-naming)

// clang-format off
#define NEXT_FUNCTIONS(F) \
    F(pthread_mutex_lock) F(pthread_mutex_trylock) F(pthread_mutex_timedlock) F(pthread_mutex_clocklock) \
    F(pthread_mutex_unlock) F(pthread_spin_lock) F(pthread_spin_trylock) F(pthread_spin_unlock) \
    F(pthread_rwlock_rdlock) F(pthread_rwlock_tryrdlock) F(pthread_rwlock_timedrdlock) F(pthread_rwlock_clockrdlock) \
    F(pthread_rwlock_wrlock) F(pthread_rwlock_trywrlock) F(pthread_rwlock_timedwrlock) F(pthread_rwlock_clockwrlock) \
    F(pthread_rwlock_unlock) F(pthread_cond_wait) F(pthread_cond_timedwait) F(pthread_cond_clockwait) \
    F(pthread_cond_signal) F(pthread_cond_broadcast) F(pthread_barrier_wait) F(pthread_join) F(thrd_join) \
    F(pthread_timedjoin_np) F(mtx_lock) F(mtx_trylock) F(mtx_unlock) F(cnd_wait) F(cnd_timedwait) F(cnd_signal) \
    F(cnd_broadcast) F(thrd_sleep) F(__read_chk) F(__recv_chk) F(__poll_chk) \
    F(sem_wait) F(sem_trywait) F(sem_timedwait) F(sem_clockwait) F(sem_post) F(sched_yield) F(syscall) F(prctl) \
    F(wait) F(waitpid) F(wait3) F(wait4) F(waitid) F(sleep) F(usleep) F(nanosleep) F(clock_nanosleep) F(pause) \
    F(sigsuspend) F(sigwait) F(poll) F(ppoll) F(select) F(pselect) F(epoll_wait) F(epoll_pwait) \
    F(read) F(write) F(readv) F(writev) F(pread) F(pwrite) F(pread64) F(pwrite64) F(recv) F(recvfrom) F(recvmsg) \
    F(send) F(sendto) F(sendmsg) F(accept) F(accept4) F(connect) F(fsync) F(fdatasync) F(flock) F(close) F(dup2) \
    F(splice) F(kill) F(pipe) F(pipe2) F(socket) F(socketpair)
// clang-format on

#define NEXT_NUMBER(name) Next_##name,
enum NextFunction { NEXT_FUNCTIONS(NEXT_NUMBER) NextCount };

#define EXPORTED __attribute__((visibility("default")))

extern void *nextFunctions[NextCount];

void *findNext(enum NextFunction function);
/// Looking a function up is not safe in a signal handler, so this is done for all at the start.
void findAllNext(void);

static inline void *nextFunction(enum NextFunction function)
{
    void *known = __atomic_load_n(&nextFunctions[function], __ATOMIC_RELAXED);
    return known ? known : findNext(function);
}

#define NEXT(name) ((__typeof__(&(name)))nextFunction(Next_##name))
