// SPDX-License-Identifier: MIT
// Stands in for the entry points of GCC's OpenMP runtime, which spins and makes its futex calls without glibc.
#include "next.h"
#include "writer.h"

#include <dlfcn.h>
#include <limits.h>

typedef void Body(void *data);

struct Region {
    Body *body;
    void *data;
    pthread_t starter;
    const void *caller;
    struct Call join;
};

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
static THREAD_LOCAL const struct Region *ownRegion;
/// A worker waits from the end of one region to the start of the next.
static THREAD_LOCAL struct Call betweenRegions;

/// A plugin may bring a runtime that only it can see. That one is not remembered, since another plugin may bring
/// another.
static void *runtimeFunction(void **known, const char *name, const void *user)
{
    void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (found)
        return found;
    found = dlsym(RTLD_NEXT, name);
    __atomic_store_n(known, found, __ATOMIC_RELAXED);
    Dl_info plugin = {0};
    const char *files[] = {!found && dladdr(user, &plugin) ? plugin.dli_fname : NULL, "libgomp.so.1", "libomp.so.5"};
    Dl_info self = {0};
    for (size_t index = 0; !found && index < sizeof files / sizeof *files && dladdr(known, &self); ++index) {
        void *library =
            files[index] && files[index] != self.dli_fname ? dlopen(files[index], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library) {
            found = dlsym(library, name);
            dlclose(library);
        }
    }
    return found;
}

/// Declares `next`, the runtime's own function of that name.
#define FIND_NEXT(name, user)                                                                                          \
    static void *known;                                                                                                \
    __typeof__(&(name)) const next = (__typeof__(&(name)))runtimeFunction(&known, #name, user)

#define USER (ownRegion ? (const void *)ownRegion->body : CALLER)

static void runRegion(void *shared)
{
    struct Region *region = shared;
    const bool isWorker = !pthread_equal(region->starter, pthread_self());
    if (isWorker) {
        if (betweenRegions.began == 0)
            betweenRegions = logBegin(WaitLogTeamFork, 0, 0, CALLER);
        logEnd(betweenRegions, WaitLogDone, (uintptr_t)region);
    }
    const struct Region *outer = ownRegion;
    ownRegion = region;
    region->body(region->data);
    ownRegion = outer;
    if (isWorker) {
        logSignal(WaitLogTeamJoin, (uintptr_t)region, 1, CALLER);
        // The worker's own stack has nothing of the program, so the wait is put where the region was started.
        betweenRegions = logBegin(WaitLogTeamFork, 0, 0, region->caller);
    } else {
        region->join = logBegin(WaitLogTeamJoin, (uintptr_t)region, 0, region->caller);
    }
}

// NOLINTBEGIN(readability-identifier-naming): the names are the runtime's.
#define PARALLEL(name, parameters, ...)                                                                                \
    EXPORTED void name parameters                                                                                      \
    {                                                                                                                  \
        FIND_NEXT(name, (const void *)body);                                                                           \
        struct Region region = {body, data, pthread_self(), CALLER, {0, 0, WaitLogTeamJoin}};                          \
        logSignal(WaitLogTeamFork, (uintptr_t)&region, INT_MAX, CALLER);                                               \
        next(runRegion, &region, threads, __VA_ARGS__);                                                                \
        logEnd(region.join, WaitLogDone, 0);                                                                           \
    }

#define TEAM Body *body, void *data, unsigned threads
#define LOOP TEAM, long first, long end, long step
// clang-format off
PARALLEL(GOMP_parallel, (TEAM, unsigned flags), flags)
PARALLEL(GOMP_parallel_sections, (TEAM, unsigned count, unsigned flags), count, flags)
PARALLEL(GOMP_parallel_loop_dynamic, (LOOP, long chunk, unsigned flags), first, end, step, chunk, flags)
PARALLEL(GOMP_parallel_loop_guided, (LOOP, long chunk, unsigned flags), first, end, step, chunk, flags)
PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic, (LOOP, long chunk, unsigned flags), first, end, step, chunk, flags)
PARALLEL(GOMP_parallel_loop_nonmonotonic_guided, (LOOP, long chunk, unsigned flags), first, end, step, chunk, flags)
PARALLEL(GOMP_parallel_loop_runtime, (LOOP, unsigned flags), first, end, step, flags)
PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime, (LOOP, unsigned flags), first, end, step, flags)
// clang-format on

#define BARRIER(name)                                                                                                  \
    EXPORTED void name(void)                                                                                           \
    {                                                                                                                  \
        FIND_NEXT(name, USER);                                                                                         \
        struct Call wait = {0, 0, WaitLogBarrier};                                                                     \
        if (ownRegion)                                                                                                 \
            wait = logBegin(WaitLogBarrier, (uintptr_t)ownRegion, 0, CALLER);                                          \
        next();                                                                                                        \
        logEnd(wait, WaitLogDone, 0);                                                                                  \
    }

BARRIER(GOMP_barrier)
BARRIER(GOMP_loop_end)
BARRIER(GOMP_sections_end)

/// Its address stands for the lock of all critical sections without a name, and its name is what tables show.
static int omp_critical; // NOLINT(readability-identifier-naming)

#define LOCKING(name, parameters, arguments, lock)                                                                     \
    EXPORTED void name parameters                                                                                      \
    {                                                                                                                  \
        FIND_NEXT(name, USER);                                                                                         \
        const struct Call wait = logBegin(WaitLogMutex, (uintptr_t)(lock), 0, CALLER);                                 \
        next arguments;                                                                                                \
        logAcquire(WaitLogMutex, (uintptr_t)(lock), &wait, CALLER);                                                    \
    }

#define UNLOCKING(name, parameters, arguments, lock)                                                                   \
    EXPORTED void name parameters                                                                                      \
    {                                                                                                                  \
        FIND_NEXT(name, USER);                                                                                         \
        logRelease((uintptr_t)(lock), false, CALLER);                                                                  \
        next arguments;                                                                                                \
    }

// clang-format off
LOCKING(GOMP_critical_start, (void), (), &omp_critical)
UNLOCKING(GOMP_critical_end, (void), (), &omp_critical)
LOCKING(GOMP_critical_name_start, (void **lock), (lock), lock)
UNLOCKING(GOMP_critical_name_end, (void **lock), (lock), lock)
LOCKING(omp_set_lock, (void *lock), (lock), lock)
UNLOCKING(omp_unset_lock, (void *lock), (lock), lock)
// clang-format on
// NOLINTEND(readability-identifier-naming)
