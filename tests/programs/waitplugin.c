// A plugin that brings OpenMP's runtime to a program that has none.
long sumInParallel(void)
{
    long sum = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic)
        for (int number = 0; number < 100; ++number) {
#pragma omp critical
            sum += number;
        }
#pragma omp barrier
    }
    return sum;
}
