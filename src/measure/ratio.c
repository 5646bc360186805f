/* The Hodges-Lehmann estimate of the logarithm of the ratio, with the interval of Wilcoxon's signed-rank test. Both use
 * only ranks, so a run that something else disturbed counts no more than another. */
#include "measure/ratio.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* A normal variable exceeds this once in 400 times. */
#define CRITICAL_VALUE 2.807

static int by_size(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double ratio_median(double *numbers, size_t count)
{
    assert(count);
    qsort(numbers, count, sizeof *numbers, by_size);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

Ratio ratio_of_pairs(Heap *heap, const double *first, const double *second, size_t count)
{
    assert(count >= RATIO_MIN_PAIRS && count <= RATIO_MAX_PAIRS);
    size_t total = 0;
    double *averages = heap_new(heap, double, (count + 1) * count / 2);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++)
            averages[total++] = (log(first[i] / second[i]) + log(first[j] / second[j])) / 2;
    double median = ratio_median(averages, total), n = (double)count;
    double deviation = sqrt(n * (n + 1) * (2 * n + 1) / 24);
    size_t outside = (size_t)((double)total / 2 - CRITICAL_VALUE * deviation - 0.5);
    Ratio ratio = {exp(median), exp(averages[outside]), exp(averages[total - 1 - outside])};
    heap_free(heap, averages);
    return ratio;
}
