// SPDX-License-Identifier: MIT
// Stands in for the system calls that block. Of a read or write it logs the size, and never the bytes.
#include "next.h"
#include "writer.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/syscall.h>

static uint32_t limitOf(long long microseconds)
{
    return microseconds > 0 && microseconds < UINT32_MAX ? (uint32_t)microseconds : 0;
}

static uint32_t limitOfSpan(const struct timespec *span)
{
    return span && span->tv_sec < INT_MAX ? limitOf(span->tv_sec * 1000000LL + span->tv_nsec / 1000) : 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own.
/// `begin` is an expression that logs the start. `outcome` and `amount` may use `result`.
#define BLOCKING(Type, name, parameters, arguments, begin, outcome, amount)                                            \
    EXPORTED Type name parameters                                                                                      \
    {                                                                                                                  \
        const struct Call call = begin;                                                                                \
        const Type result = NEXT(name) arguments;                                                                      \
        logEnd(call, outcome, amount);                                                                                 \
        return result;                                                                                                 \
    }

// The limit is read afterwards, once the kernel has found its pointer good.
#define SLEEPING(Type, name, parameters, arguments, limit)                                                             \
    BLOCKING(Type, name, parameters, arguments, logBegin(WaitLogSleep, 0, 0, CALLER),                                  \
             result == 0 ? WaitLogTimedOut : WaitLogFailed, result == 0 ? (limit) : 0)

// Polling no descriptor is a way to sleep.
#define POLLING(name, parameters, arguments, count, limit)                                                             \
    BLOCKING(int, name, parameters, arguments, logBegin((count) > 0 ? WaitLogPoll : WaitLogSleep, 0, limit, CALLER),   \
             result > 0        ? WaitLogDone                                                                           \
                 : result == 0 ? WaitLogTimedOut                                                                       \
                               : WaitLogFailed,                                                                        \
             0)

#define WAITING(Type, name, parameters, arguments, kind)                                                               \
    BLOCKING(Type, name, parameters, arguments, logBegin(kind, 0, 0, CALLER),                                          \
             result < 0 ? WaitLogFailed : WaitLogDone, 0)

#define MOVING(name, parameters, arguments, pipeCall)                                                                  \
    BLOCKING(ssize_t, name, parameters, arguments, logTransferBegin(file, pipeCall, CALLER),                           \
             result < 0 ? WaitLogFailed : WaitLogDone, result < 0 ? 0 : (uint64_t)result)

#define REAPING(Type, name, parameters, arguments, child)                                                              \
    BLOCKING(Type, name, parameters, arguments, logBegin(WaitLogJoinProcess, 0, 0, CALLER),                            \
             (child) > 0 ? WaitLogDone : WaitLogFailed, (uint64_t)(child))

// glibc closes files unseen, so a new pipe or socket may have the number of a descriptor that is still known.
#define RENUMBERING(name, parameters, arguments)                                                                       \
    EXPORTED int name parameters                                                                                       \
    {                                                                                                                  \
        const int result = NEXT(name) arguments;                                                                       \
        forgetDescriptors();                                                                                           \
        return result;                                                                                                 \
    }

#define ACCEPTING(name, parameters, arguments)                                                                         \
    BLOCKING(int, name, parameters, arguments, logBegin(WaitLogIo, 0, 0, CALLER),                                      \
             (forgetDescriptors(), result < 0 ? WaitLogFailed : WaitLogDone), 0)

#define SPAN const struct timespec *span
#define SETS fd_set *in, fd_set *out, fd_set *other
#define EVENTS int file, struct epoll_event *events, int count, int limit
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
// clang-format off
SLEEPING(unsigned, sleep, (unsigned seconds), (seconds), limitOf(seconds * 1000000LL))
SLEEPING(int, usleep, (useconds_t microseconds), (microseconds), microseconds)
SLEEPING(int, nanosleep, (SPAN, struct timespec *left), (span, left), limitOfSpan(span))
SLEEPING(int, clock_nanosleep, (clockid_t clock, int flags, SPAN, struct timespec *left), (clock, flags, span, left),
         flags & TIMER_ABSTIME ? 0 : limitOfSpan(span))
SLEEPING(int, thrd_sleep, (SPAN, struct timespec *left), (span, left), limitOfSpan(span))
SLEEPING(int, pause, (void), (), 0)
WAITING(int, sigsuspend, (const sigset_t *mask), (mask), WaitLogPoll)
WAITING(int, sigwait, (const sigset_t *mask, int *signal), (mask, signal), WaitLogPoll)

POLLING(poll, (struct pollfd *files, nfds_t count, int limit), (files, count, limit), count, limitOf(limit * 1000LL))
POLLING(__poll_chk, (struct pollfd *files, nfds_t count, int limit, size_t room), (files, count, limit, room), count,
        limitOf(limit * 1000LL))
POLLING(ppoll, (struct pollfd *files, nfds_t count, SPAN, const sigset_t *mask), (files, count, span, mask), count,
        limitOfSpan(span))
POLLING(select, (int count, SETS, struct timeval *span), (count, in, out, other, span), count,
        span ? limitOfSpan(&(struct timespec){span->tv_sec, span->tv_usec * 1000}) : 0)
POLLING(pselect, (int count, SETS, SPAN, const sigset_t *mask), (count, in, out, other, span, mask), count,
        limitOfSpan(span))
POLLING(epoll_wait, (EVENTS), (file, events, count, limit), 1, limitOf(limit * 1000LL))
POLLING(epoll_pwait, (EVENTS, const sigset_t *mask), (file, events, count, limit, mask), 1, limitOf(limit * 1000LL))

MOVING(read, (int file, void *bytes, size_t count), (file, bytes, count), WaitLogPipeRead)
MOVING(__read_chk, (int file, void *bytes, size_t count, size_t room), (file, bytes, count, room), WaitLogPipeRead)
MOVING(__recv_chk, (int file, void *bytes, size_t count, size_t room, int flags), (file, bytes, count, room, flags),
       WaitLogPipeRead)
MOVING(write, (int file, const void *bytes, size_t count), (file, bytes, count), WaitLogPipeWrite)
MOVING(readv, (int file, const struct iovec *parts, int count), (file, parts, count), WaitLogPipeRead)
MOVING(writev, (int file, const struct iovec *parts, int count), (file, parts, count), WaitLogPipeWrite)
WAITING(ssize_t, pread, (int file, void *bytes, size_t count, off_t at), (file, bytes, count, at), WaitLogIo)
WAITING(ssize_t, pread64, (int file, void *bytes, size_t count, off64_t at), (file, bytes, count, at), WaitLogIo)
WAITING(ssize_t, pwrite, (int file, const void *bytes, size_t count, off_t at), (file, bytes, count, at), WaitLogIo)
WAITING(ssize_t, pwrite64, (int file, const void *bytes, size_t count, off64_t at), (file, bytes, count, at), WaitLogIo)
MOVING(recv, (int file, void *bytes, size_t count, int flags), (file, bytes, count, flags), WaitLogPipeRead)
MOVING(send, (int file, const void *bytes, size_t count, int flags), (file, bytes, count, flags), WaitLogPipeWrite)
MOVING(recvfrom, (int file, void *bytes, size_t count, int flags, __SOCKADDR_ARG peer, socklen_t *size),
        (file, bytes, count, flags, peer, size), WaitLogPipeRead)
MOVING(sendto,
        (int file, const void *bytes, size_t count, int flags, __CONST_SOCKADDR_ARG peer, socklen_t size),
        (file, bytes, count, flags, peer, size), WaitLogPipeWrite)
MOVING(recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags), WaitLogPipeRead)
MOVING(sendmsg, (int file, const struct msghdr *message, int flags), (file, message, flags), WaitLogPipeWrite)
MOVING(splice, (int from, off64_t *fromAt, int file, off64_t *at, size_t count, unsigned flags),
       (from, fromAt, file, at, count, flags), WaitLogPipeWrite)
ACCEPTING(accept, (int file, __SOCKADDR_ARG peer, socklen_t *size), (file, peer, size))
ACCEPTING(accept4, (int file, __SOCKADDR_ARG peer, socklen_t *size, int flags), (file, peer, size, flags))
WAITING(int, connect, (int file, __CONST_SOCKADDR_ARG peer, socklen_t size), (file, peer, size), WaitLogIo)
WAITING(int, fsync, (int file), (file), WaitLogIo)
WAITING(int, fdatasync, (int file), (file), WaitLogIo)
WAITING(int, flock, (int file, int operation), (file, operation), WaitLogIo)

REAPING(pid_t, wait, (int *status), (status), result)
REAPING(pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options), result)
REAPING(pid_t, wait3, (int *status, int options, struct rusage *use), (status, options, use), result)
REAPING(pid_t, wait4, (pid_t pid, int *status, int options, struct rusage *use), (pid, status, options, use), result)
REAPING(int, waitid, (idtype_t type, id_t id, siginfo_t *child, int options), (type, id, child, options),
        result == 0 && child ? child->si_pid : 0)

RENUMBERING(close, (int file), (file))
RENUMBERING(dup2, (int from, int to), (from, to))
RENUMBERING(pipe, (int ends[2]), (ends))
RENUMBERING(pipe2, (int ends[2], int flags), (ends, flags))
RENUMBERING(socket, (int domain, int type, int protocol), (domain, type, protocol))
RENUMBERING(socketpair, (int domain, int type, int protocol, int ends[2]), (domain, type, protocol, ends))
// clang-format on

EXPORTED int kill(pid_t pid, int signal)
{
    if (pid > 0 && signal != 0)
        logSignal(WaitLogKill, (uint64_t)pid, 1, CALLER);
    return NEXT(kill)(pid, signal);
}

enum { MostArguments = 6 };

static void readArguments(long arguments[MostArguments], va_list list)
{
    for (int index = 0; index < MostArguments; ++index)
        arguments[index] = va_arg(list, long);
}

EXPORTED int prctl(int option, ...)
{
    long given[MostArguments];
    va_list list;
    va_start(list, option);
    readArguments(given, list);
    va_end(list);
    // Without the time stamp counter, reading the clock would end the process.
    if ((option == PR_SET_SECCOMP && (given[0] == SECCOMP_MODE_STRICT || given[1] != 0))
        || (option == PR_SET_TSC && given[0] == PR_TSC_SIGSEGV))
        stopLogging();
    return NEXT(prctl)(option, given[0], given[1], given[2], given[3]);
}

EXPORTED long syscall(long number, ...)
{
    long given[MostArguments];
    va_list list;
    va_start(list, number);
    readArguments(given, list);
    va_end(list);

    struct Call call = {0, 0, WaitLogFutex};
    const int command = (int)given[1] & FUTEX_CMD_MASK;
    // A program finds out what seccomp can do by calls that are sure to fail.
    if (number == SYS_seccomp
        && (((unsigned)given[0] == SECCOMP_SET_MODE_STRICT && (unsigned)given[1] == 0)
            || ((unsigned)given[0] == SECCOMP_SET_MODE_FILTER && given[2] != 0)))
        stopLogging();
    else if (number == SYS_futex && (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET))
        call = logBegin(WaitLogFutex, (uint64_t)given[0], 0, CALLER);
    else if (number == SYS_futex && (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET))
        logSignal(WaitLogFutex, (uint64_t)given[0], (uint32_t)given[2], CALLER);
    const long result = NEXT(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
    if (call.began != 0)
        logEnd(call, result == 0 ? WaitLogDone : errno == ETIMEDOUT ? WaitLogTimedOut : WaitLogFailed, 0);
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
// NOLINTEND(bugprone-macro-parentheses)
