/* Symbolic dimensions, and the types that are made of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "graph/type.h"

#define TENSOR(dtype, ...) type_tensor(&arena, dtype, (int32_t)COUNT_OF(((Dim[]){__VA_ARGS__})), (Dim[]){__VA_ARGS__})

static Heap heap;
static Arena arena;
static DimTable *table;
static Dim n, m;

static int open_table(void **state)
{
    (void)state;
    heap = (Heap){0};
    arena = (Arena){.heap = &heap};
    table = dim_table_new(&arena);
    n = dim_named(table, str_of("N"));
    m = dim_named(table, str_of("M"));
    return 0;
}

static int close_table(void **state)
{
    (void)state;
    heap_close(&heap);
    return 0;
}

static const char *spelling(const Type *type)
{
    Writer out = writer_to_memory(&heap);
    type_write(&out, table, type);
    return writer_contents(&out).data;
}

static void equal_formulas_are_one_dimension(void **state)
{
    (void)state;
    Dim sum = dim_add(table, n, m), squares = dim_sub(table, dim_mul(table, n, n), dim_mul(table, m, m));
    assert_true(dim_same(dim_mul(table, sum, dim_sub(table, n, m)), squares));
    assert_true(dim_same(dim_div(table, squares, sum), dim_sub(table, n, m)));
    assert_true(dim_same(dim_sub(table, sum, m), n));
    assert_true(dim_same(dim_floor_div(table, dim_floor_div(table, n, 2), 3), dim_div(table, n, 6)));
    assert_false(dim_same(dim_mul(table, dim_div(table, n, 2), 2), n));
    assert_false(dim_same(dim_named(table, str_of("N+1")), dim_add(table, n, 1)));
}

static void what_overflows_is_unknown(void **state)
{
    (void)state;
    assert_true(dim_add(table, INT64_MAX, 1) == DIM_UNKNOWN);
    assert_true(dim_add(table, n, INT64_MAX) == DIM_UNKNOWN);
    assert_true(dim_div(table, INT64_MIN, -1) == DIM_UNKNOWN);
    assert_true(dim_div(table, n, 0) == DIM_UNKNOWN);
    Dim power = n;
    for (int i = 0; i < 10; i++)
        power = dim_mul(table, power, n);
    assert_true(power == DIM_UNKNOWN);
}

static void broadcasting_picks_no_side(void **state)
{
    (void)state;
    Dim both = dim_broadcast(table, n, m);
    assert_true(both != n && both != m && dim_same(both, dim_broadcast(table, m, n)));
    assert_true(dim_same(dim_broadcast(table, both, m), both));
    assert_true(dim_broadcast(table, dim_min(table, n, 512), n) == n);
    Dim shorter = dim_sub(table, n, 1);
    assert_true(dim_broadcast(table, dim_max(table, shorter, 0), shorter) == shorter);
    assert_true(dim_broadcast(table, n, 1) == n && dim_broadcast(table, DIM_UNKNOWN, 5) == 5);
}

enum { SIDE = 7, POINTS = SIDE * SIDE };

/* A dimension beside its value for all small N and M. */
typedef struct Sample {
    Dim dim;
    int64_t values[POINTS];
} Sample;

static uint32_t below(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % limit;
}

static Sample combine(uint32_t choice, const Sample *a, const Sample *b, int64_t divisor)
{
    Dim dims[] = {dim_add(table, a->dim, b->dim),       dim_sub(table, a->dim, b->dim), dim_mul(table, a->dim, b->dim),
                  dim_min(table, a->dim, b->dim),       dim_max(table, a->dim, b->dim), dim_div(table, a->dim, divisor),
                  dim_floor_div(table, a->dim, divisor)};
    Sample result = {.dim = dims[choice]};
    for (int i = 0; i < POINTS; i++) {
        int64_t x = a->values[i], y = b->values[i];
        result.values[i] = (int64_t[]){
            x + y, x - y, x * y, MIN(x, y), MAX(x, y), x / divisor, x / divisor - (x % divisor < 0)}[choice];
    }
    return result;
}

static void check_claims(const Sample *a, const Sample *b)
{
    int64_t min, max;
    dim_bounds(table, a->dim, &min, &max);
    bool ordered = dim_at_most(table, a->dim, b->dim), implied = dim_zero_implies(table, a->dim, b->dim);
    for (int i = 0; i < POINTS; i++) {
        assert_true(min <= a->values[i] && a->values[i] <= max);
        assert_true(!dim_same(a->dim, b->dim) || a->values[i] == b->values[i]);
        assert_true(!ordered || a->values[i] <= b->values[i]);
        assert_true(!implied || a->values[i] || !b->values[i]);
    }
}

static void claims_hold_for_all_small_sizes(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 1000; round++) {
        uint64_t seed = round;
        Sample samples[10] = {{.dim = n}, {.dim = m}, {.dim = 1}, {.dim = (Dim)below(&seed, 9) - 3}};
        for (int i = 0; i < POINTS; i++)
            for (int k = 0; k < 4; k++)
                samples[k].values[i] = k == 0 ? i % SIDE : k == 1 ? i / SIDE : samples[k].dim;
        for (uint32_t count = 4; count < COUNT_OF(samples); count++) {
            const Sample *a = &samples[count - 1 - below(&seed, 4)], *b = &samples[below(&seed, count)];
            uint32_t choice = below(&seed, 7);
            samples[count] = combine(choice, a, b, 2 + below(&seed, 3));
            for (uint32_t other = 0; other < count; other++) {
                check_claims(&samples[count], &samples[other]);
                check_claims(&samples[other], &samples[count]);
            }
        }
    }
}

static void merging_keeps_what_says_max_and_settles(void **state)
{
    (void)state;
    Dim older = dim_fresh(table), younger = dim_fresh(table);
    const Type *known = TENSOR(DTYPE_UNKNOWN, n, younger, younger, DIM_UNKNOWN, 3, n);
    const Type *other = TENSOR(DTYPE_F32, 2, m, older, older, 4, m), *merged = type_merge(&arena, table, known, other);
    assert_true(type_equal(merged, TENSOR(DTYPE_F32, 2, m, older, older, 3, n)));
    ArenaMark before = arena_mark(&arena);
    assert_ptr_equal(type_merge(&arena, table, merged, other), merged);
    assert_ptr_equal(type_merge(&arena, table, merged, known), merged);
    assert_int_equal(arena_mark(&arena).used, before.used);
}

static void anonymous_sizes_conflict_with_nothing(void **state)
{
    (void)state;
    assert_false(type_conflicts(table, TENSOR(DTYPE_F32, dim_fresh(table), 2), TENSOR(DTYPE_UNKNOWN, n, 2)));
    assert_true(type_conflicts(table, TENSOR(DTYPE_F32, m), TENSOR(DTYPE_F32, n)));
    assert_true(type_conflicts(table, TENSOR(DTYPE_F32, n), TENSOR(DTYPE_F32, n, 1)));
    assert_true(type_conflicts(table, TENSOR(DTYPE_F32, n), TENSOR(DTYPE_F16, n)));
}

static void joining_and_forgetting_weaken(void **state)
{
    (void)state;
    Dim anonymous = dim_add(table, dim_fresh(table), 1), odd = dim_add(table, dim_mul(table, n, 2), 1);
    const Type *type = TENSOR(DTYPE_F32, odd, 3, anonymous);
    assert_string_equal(spelling(type_join(&arena, type, TENSOR(DTYPE_F32, odd, 4, 5))), "f32[2*N+1, ?, ?]");
    assert_string_equal(spelling(type_join(&arena, type, TENSOR(DTYPE_F32, odd))), "f32");
    assert_true(type_equal(type_forget(&arena, table, type, FORGET_ANONYMOUS), TENSOR(DTYPE_F32, odd, 3, DIM_UNKNOWN)));
    assert_string_equal(spelling(type_forget(&arena, table, type, FORGET_SYMBOLS)), "f32[?, 3, ?]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_formulas_are_one_dimension),
        cmocka_unit_test(what_overflows_is_unknown),
        cmocka_unit_test(broadcasting_picks_no_side),
        cmocka_unit_test(claims_hold_for_all_small_sizes),
        cmocka_unit_test(merging_keeps_what_says_max_and_settles),
        cmocka_unit_test(anonymous_sizes_conflict_with_nothing),
        cmocka_unit_test(joining_and_forgetting_weaken),
    };
    return cmocka_run_group_tests(tests, open_table, close_table);
}
