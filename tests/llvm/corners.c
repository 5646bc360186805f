/* What a peephole optimiser may get wrong: aliases, weak symbols, volatile and atomic accesses, vectors, wide integers,
 * bit-fields, computed jumps and setjmp. Each line of output depends on one of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef int Quad __attribute__((vector_size(16)));

int counter = 1, other = 2;
extern int twin __attribute__((alias("counter")));
extern int missing __attribute__((weak));
static const int answer = 42;
static volatile int seed = 3;
static _Thread_local int own;
static jmp_buf escape;

static int through_alias(void)
{
    counter = 10;
    other = 30;
    twin = 20;
    return counter + other;
}

static int through_pointer(int *p, int *q)
{
    *p = 1;
    *q = 2;
    return *p;
}

static unsigned through_union(unsigned word)
{
    static union {
        unsigned word;
        unsigned char bytes[4];
        float real;
    } both;
    both.word = word;
    both.bytes[0] = 7;
    both.real = -both.real;
    return both.word + both.bytes[3];
}

static int through_escape(int n)
{
    int slots[4] = {0}, unread[4];
    static int *kept;
    kept = &slots[1];
    slots[1] = n;
    unread[n & 3] = n;
    *kept += 5;
    kept = NULL;
    memcpy(unread, slots, sizeof slots);
    return slots[1];
}

/* NOLINTBEGIN(misc-redundant-expression): it is there to be simplified */
static int on_vectors(int n)
{
    Quad a = {n, -n, 3, 4}, b = {1, 2, n, -4};
    Quad c = (a + b - b) ^ (a == a) ^ (~(a < b) & (a | a)) ^ (b - b) ^ (a - (a - b));
    return c[0] + 3 * c[1] + 5 * c[2] + 7 * c[3];
}

static long on_wide(long n)
{
    __int128 a = (__int128)n * ((__int128)1 << 70), b = (int)n;
    _BitInt(24) odd = (_BitInt(24))(n * 100000);
    return (long)((a + b - b) >> 68) + (long)(unsigned __int128)(unsigned)n + (a == a) + (long)(odd - odd + odd);
}
/* NOLINTEND(misc-redundant-expression) */

static int on_fields(int n)
{
    static struct {
        int low : 5;
        unsigned middle : 9;
        int high : 11;
    } fields;
    fields.low = n;
    fields.middle = (unsigned)n * 77;
    fields.high = fields.low * -9;
    fields.middle ^= 0x155;
    return fields.low + (int)fields.middle + fields.high;
}

static int by_labels(int n)
{
    static void *const labels[] = {&&twice, &&more, &&done};
    int total = n, next = 0;
    goto *labels[next++];
twice:
    total *= 2;
    goto *labels[next++];
more:
    total += 1;
    goto *labels[n & 2 ? 2 : next];
done:
    return total;
}

static int by_cases(int n)
{
    int fixed = 2;
    switch (fixed) {
    case 1: n += 100; break;
    case 2: n += 200; /* fall through */
    case -3: n += 1; break;
    default: n = 0;
    }
    switch ((signed char)n) {
    case -52:
    case -51: return !n ? 4 : 5;
    default: return n;
    }
}

/* The labels keep their addresses, although one starts the function and nothing jumps to the other. */
static int has_labels(int n)
{
    int never = 0;
start:;
    void *volatile first = &&start, *volatile second = &&dead;
    if (never) {
    dead:
        n += printf("%d", n);
    }
    return n + (first != 0) + (second != 0);
}

static int after_jump(int n)
{
    volatile int stage = n;
    own = 1;
    if (!setjmp(escape)) {
        stage = n + 1;
        own = 2;
        longjmp(escape, 1);
    }
    return stage + own;
}

static double sum(int count, ...)
{
    va_list terms;
    double total = -0.0;
    va_start(terms, count);
    while (count--)
        total = total * 1 - -va_arg(terms, double);
    va_end(terms);
    return total + 0.0;
}

int main(void)
{
    int cell, *nothing = &missing, *one = &counter, *two = &twin, *three = &other;
    printf("%d %d %d\n", through_alias(), through_pointer(&cell, &cell), *&answer);
    printf("%d %d %d %d\n", nothing == 0, one == two, one == three, one == 0);
    printf("%d\n", has_labels(seed));
    for (int n = -seed; n <= seed + 1; n++) {
        __atomic_store_n(&cell, n, __ATOMIC_SEQ_CST);
        printf("%x %d %d %ld ", through_union((unsigned)n * 0x1234567), through_escape(n), on_vectors(n), on_wide(n));
        printf("%d %d %d %d ", on_fields(n), by_labels(n), by_cases(n), after_jump(n));
        printf("%d %g %g\n", __atomic_fetch_add(&cell, 1, __ATOMIC_RELAXED), sum(0), sum(2, 0.5, (double)n));
    }
}
