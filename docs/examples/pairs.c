/* Counts the pairs of points that lie close together, with one thread for each core.
   With any argument, the threads take the rows in turn instead of one block each. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysinfo.h>

enum { POINTS = 30000 };
static double x[POINTS], y[POINTS];
static int workers, interleave;

/* A row compares its point with all earlier ones, so later rows take longer. */
__attribute__((noipa)) static long close_pairs_in_row(int row)
{
    long pairs = 0;
    for (int other = 0; other < row; other++) {
        const double dx = x[row] - x[other], dy = y[row] - y[other];
        pairs += dx * dx + dy * dy < 0.0001;
    }
    return pairs;
}

static void *worker(void *argument)
{
    const int number = (int)(intptr_t)argument;
    long pairs = 0;
    if (interleave) {
        for (int row = number; row < POINTS; row += workers)
            pairs += close_pairs_in_row(row);
    } else {
        for (int row = POINTS * number / workers; row < POINTS * (number + 1) / workers; row++)
            pairs += close_pairs_in_row(row);
    }
    return (void *)pairs;
}

int main(int argc, char **argv)
{
    interleave = argc > 1 && argv[1];
    workers = get_nprocs();
    for (int point = 0; point < POINTS; point++)
        x[point] = drand48(), y[point] = drand48();

    pthread_t threads[workers];
    for (intptr_t number = 0; number < workers; number++) {
        char name[32];
        snprintf(name, sizeof name, "worker-%d", (int)number);
        if (pthread_create(&threads[number], NULL, worker, (void *)number) != 0)
            return 1;
        pthread_setname_np(threads[number], name);
    }
    long pairs = 0;
    for (int number = 0; number < workers; number++) {
        void *found = NULL;
        pthread_join(threads[number], &found);
        pairs += (long)found;
    }
    printf("%ld close pairs\n", pairs);
    return 0;
}
