// SPDX-License-Identifier: MIT
#include "writer.h"

#include "next.h"
#include "stacks.h"
#include "streams.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    LargestChunk = 256 << 10,
    /// Each thread takes two of the 65,530 mappings that a process may have.
    MostThreads = 4096,
    MostHeldLocks = 64,
    KnownDescriptors = 64,
    NanosecondsPerEntry = 1000000000 / WaitLogEntriesPerSecond,
    /// A thread may be this far ahead of the rate before its log thins out.
    BurstNanoseconds = 200000000,
    /// A call that is over sooner did not block.
    BriefNanoseconds = 10000,
    /// glibc closes descriptors unseen, so what is known of one does not hold for long.
    DescriptorNanoseconds = 10000000,
    CallsBetweenTries = 128,
    /// An allocator takes its locks under ever new stacks, in each of a program's many short threads.
    HoldFramesInBurst = 600,
    WaitFramesInBurst = 3000,
    /// With more time than this between two tries of a lock, the thread did something else.
    SpinGapNanoseconds = 1000,
};

struct Descriptor {
    int number;
    unsigned generation;
    uint64_t knownUntil;
    /// 0 unless it is a pipe or a local socket.
    uint64_t inode;
    bool isLocal;
};

/// The kernel zeroes it in the child of any kind of fork, which so starts chunks of its own.
struct ThreadLog {
    struct WaitLogChunk *chunk;
    uint32_t capacity;
    uint32_t callsToSkip;
    uint32_t failuresToSkip;
    uint32_t heldCount;
    /// It grows with each step that is logged. The second is what it was after the latest acquisition.
    uint64_t serial;
    uint64_t lastAcquire;
    /// The same after the latest repeat, and when the latest hold ended that needed no entry for its release.
    uint64_t lastRepeat;
    uint64_t holdEnd;
    /// The lock that this chunk's latest acquisition with each stack took and how, and whether the very latest took it
    /// again.
    uint64_t lockOfStack[KnownStacks];
    bool isRepeat;
    /// When the entries so far would have been written at the stated rate: those that tell of no wait, and the others.
    uint64_t pacedTime[2];
    /// The tries that have failed in a row: of which lock, how many, from when to when, and the `serial` all the while.
    struct {
        uint64_t lock, count, first, last, serial;
    } tries;
    /// Locks whose acquisition was logged.
    uint64_t held[MostHeldLocks];
    struct Descriptor descriptors[KnownDescriptors];
    /// Those of acquisitions are kept apart, as they can be so many that they would push out those of waits.
    struct Stacks stacks[2];
};

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
static THREAD_LOCAL struct ThreadLog *ownLog;
/// Set inside the library, which a signal handler or the unwinder must not enter again, and once the thread ends.
static THREAD_LOCAL volatile bool isBarred;

static struct WaitLogHeader *header;
static char logPath[256];
static struct stat logFile;
static uint64_t chunkAlignment;
static pthread_key_t threadEnd;
bool isLogOn;
static int threadCount;
static unsigned descriptorGeneration;

static void countLost(void)
{
    __atomic_fetch_add(&header->lost, 1, __ATOMIC_RELAXED);
}

void stopLogging(void)
{
    if (__atomic_exchange_n(&isLogOn, false, __ATOMIC_RELAXED))
        countLost();
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

/// Sanitizers and allocators replace mmap, and its wrappers in glibc can cancel the thread.
static void *mapPages(uint64_t bytes, long flags, long descriptor, uint64_t offset)
{
    const long address = NEXT(syscall)(SYS_mmap, 0L, bytes, (long)(PROT_READ | PROT_WRITE), flags, descriptor, offset);
    return address == -1 ? NULL : (void *)address;
}

static long openLog(struct stat *status)
{
    const long descriptor = NEXT(syscall)(SYS_openat, AT_FDCWD, logPath, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0 || NEXT(syscall)(SYS_fstat, descriptor, status) != 0)
        status->st_mode = 0;
    return descriptor;
}

/// Its pages are allocated first, so that writing to them cannot fail.
static struct WaitLogChunk *mapChunk(uint64_t bytes)
{
    struct stat status;
    void *chunk = NULL;
    const long descriptor = openLog(&status);
    if (S_ISREG(status.st_mode) && status.st_ino == logFile.st_ino && status.st_dev == logFile.st_dev) {
        const uint64_t offset = __atomic_fetch_add(&header->used, bytes, __ATOMIC_RELAXED);
        if (offset + bytes <= header->capacity && NEXT(syscall)(SYS_fallocate, descriptor, 0, offset, bytes) == 0)
            chunk = mapPages(bytes, MAP_SHARED | MAP_POPULATE, descriptor, offset);
    }
    if (descriptor >= 0)
        NEXT(syscall)(SYS_close, descriptor);
    return chunk;
}

__attribute__((cold, noinline)) static bool startChunk(struct ThreadLog *log)
{
    if (log->failuresToSkip > 0) {
        --log->failuresToSkip;
        return false;
    }
    const int error = errno;
    const uint64_t grown = log->chunk ? log->chunk->bytes * UINT64_C(4) : chunkAlignment;
    const uint64_t bytes = grown < LargestChunk ? grown : LargestChunk;
    struct WaitLogChunk *chunk = mapChunk(bytes);
    if (chunk) {
        if (log->chunk)
            NEXT(syscall)(SYS_munmap, log->chunk, (size_t)log->chunk->bytes);
        *chunk = (struct WaitLogChunk){(uint32_t)bytes, getpid(), gettid(), 0, 0};
        log->chunk = chunk;
        log->holdEnd = 0;
        memset(log->lockOfStack, 0, sizeof log->lockOfStack);
        log->capacity = (uint32_t)((bytes - sizeof *chunk) / sizeof(struct WaitLogEntry));
    } else {
        log->failuresToSkip = CallsBetweenTries * 64;
    }
    errno = error;
    return chunk != NULL;
}

static void endThread(void *state)
{
    struct ThreadLog *log = state;
    isBarred = true;
    if (!isLogging())
        return;
    if (log->chunk)
        NEXT(syscall)(SYS_munmap, log->chunk, (size_t)log->chunk->bytes);
    NEXT(syscall)(SYS_munmap, log, sizeof *log);
    __atomic_fetch_sub(&threadCount, 1, __ATOMIC_RELAXED);
}

__attribute__((cold, noinline)) static struct ThreadLog *startThread(void)
{
    if (__atomic_load_n(&threadCount, __ATOMIC_RELAXED) >= MostThreads)
        return NULL;
    const int error = errno;
    struct ThreadLog *log = mapPages(sizeof *log, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (log && NEXT(syscall)(SYS_madvise, log, sizeof *log, MADV_WIPEONFORK) == 0) {
        __atomic_fetch_add(&threadCount, 1, __ATOMIC_RELAXED);
        pthread_setspecific(threadEnd, log);
    } else if (log) {
        NEXT(syscall)(SYS_munmap, log, sizeof *log);
        log = NULL;
        stopLogging();
    }
    errno = error;
    return log;
}

/// Null, or the thread's log, which must be given back with `leave`.
static inline struct ThreadLog *enter(void)
{
    if (!isLogging() || isBarred)
        return NULL;
    isBarred = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!ownLog)
        ownLog = startThread();
    if (!ownLog) {
        countLost();
        isBarred = false;
    }
    return ownLog;
}

static inline void leave(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    isBarred = false;
}

/// Null, or room for that many entries at the end of the chunk.
static inline struct WaitLogEntry *reserve(struct ThreadLog *log, uint32_t entries)
{
    if ((!log->chunk || log->chunk->entries + entries > log->capacity) && !startChunk(log))
        return NULL;
    return (struct WaitLogEntry *)(log->chunk + 1) + log->chunk->entries;
}

static inline void commit(struct ThreadLog *log, uint32_t entries)
{
    __atomic_store_n(&log->chunk->entries, log->chunk->entries + entries, __ATOMIC_RELEASE);
    log->serial += entries;
}

static inline bool append(struct ThreadLog *log, struct WaitLogEntry entry)
{
    struct WaitLogEntry *place = reserve(log, 1);
    if (!place) {
        countLost();
        return false;
    }
    *place = entry;
    commit(log, 1);
    return true;
}

/// It is inlined, so that equal stacks of the program give equal stacks inside the library.
__attribute__((always_inline)) static inline uint16_t stackOf(struct ThreadLog *log, bool isOfHold, const void *caller,
                                                              uint64_t time)
{
    bool isNew = false;
    const uint32_t index =
        findStack(&log->stacks[isOfHold], caller, time, isOfHold ? HoldFramesInBurst : WaitFramesInBurst, &isNew);
    const uint16_t number = (uint16_t)((isOfHold ? KnownStacks : 0) + index + 1);
    if (!isNew)
        return number;
    struct KnownStack *stack = &log->stacks[isOfHold].known[index];
    const uint32_t entries = 1 + (stack->frames + 2) / 3;
    struct WaitLogEntry *place = reserve(log, entries);
    if (!place) {
        stack->caller = NULL;
        return 0;
    }
    *place = (struct WaitLogEntry){time, 0, stack->frames, number, WaitLogStack, 0};
    memcpy(place + 1, stack->addresses, stack->frames * sizeof(uint64_t));
    commit(log, entries);
    return number;
}

/// The time now, or 0 if the rate leaves no room for a call of two entries.
static inline uint64_t admit(struct ThreadLog *log, bool tellsOfWait)
{
    if (!tellsOfWait && log->callsToSkip > 0) {
        --log->callsToSkip;
    } else {
        const uint64_t time = now();
        uint64_t *paced = &log->pacedTime[tellsOfWait];
        if (*paced <= time + BurstNanoseconds) {
            *paced = (*paced > time ? *paced : time) + 2 * (uint64_t)NanosecondsPerEntry;
            return time;
        }
        log->callsToSkip = CallsBetweenTries;
    }
    if (log->chunk)
        ++log->chunk->thinned;
    return 0;
}

__attribute__((always_inline)) static inline struct Call begin(struct ThreadLog *log, struct WaitLogEntry entry,
                                                               const void *caller)
{
    if (entry.time != 0)
        entry.stack = stackOf(log, false, caller, entry.time);
    const bool isLogged = entry.time != 0 && append(log, entry);
    const struct Call call = {isLogged ? entry.time : 0, log->serial, entry.call};
    leave();
    return call;
}

struct Call logBegin(enum WaitLogCall call, uint64_t object, uint32_t value, const void *caller)
{
    struct ThreadLog *log = enter();
    if (!log)
        return (struct Call){0, 0, call};
    return begin(log, (struct WaitLogEntry){admit(log, true), object, value, 0, WaitLogBegin, (uint8_t)call}, caller);
}

void forgetDescriptors(void)
{
    __atomic_fetch_add(&descriptorGeneration, 1, __ATOMIC_RELAXED);
}

static bool staysOnMachine(int socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_in version4;
        struct sockaddr_in6 version6;
    } address = {{0}};
    socklen_t size = sizeof address;
    NEXT(syscall)(SYS_getsockname, socket, &address, &size);
    return address.any.sa_family == AF_UNIX
        || (address.any.sa_family == AF_INET && ntohl(address.version4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET)
        || (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&address.version6.sin6_addr));
}

static const struct Descriptor *describe(struct ThreadLog *log, int number, uint64_t time)
{
    struct Descriptor *known = &log->descriptors[(unsigned)number % KnownDescriptors];
    const unsigned generation = __atomic_load_n(&descriptorGeneration, __ATOMIC_RELAXED);
    if (known->number != number || known->generation != generation || known->knownUntil < time) {
        const int error = errno;
        struct stat status;
        // An eventfd is a file of no type.
        const mode_t type = NEXT(syscall)(SYS_fstat, number, &status) == 0 ? status.st_mode & S_IFMT : S_IFREG;
        const bool isLocalSocket = type == S_IFSOCK && staysOnMachine(number);
        *known = (struct Descriptor){number, generation, time + DescriptorNanoseconds,
                                     type == S_IFIFO || isLocalSocket ? status.st_ino : 0, type == 0 || isLocalSocket};
        errno = error;
    }
    return known;
}

struct Call logTransferBegin(int descriptor, enum WaitLogCall pipeCall, const void *caller)
{
    struct ThreadLog *log = enter();
    if (!log)
        return (struct Call){0, 0, pipeCall};
    struct WaitLogEntry entry = {admit(log, true), 0, 0, 0, WaitLogBegin, WaitLogIo};
    const struct Descriptor *known = entry.time != 0 ? describe(log, descriptor, entry.time) : NULL;
    entry.object = known ? known->inode : 0;
    if (known && known->isLocal)
        entry.call = pipeCall == WaitLogPipeRead ? WaitLogLocalRead : WaitLogLocalWrite;
    else if (entry.object != 0)
        entry.call = (uint8_t)pipeCall;
    return begin(log, entry, caller);
}

void logEnd(struct Call call, enum WaitLogOutcome outcome, uint64_t result)
{
    struct ThreadLog *log = call.began != 0 ? enter() : NULL;
    if (!log)
        return;
    const uint64_t time = now();
    // Such a call hands nothing over, so it matters only if it waited.
    const bool isPrivate = call.call == WaitLogIo || call.call == WaitLogPoll
        || (call.call == WaitLogJoinProcess && outcome != WaitLogDone);
    if (isPrivate && time - call.began < BriefNanoseconds && log->serial == call.serial && log->chunk) {
        --log->chunk->entries;
        log->pacedTime[true] -= 2 * (uint64_t)NanosecondsPerEntry;
    } else {
        append(log, (struct WaitLogEntry){time, result, outcome, 0, WaitLogEnd, (uint8_t)call.call});
    }
    leave();
}

struct Call logTry(uint64_t lock, bool isTaken, const void *caller)
{
    const struct Call none = {0, 0, WaitLogSpinLock};
    struct ThreadLog *log = enter();
    if (!log)
        return none;
    const bool goesOn = log->tries.lock == lock && log->tries.serial == log->serial;
    const uint64_t time = goesOn || !isTaken ? now() : 0;
    // Each quick try so far excuses a longer gap, since interrupts and preemption break into any long spin.
    if (!goesOn || time - log->tries.last > log->tries.count * SpinGapNanoseconds) {
        log->tries.first = time;
        log->tries.count = 0;
    }
    ++log->tries.count;
    log->tries.lock = isTaken ? 0 : lock;
    log->tries.last = time;
    log->tries.serial = log->serial;
    if (!isTaken || time - log->tries.first < BriefNanoseconds || admit(log, true) == 0) {
        leave();
        return none;
    }
    return begin(log, (struct WaitLogEntry){log->tries.first, lock, 0, 0, WaitLogBegin, WaitLogSpinLock}, caller);
}

void logAcquire(enum WaitLogCall call, uint64_t lock, const struct Call *wait, const void *caller)
{
    struct ThreadLog *log = enter();
    if (!log)
        return;
    const bool endsWait = wait && wait->began != 0;
    const uint64_t time = endsWait ? now() : admit(log, false);
    if (endsWait && wait->call != WaitLogCondition)
        append(log, (struct WaitLogEntry){time, 0, WaitLogDone, 0, WaitLogEnd, (uint8_t)wait->call});
    if (time != 0) {
        // The oldest may well have been released by another thread.
        if (log->heldCount == MostHeldLocks)
            memmove(log->held, log->held + 1, --log->heldCount * sizeof *log->held);
        const uint16_t stack = stackOf(log, true, caller, time);
        if (append(log, (struct WaitLogEntry){time, lock, 0, stack, WaitLogAcquire, (uint8_t)call})) {
            log->held[log->heldCount++] = lock;
            log->lastAcquire = log->serial;
            const uint64_t taken = lock ^ (uint64_t)call << 56;
            log->isRepeat = stack != 0 && log->lockOfStack[stack - KnownStacks - 1] == taken;
            if (stack != 0)
                log->lockOfStack[stack - KnownStacks - 1] = taken;
        }
    }
    leave();
}

_Static_assert(sizeof(struct WaitLogRepeats) == sizeof(struct WaitLogEntry) && 2 * KnownStacks <= UINT8_MAX + 1,
               "A repeat must fit its fields.");

/// Fresh pages are a large part of what logging costs, so a hold in which nothing else was logged makes do with the
/// entry of its acquisition, or with a part of one.
static inline void endHold(struct ThreadLog *log, struct WaitLogEntry *acquisition, uint32_t length)
{
    const uint64_t gap = acquisition->time - log->holdEnd;
    const uint8_t stack = (uint8_t)(acquisition->stack - 1);
    log->holdEnd = acquisition->time + length;
    if (!log->isRepeat || gap > UINT16_MAX || length > UINT16_MAX) {
        acquisition->value = length;
        ++log->serial;
        return;
    }
    // The entry is taken back before it changes, so that a kill never leaves half of one.
    --log->chunk->entries;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct WaitLogRepeats *repeats = (struct WaitLogRepeats *)acquisition;
    if (log->lastRepeat + 1 == log->serial && repeats[-1].count < WaitLogRepeatsInEntry) {
        --repeats;
        repeats->gaps[repeats->count] = (uint16_t)gap;
        repeats->lengths[repeats->count] = (uint16_t)length;
        repeats->stacks[repeats->count] = stack;
        __atomic_store_n(&repeats->count, repeats->count + 1, __ATOMIC_RELEASE);
        ++log->serial;
    } else {
        *repeats = (struct WaitLogRepeats){{(uint16_t)gap}, {(uint16_t)length}, {stack}, 1, WaitLogRepeat, 0};
        commit(log, 1);
    }
    log->lastRepeat = log->serial;
}

void logRelease(uint64_t lock, bool hasWaiters, const void *caller)
{
    struct ThreadLog *log = enter();
    if (!log)
        return;
    uint32_t place = log->heldCount;
    while (place > 0 && log->held[place - 1] != lock)
        --place;
    if (place > 0) {
        log->held[place - 1] = log->held[--log->heldCount];
        const uint64_t time = now();
        struct WaitLogEntry *last = (struct WaitLogEntry *)(log->chunk + 1) + log->chunk->entries - 1;
        if (log->lastAcquire == log->serial && last->object == lock && time - last->time < UINT32_MAX)
            endHold(log, last, time > last->time ? (uint32_t)(time - last->time) : 1);
        else
            append(log, (struct WaitLogEntry){time, lock, 0, 0, WaitLogRelease, 0});
    } else if (hasWaiters) {
        // The acquisition was left out, so this stack names the holder.
        const uint64_t time = admit(log, true);
        if (time != 0)
            append(log, (struct WaitLogEntry){time, lock, 0, stackOf(log, true, caller, time), WaitLogRelease, 0});
    }
    leave();
}

void logSignal(enum WaitLogCall call, uint64_t object, uint32_t count, const void *caller)
{
    struct ThreadLog *log = enter();
    if (log)
        begin(log, (struct WaitLogEntry){admit(log, true), object, count, 0, WaitLogSignal, (uint8_t)call}, caller);
}

static bool mapHeader(void)
{
    const long descriptor = openLog(&logFile);
    if (S_ISREG(logFile.st_mode) && logFile.st_size >= WaitLogPage)
        header = mapPages(WaitLogPage, MAP_SHARED, descriptor, 0);
    if (descriptor >= 0)
        NEXT(syscall)(SYS_close, descriptor);
    return header && memcmp(header->magic, WAIT_LOG_MAGIC, sizeof header->magic) == 0
        && header->version == WaitLogVersion && header->capacity <= (uint64_t)logFile.st_size;
}

__attribute__((constructor)) static void startProcess(void)
{
    const int error = errno;
    findAllNext();
    const char *path = secure_getenv(WAIT_LOG_VARIABLE);
    if (path && strlen(path) < sizeof logPath) {
        memcpy(logPath, path, strlen(path) + 1);
        chunkAlignment = (uint64_t)sysconf(_SC_PAGESIZE);
        if (mapHeader() && pthread_key_create(&threadEnd, endThread) == 0) {
            watchStreams();
            __atomic_store_n(&isLogOn, true, __ATOMIC_RELEASE);
            // Every process gets a chunk, which shows that the library was loaded.
            if (enter()) {
                reserve(ownLog, 0);
                leave();
            }
        }
    }
    errno = error;
}
