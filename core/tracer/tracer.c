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

enum { BufferBytes = 1 << 16, LongestEventBytes = 64 };

struct Output {
    int descriptor;
    /* The errno of the first write that failed, or 0. */
    int failure;
};

struct ppaml_tracer_state {
    pthread_mutex_t lock;
    pid_t owner;
    struct Output master;
    struct Output definitions;
    struct Output events;
    /* Absolute, since the program may change its folder before an unused events file is removed. */
    char *eventsPath;
    bool hasEvents;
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
    struct Output *const outputs[] = {&state->master, &state->definitions, &state->events};
    for (size_t index = 0; index < sizeof(outputs) / sizeof(outputs[0]); ++index) {
        struct Output *output = outputs[index];
        if (output->descriptor >= 0 && close(output->descriptor) != 0 && output->failure == 0)
            output->failure = errno;
        if (failure == 0)
            failure = output->failure;
    }
    if (state->events.descriptor >= 0 && !state->hasEvents && isOwn(state))
        unlink(state->eventsPath);
    pthread_mutex_destroy(&state->lock);
    free(state->eventsPath);
    free(state);
    return failure;
}

int ppaml_tracer_init(ppaml_tracer_t *tracer, const char *base)
{
    tracer->state = NULL;
    struct ppaml_tracer_state *state = calloc(1, sizeof(*state));
    if (!state)
        return 1;
    pthread_mutex_init(&state->lock, NULL);
    state->owner = getpid();
    state->master.descriptor = state->definitions.descriptor = state->events.descriptor = -1;
    if (!create(&state->master, base, ".otf", NULL) || !create(&state->definitions, base, ".0.def", NULL)
        || !create(&state->events, base, ".1.events", &state->eventsPath))
        return failWith(release(state), 2);

    uint64_t traceId = 0;
    /* The id only tells traces apart, so a trace without one is better than none. */
    if (getentropy(&traceId, sizeof(traceId)) != 0)
        traceId = 0;
    if (!writeText(&state->definitions, "DV1.c.5\"salmon\"\nDUI%" PRIx64 "\nDTRf4240\n", traceId))
        return failWith(release(state), 3);
    if (!writeText(&state->definitions, "DP1NM\"main\"\n"))
        return failWith(release(state), 4);
    tracer->state = state;
    return 0;
}

int ppaml_tracer_init_from_env(ppaml_tracer_t *tracer)
{
    const char *base = getenv("PPAMLTRACER_TRACE_BASE");
    tracer->state = NULL;
    return base && base[0] != '\0' ? ppaml_tracer_init(tracer, base) : failWith(EINVAL, 5);
}

static char *putHex(char *at, uint64_t value)
{
    char *const end = at + (67 - __builtin_clzll(value | 1)) / 4;
    for (char *digit = end; digit != at; value >>= 4)
        *--digit = "0123456789abcdef"[value & 15];
    return end;
}

static char *putTime(char *at, uint64_t microseconds)
{
    at = putHex(at, microseconds);
    *at++ = '\n';
    *at++ = '*';
    *at++ = '1';
    *at++ = '\n';
    return at;
}

/* The buffer always has room for one more event. */
static bool append(struct ppaml_tracer_state *state, char keyword, uint32_t id, uint64_t microseconds)
{
    if (state->events.failure != 0)
        return false;
    char *at = state->buffer + state->filled;
    if (!state->hasEvents || microseconds != state->microseconds)
        at = putTime(at, microseconds);
    *at++ = keyword;
    at = putHex(at, id);
    *at++ = '\n';
    state->microseconds = microseconds;
    state->filled = (size_t)(at - state->buffer);
    if (!state->hasEvents) {
        /* Now rather than at the end, so that the trace of a program that crashes still opens. */
        state->hasEvents = true;
        if (!writeAll(&state->master, "1:1\n", 4))
            state->events.failure = state->master.failure;
    }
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
        const char *end = putTime(state->buffer + state->filled, state->microseconds);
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
