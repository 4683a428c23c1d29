// lockloop cost: prints the nanoseconds of two clock reads, and of a lock and unlock that nobody contends for.
// lockloop THREADS TIMES: that many threads share that many acquisitions of four locks, at a rate that is logged whole.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Locks = 4, MostThreads = 256 };

static pthread_mutex_t locks[Locks];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void spendUntil(double time)
{
    while (now() < time) {
    }
}

static void *takeLocks(void *times)
{
    for (long index = 0; index < (long)times; ++index) {
        pthread_mutex_lock(&locks[index % Locks]);
        spendUntil(now() + 200);
        pthread_mutex_unlock(&locks[index % Locks]);
        spendUntil(now() + 8500);
    }
    return NULL;
}

/// Bursts stay under the rate at which the log thins out, which would make it cheaper.
static void *printCosts(void *unused)
{
    enum { Bursts = 30, Times = 10000 };
    double clocks = 0;
    double locking = 0;
    for (int burst = 0; burst < Bursts; ++burst) {
        const double start = now();
        for (int index = 0; index < 2 * Times; ++index)
            now();
        const double middle = now();
        for (int index = 0; index < Times; ++index) {
            pthread_mutex_lock(locks);
            pthread_mutex_unlock(locks);
        }
        locking += now() - middle;
        clocks += middle - start;
        nanosleep(&(struct timespec){0, 90000000}, NULL);
    }
    printf("%f %f\n", clocks / Bursts / Times, locking / Bursts / Times);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MostThreads];
    const long count = argc > 2 ? atol(argv[1]) : 1;
    if (count < 1 || count > MostThreads)
        return 2;
    for (long index = 0; index < count; ++index)
        pthread_create(&threads[index], NULL, argc > 2 ? takeLocks : printCosts,
                       (void *)(argc > 2 ? atol(argv[2]) / count : 0));
    for (long index = 0; index < count; ++index)
        pthread_join(threads[index], NULL);
    return 0;
}
