#include "graph/ranges.h"

Interval range_hull(Interval a, Interval b)
{
    return (Interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

Interval range_max(Interval a, Interval b)
{
    return (Interval){fmax(a.low, b.low), fmax(a.high, b.high)};
}

Interval range_min(Interval a, Interval b)
{
    return (Interval){fmin(a.low, b.low), fmin(a.high, b.high)};
}

Interval range_negate(Interval a)
{
    return (Interval){-a.high, -a.low};
}

Interval range_abs(Interval a)
{
    return (Interval){range_smallest(a), range_largest(a)};
}

Interval range_add(Interval a, Interval b)
{
    /* Opposite infinities give NaN, which `fmax` and `fmin` pass over. */
    return (Interval){fmax(a.low + b.low, -INFINITY), fmin(a.high + b.high, INFINITY)};
}

static Interval point_product(double a, double b)
{
    double product = a == 0 || b == 0 ? 0 : a * b;
    return (Interval){product, product};
}

Interval range_multiply(Interval a, Interval b)
{
    return range_hull(range_hull(point_product(a.low, b.low), point_product(a.low, b.high)),
                      range_hull(point_product(a.high, b.low), point_product(a.high, b.high)));
}

Interval range_invert(Interval a)
{
    if (!range_has_zero(a))
        return (Interval){1 / a.high, 1 / a.low};
    if (a.low == 0 && a.high > 0)
        return (Interval){1 / a.high, INFINITY};
    return RANGE_ALL;
}

Interval range_power(Interval base, Interval exponent)
{
    if (exponent.low == exponent.high && fmod(exponent.low, 2) == 0)
        base = range_abs(base);
    if (base.low < 0)
        return RANGE_ALL;
    double corners[] = {pow(fabs(base.low), exponent.low), pow(fabs(base.low), exponent.high),
                        pow(base.high, exponent.low), pow(base.high, exponent.high)};
    Interval range = {INFINITY, 0};
    for (int i = 0; i < 4; i++)
        range = range_hull(range, (Interval){corners[i], corners[i]});
    return range;
}

Interval range_of_sum(Interval term)
{
    return range_multiply(term, (Interval){0, INFINITY});
}

bool range_has_both_signs(Interval range)
{
    return range.low < 0 && range.high > 0;
}
