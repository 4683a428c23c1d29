/* SPDX-License-Identifier: MIT */
#define _GNU_SOURCE

#include "ppaml/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const size_t ppaml_tracer_t_size = sizeof(ppaml_tracer_t);
const size_t ppaml_phase_t_size = sizeof(ppaml_phase_t);

enum { BufferBytes = 1 << 16, LongestEventBytes = 64, MostOpenPhases = 1024 };

struct Output {
    int descriptor;
    /* The errno of the first write that failed, or 0. */
    int failure;
};

/* A phase may be stopped by another thread than started it, and OTF wants both events in one process. */
struct OpenPhase {
    uint32_t id;
    uint32_t process;
};

struct ppaml_tracer_state {
    pthread_mutex_t lock;
    pid_t owner;
    struct Output master;
    struct Output definitions;
    struct Output events;
    /* The stream's own definitions: its threads, and the clocks by which it is laid beside other traces. */
    struct Output notes;
    /* Absolute, since the program may change its folder before the files of an unused stream are removed. */
    char *eventsPath;
    char *notesPath;
    bool hasEvents;
    /* Each thread is an OTF process, numbered from 1 in the order of their first events. */
    pthread_key_t processOfThread;
    uint32_t processes;
    /* Of the latest event. */
    uint32_t process;
    size_t openCount;
    struct OpenPhase open[MostOpenPhases];
    uint64_t microseconds;
    size_t filled;
    char buffer[BufferBytes];
};

static int failWith(int cause, int status)
{
    errno = cause;
    return status;
}

static bool writeAll(struct Output *output, const char *bytes, size_t count)
{
    /* A thread that was cancelled in `write` would keep the tracer's lock for ever. */
    int cancelState = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelState);
    while (count > 0 && output->failure == 0) {
        const ssize_t written = write(output->descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno != EINTR) {
            output->failure = errno;
        }
    }
    pthread_setcancelstate(cancelState, &cancelState);
    return output->failure == 0;
}

__attribute__((format(printf, 2, 3))) static bool writeText(struct Output *output, const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0) {
        output->failure = ENOMEM;
        return false;
    }
    const bool isWritten = writeAll(output, text, (size_t)length);
    free(text);
    return isWritten;
}

/* Returns the file's absolute path in `keptPath`, if that is not null. */
static bool create(struct Output *output, const char *base, const char *ending, char **keptPath)
{
    size_t length = strlen(base);
    if (length >= 4 && strcmp(base + length - 4, ".otf") == 0)
        length -= 4;
    char *folder = base[0] == '/' ? strdup("") : getcwd(NULL, 0);
    char *path = NULL;
    if (!folder || asprintf(&path, "%s/%.*s%s", folder, (int)length, base, ending) < 0)
        path = NULL;
    if (path)
        output->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (output->descriptor < 0)
        output->failure = errno;
    free(folder);
    if (keptPath)
        *keptPath = path;
    else
        free(path);
    return output->failure == 0;
}

/* A forked child runs its parent's exit handlers and destructors, which must leave the parent's files alone. */
static bool isOwn(const struct ppaml_tracer_state *state)
{
    return state->owner == getpid();
}

/* Frees the state, and returns the errno of the first file that failed, or 0. */
static int release(struct ppaml_tracer_state *state)
{
    int failure = 0;
    struct Output *const outputs[] = {&state->master, &state->definitions, &state->events, &state->notes};
    for (size_t index = 0; index < sizeof(outputs) / sizeof(outputs[0]); ++index) {
        struct Output *output = outputs[index];
        if (output->descriptor >= 0 && close(output->descriptor) != 0 && output->failure == 0)
            output->failure = errno;
        if (failure == 0)
            failure = output->failure;
    }
    if (state->events.descriptor >= 0 && !state->hasEvents && isOwn(state))
        unlink(state->eventsPath);
    if (state->notes.descriptor >= 0 && !state->hasEvents && isOwn(state))
        unlink(state->notesPath);
    pthread_key_delete(state->processOfThread);
    pthread_mutex_destroy(&state->lock);
    free(state->eventsPath);
    free(state->notesPath);
    free(state);
    return failure;
}

static int64_t nanosecondsOf(clockid_t clock)
{
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Of a few tries it takes the quickest, in which the thread was least likely to be preempted. */
static void noteClocks(struct ppaml_tracer_state *state)
{
    const clockid_t clocks[] = {CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC, CLOCK_BOOTTIME, CLOCK_REALTIME};
    for (size_t index = 0; index < sizeof(clocks) / sizeof(clocks[0]); ++index) {
        int64_t own = 0;
        int64_t value = 0;
        int64_t quickest = INT64_MAX;
        for (int attempt = 0; attempt < 3; ++attempt) {
            const int64_t before = nanosecondsOf(CLOCK_MONOTONIC_RAW);
            const int64_t other = nanosecondsOf(clocks[index]);
            const int64_t took = nanosecondsOf(CLOCK_MONOTONIC_RAW) - before;
            if (took < quickest) {
                quickest = took;
                own = index == 0 ? other : before + took / 2;
                value = other;
            }
        }
        writeText(&state->notes, "DCMT\"ppaml clock %d %" PRId64 " %" PRId64 "\"\n", (int)clocks[index], own, value);
    }
}

/* Tells a `corelane record` that runs this program where the trace is. Without one there is nothing to do. */
static void announce(const struct ppaml_tracer_state *state)
{
    const char *list = secure_getenv("PPAMLTRACER_LIST");
    struct Output output = {list ? open(list, O_WRONLY | O_APPEND | O_CLOEXEC) : -1, 0};
    if (output.descriptor < 0)
        return;
    writeAll(&output, state->eventsPath, strlen(state->eventsPath) + 1);
    close(output.descriptor);
}

int ppaml_tracer_init(ppaml_tracer_t *tracer, const char *base)
{
    tracer->state = NULL;
    struct ppaml_tracer_state *state = calloc(1, sizeof(*state));
    if (!state || pthread_key_create(&state->processOfThread, NULL) != 0) {
        free(state);
        return 1;
    }
    pthread_mutex_init(&state->lock, NULL);
    state->owner = getpid();
    state->master.descriptor = state->definitions.descriptor = state->events.descriptor = state->notes.descriptor = -1;
    if (!create(&state->master, base, ".otf", NULL) || !create(&state->definitions, base, ".0.def", NULL)
        || !create(&state->events, base, ".1.events", &state->eventsPath)
        || !create(&state->notes, base, ".1.def", &state->notesPath))
        return failWith(release(state), 2);

    uint64_t traceId = 0;
    /* The id only tells traces apart, so a trace without one is better than none. */
    if (getentropy(&traceId, sizeof(traceId)) != 0)
        traceId = 0;
    if (!writeText(&state->definitions, "DV1.c.5\"salmon\"\nDUI%" PRIx64 "\nDTRf4240\n", traceId))
        return failWith(release(state), 3);
    if (!writeText(&state->definitions, "DP1NM\"main\"\n"))
        return failWith(release(state), 4);
    noteClocks(state);
    announce(state);
    tracer->state = state;
    return 0;
}

int ppaml_tracer_init_from_env(ppaml_tracer_t *tracer)
{
    const char *base = getenv("PPAMLTRACER_TRACE_BASE");
    tracer->state = NULL;
    if (base && base[0] != '\0')
        return ppaml_tracer_init(tracer, base);
    /* A recording keeps the trace, so it can lie in the recorder's own folder meanwhile. */
    const char *list = secure_getenv("PPAMLTRACER_LIST");
    char *beside = NULL;
    if (!list || asprintf(&beside, "%s-%ld-%" PRId64, list, (long)getpid(), nanosecondsOf(CLOCK_MONOTONIC)) < 0)
        return failWith(EINVAL, 5);
    const int status = ppaml_tracer_init(tracer, beside);
    free(beside);
    return status;
}

static char *putHex(char *at, uint64_t value)
{
    char *const end = at + (67 - __builtin_clzll(value | 1)) / 4;
    for (char *digit = end; digit != at; value >>= 4)
        *--digit = "0123456789abcdef"[value & 15];
    return end;
}

static char *putTime(char *at, uint64_t microseconds, uint32_t process)
{
    at = putHex(at, microseconds);
    *at++ = '\n';
    *at++ = '*';
    at = putHex(at, process);
    *at++ = '\n';
    return at;
}

/* The master file lists each at once, so that the trace of a program that crashes still opens. */
static uint32_t processOfThisThread(struct ppaml_tracer_state *state)
{
    uint32_t process = (uint32_t)(uintptr_t)pthread_getspecific(state->processOfThread);
    if (process != 0 || !isOwn(state))
        return process != 0 ? process : 1;
    process = ++state->processes;
    pthread_setspecific(state->processOfThread, (void *)(uintptr_t)process);
    const long tid = (long)gettid();
    if (process > 1) {
        writeText(&state->notes, "DP%" PRIx32 "NM\"thread %ld\"PT1\n", process, tid);
        lseek(state->master.descriptor, -1, SEEK_CUR);
    }
    writeText(&state->notes, "DCMT\"ppaml thread %" PRIu32 " %ld %ld\"\n", process, (long)state->owner, tid);
    if (!writeText(&state->master, "%s%" PRIx32 "\n", process > 1 ? "," : "1:", process))
        state->events.failure = state->master.failure;
    return process;
}

/* A stop goes to the thread's own start of that phase or, if it has none, to the newest of any thread. */
static uint32_t processOfEvent(struct ppaml_tracer_state *state, char keyword, uint32_t id)
{
    const uint32_t own = processOfThisThread(state);
    if (keyword == 'E') {
        if (state->openCount == MostOpenPhases) {
            state->openCount /= 2;
            memmove(state->open, state->open + state->openCount, state->openCount * sizeof(state->open[0]));
        }
        state->open[state->openCount++] = (struct OpenPhase){id, own};
        return own;
    }
    struct OpenPhase *const end = state->open + state->openCount;
    struct OpenPhase *found = NULL;
    for (struct OpenPhase *phase = end; phase != state->open && !(found && found->process == own);) {
        if ((--phase)->id == id && (!found || phase->process == own))
            found = phase;
    }
    if (!found)
        return own;
    const uint32_t process = found->process;
    for (--state->openCount; found + 1 != end; ++found)
        *found = found[1];
    return process;
}

/* The buffer always has room for one more event. */
static bool append(struct ppaml_tracer_state *state, char keyword, uint32_t id, uint64_t microseconds)
{
    if (state->events.failure != 0)
        return false;
    const uint32_t process = processOfEvent(state, keyword, id);
    char *at = state->buffer + state->filled;
    if (microseconds != state->microseconds || process != state->process)
        at = putTime(at, microseconds, process);
    state->process = process;
    *at++ = keyword;
    at = putHex(at, id);
    *at++ = '\n';
    state->microseconds = microseconds;
    state->filled = (size_t)(at - state->buffer);
    state->hasEvents = true;
    if (state->filled > BufferBytes - LongestEventBytes) {
        writeAll(&state->events, state->buffer, state->filled);
        state->filled = 0;
    }
    return state->events.failure == 0;
}

static int record(const ppaml_phase_t *phase, char keyword)
{
    struct ppaml_tracer_state *state = phase->tracer ? phase->tracer->state : NULL;
    if (!state)
        return failWith(EBADF, 2);
    int status = 0;
    struct timespec now;
    /* The clock is read under the lock, so that times never run backwards in the file. */
    pthread_mutex_lock(&state->lock);
    if (clock_gettime(CLOCK_MONOTONIC_RAW, &now) != 0)
        status = 1;
    else if (!append(state, keyword, phase->id, (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000))
        status = failWith(state->events.failure, 2);
    pthread_mutex_unlock(&state->lock);
    return status;
}

int ppaml_tracer_done(ppaml_tracer_t *tracer)
{
    struct ppaml_tracer_state *state = tracer->state;
    if (!state)
        return failWith(EBADF, 1);
    tracer->state = NULL;
    if (state->hasEvents && isOwn(state)) {
        const char *end = putTime(state->buffer + state->filled, state->microseconds, state->process);
        noteClocks(state);
        writeAll(&state->events, state->buffer, (size_t)(end - state->buffer));
    }
    const int failure = release(state);
    return failure == 0 ? 0 : failWith(failure, 1);
}

int ppaml_phase_init(ppaml_tracer_t *tracer, ppaml_phase_t *phase, const char *name)
{
    static atomic_uint_least32_t lastId;
    struct ppaml_tracer_state *state = tracer->state;
    phase->tracer = NULL;
    if (!state)
        return failWith(EBADF, 1);
    char *plainName = strdup(name);
    if (!plainName)
        return 1;
    for (char *at = strpbrk(plainName, "\"\n"); at; at = strpbrk(at, "\"\n"))
        *at = ' ';

    pthread_mutex_lock(&state->lock);
    phase->id = atomic_fetch_add(&lastId, 1) + 1;
    writeText(&state->definitions, "DF%" PRIx32 "G0NM\"%s\"\n", phase->id, plainName);
    const int failure = state->definitions.failure;
    pthread_mutex_unlock(&state->lock);
    free(plainName);
    if (failure != 0)
        return failWith(failure, 1);
    phase->tracer = tracer;
    return 0;
}

int ppaml_phase_start(ppaml_phase_t *phase)
{
    return record(phase, 'E');
}

int ppaml_phase_stop(ppaml_phase_t *phase)
{
    return record(phase, 'L');
}

int ppaml_phase_done(ppaml_phase_t *phase)
{
    phase->tracer = NULL;
    return 0;
}
