/* Measures the upper half of the Mandelbrot set, with one thread for each core.
   With --interleave, the threads take the rows in turn instead of one block each. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

enum { ROWS = 500, COLUMNS = 1000, LIMIT = 2000 };
static int workers, interleave;

/* Points in the set take longest, and most of them lie in the first rows. */
__attribute__((noipa)) static long render_row(int row)
{
    long inside = 0;
    for (int column = 0; column < COLUMNS; column++) {
        const double cx = 2.5 * column / COLUMNS - 2, cy = 1.25 * row / ROWS;
        double x = 0, y = 0;
        int turns = 0;
        for (; turns < LIMIT && x * x + y * y <= 4; turns++) {
            const double next = x * x - y * y + cx;
            y = 2 * x * y + cy;
            x = next;
        }
        inside += turns == LIMIT;
    }
    return inside;
}

static void *worker(void *argument)
{
    const int number = (int)(intptr_t)argument;
    long inside = 0;
    if (interleave) {
        for (int row = number; row < ROWS; row += workers)
            inside += render_row(row);
    } else {
        for (int row = ROWS * number / workers; row < ROWS * (number + 1) / workers; row++)
            inside += render_row(row);
    }
    return (void *)inside;
}

int main(int argc, char **argv)
{
    interleave = argc > 1 && strcmp(argv[1], "--interleave") == 0;
    workers = get_nprocs();

    pthread_t threads[workers];
    for (intptr_t number = 0; number < workers; number++) {
        char name[32];
        snprintf(name, sizeof name, "worker-%d", (int)number);
        if (pthread_create(&threads[number], NULL, worker, (void *)number) != 0)
            return 1;
        pthread_setname_np(threads[number], name);
    }
    long inside = 0;
    for (int number = 0; number < workers; number++) {
        void *found = NULL;
        pthread_join(threads[number], &found);
        inside += (long)found;
    }
    printf("%ld points inside\n", inside);
    return 0;
}
