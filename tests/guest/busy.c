// Two threads that never wait.
#include <pthread.h>

static void *compute(void *unused)
{
    for (volatile long count = 0; count >= 0; ++count) {
    }
    return unused;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, compute, NULL);
    compute(NULL);
    return 0;
}
