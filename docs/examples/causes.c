/* One way to waste cores for each argument, to see what Corelane says about it:
     cc -O2 -g -fno-omit-frame-pointer -pthread causes.c -o causes
     corelane record -o lock.data -- ./causes lock && corelane summary lock.data */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

/* Roughly that many microseconds of work, under the function's own name. */
#define WORK(name)                                                  \
    __attribute__((noipa)) static void name(long microseconds)      \
    {                                                               \
        volatile uint64_t state = 1;                                \
        for (long turn = 0; turn < microseconds * 400; turn++)      \
            state = state * 6364136223846793005U + 1;               \
    }
WORK(compute)
WORK(load_input)
WORK(update_table)

static const char *mode;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t phase_end;

static int is(const char *name) { return strcmp(mode, name) == 0; }

static void *worker(void *number)
{
    if (is("lock")) {
        for (int turn = 0; turn < 500; turn++) {
            compute(40);
            pthread_mutex_lock(&table_lock);
            update_table(300);
            pthread_mutex_unlock(&table_lock);
        }
    } else if (is("late")) {
        for (int phase = 0; phase < 10; phase++) {
            compute((intptr_t)number == 1 ? 40000 : 10000);
            pthread_barrier_wait(&phase_end);
        }
    } else if (is("sleep")) {
        for (int turn = 0; turn < 30; turn++) {
            compute(1000);
            usleep(10000);
        }
    } else {
        compute(is("healthy") ? 600000 : 100000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    mode = argc == 2 ? argv[1] : "";
    if (!is("lock") && !is("serial") && !is("late") && !is("crowd") && !is("sleep") && !is("healthy")) {
        fputs("usage: causes lock|serial|late|crowd|sleep|healthy\n", stderr);
        return 2;
    }
    if (is("serial"))
        load_input(300000);

    const int count = get_nprocs() * (is("crowd") ? 6 : is("lock") ? 2 : 1);
    pthread_t threads[count];
    pthread_barrier_init(&phase_end, NULL, count);
    for (intptr_t number = 0; number < count; number++) {
        char name[32];
        snprintf(name, sizeof name, "worker-%d", (int)number);
        if (pthread_create(&threads[number], NULL, worker, (void *)number) != 0)
            return 1;
        pthread_setname_np(threads[number], name);
    }
    for (int number = 0; number < count; number++)
        pthread_join(threads[number], NULL);
    return 0;
}
