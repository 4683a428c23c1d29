/* Records one phase around a sleep of 100 ms. It prints the tracer's clock in microseconds, as read before and after
 * the start and before and after the stop. */
#define _POSIX_C_SOURCE 200809L

#include <ppaml/tracer.h>

#include <stdio.h>
#include <time.h>

static void printClock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    printf("%lld ", (long long)now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

int main(void)
{
    const struct timespec pause = {0, 100000000};
    ppaml_tracer_t tracer;
    ppaml_phase_t phase;
    int status = ppaml_tracer_init_from_env(&tracer);
    if (status != 0)
        return status;
    status |= ppaml_phase_init(&tracer, &phase, "sleep");
    printClock();
    status |= ppaml_phase_start(&phase);
    printClock();
    nanosleep(&pause, NULL);
    printClock();
    status |= ppaml_phase_stop(&phase);
    printClock();
    status |= ppaml_phase_done(&phase);
    return status | ppaml_tracer_done(&tracer);
}
