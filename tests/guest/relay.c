/* relay ROUNDS: the threads "ping" and "pong" take turns, and each wakes the other through a pipe. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int pipes[2][2];
static int rounds;

static void *takeTurns(void *argument)
{
    const long side = (long)argument;
    char token = 0;
    pthread_setname_np(pthread_self(), side == 0 ? "ping" : "pong");
    for (int round = 0; round < rounds && read(pipes[side][0], &token, 1) == 1; ++round) {
        for (volatile int step = 0; step < 500000; ++step) {
        }
        if (write(pipes[1 - side][1], &token, 1) != 1)
            break;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[2];
    if (argc != 2 || pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0 || write(pipes[0][1], "", 1) != 1)
        return 1;
    rounds = (int)strtol(argv[1], NULL, 10);
    for (long side = 0; side < 2; ++side)
        pthread_create(&threads[side], NULL, takeTurns, (void *)side);
    for (int side = 0; side < 2; ++side)
        pthread_join(threads[side], NULL);
    return 0;
}
