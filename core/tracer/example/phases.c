/* SPDX-License-Identifier: MIT */

/* Fills and sorts ever larger arrays, and records how long each step takes in phases.otf. */
#include <ppaml/tracer.h>

#include <stdio.h>
#include <stdlib.h>

enum { MostNumbers = 1 << 18 };
static int numbers[MostNumbers];

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    ppaml_tracer_t tracer;
    if (ppaml_tracer_init(&tracer, "phases") != 0) {
        perror("phases.otf");
        return 1;
    }
    ppaml_phase_t round, fill, sort;
    ppaml_phase_init(&tracer, &round, "round");
    ppaml_phase_init(&tracer, &fill, "fill");
    ppaml_phase_init(&tracer, &sort, "sort");

    for (size_t count = MostNumbers / 16; count <= MostNumbers; count *= 2) {
        ppaml_phase_start(&round);

        ppaml_phase_start(&fill);
        for (size_t index = 0; index < count; ++index)
            numbers[index] = rand();
        ppaml_phase_stop(&fill);

        ppaml_phase_start(&sort);
        qsort(numbers, count, sizeof(numbers[0]), compare);
        ppaml_phase_stop(&sort);

        ppaml_phase_stop(&round);
    }

    ppaml_phase_done(&sort);
    ppaml_phase_done(&fill);
    ppaml_phase_done(&round);
    /* A write that failed anywhere above is reported here too, so one check is enough. */
    if (ppaml_tracer_done(&tracer) != 0) {
        perror("phases.otf");
        return 1;
    }
    return 0;
}
