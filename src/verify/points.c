#include "verify/points.h"

enum {
    MAX_ALL = 4096,     /* so many combinations of all values are tried, */
    MAX_OF_ENDS = 1024, /* or so many of the ends */
    HASTE = 16,         /* a search that is not thorough tries fewer by this factor */
    WALK = 256,         /* the values that each input then takes in turn */
    MAX_WALKED = 4,     /* inputs */
    MAX_NODES = 16,     /* a larger slice gets fewer trials in proportion */
};

/* Without poison; at most UINT32_MAX. */
static uint64_t size_of(IntRange range)
{
    return MIN(range.max - (uint64_t)range.min, UINT32_MAX - 1) + 1;
}

static Point point_at(IntRange range, uint64_t bits)
{
    return (Point){true, .bits = (uint64_t)int_range_wrap(range, bits)};
}

static void add_end(InputDomain *domain, Point end)
{
    for (uint32_t i = 0; i < domain->end_count; i++)
        if (domain->ends[i].bits == end.bits && !end.is_poison)
            return;
    domain->ends[domain->end_count++] = end;
}

/* The middle of an unsigned range is where its signed reading ends. */
static InputDomain domain_of(uint32_t part, IntRange range, bool has_poison)
{
    InputDomain domain = {part, range, .has_poison = has_poison};
    uint64_t min = (uint64_t)range.min, middle = min + (range.max - min) / 2;
    uint64_t ends[] = {0, 1, range.max, min, middle, middle + 1, range.max - 1, min + 1};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        add_end(&domain, point_at(range, ends[i]));
    if (has_poison)
        add_end(&domain, (Point){true, .is_poison = true});
    return domain;
}

static uint64_t choices_of(const InputDomain *domain, bool lists_all)
{
    return lists_all ? size_of(domain->range) + domain->has_poison : domain->end_count;
}

/* At most UINT32_MAX. */
static uint64_t count_combinations(const Points *points, bool lists_all)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < points->domain_count; i++)
        count = MIN(count * choices_of(&points->domains[i], lists_all), UINT32_MAX);
    return count;
}

static bool is_single(const Type *type)
{
    return !type || (type->kind == TYPE_TENSOR && type_rank(type) <= 0 && !type->contents);
}

static void find_domains(Points *points, const Slice *slice, const Palette *palette, DType guess)
{
    for (uint32_t i = 1; i < slice->parts.count; i++) {
        if (slice->parts.items[i].kind != PART_INPUT)
            continue;
        const Type *type = graph_type(slice->graph, slice->parts.items[i].value);
        DType dtype = type_dtype(type) ? type_dtype(type) : guess;
        if (is_single(type) && (dtype == DTYPE_BOOL || dtype_is_integer(dtype)))
            points->domains[points->domain_count++] =
                domain_of(i, samples_range(palette, dtype, type_dtype(type) != DTYPE_UNKNOWN), slice->has_poison);
    }
}

Points points_of(Slice *slice, const Palette *palette, DType dtype, bool is_thorough, uint64_t seed)
{
    if (slice->graph->dialect)
        return (Points){0};
    Points points = {arena_new(&slice->arena, Point, slice->parts.count),
                     arena_new(&slice->arena, InputDomain, slice->parts.count), .seed = seed};
    find_domains(&points, slice, palette, dtype);
    if (!points.domain_count)
        return points;
    uint64_t haste = (is_thorough ? 1 : HASTE) * (1 + slice->parts.count / (MAX_NODES + 1));
    uint64_t most = MAX_ALL / haste;
    points.lists_all = count_combinations(&points, true) <= most + (slice->has_poison ? most / 4 : 0);
    points.combinations = count_combinations(&points, points.lists_all);
    points.is_sampled = !points.lists_all && points.combinations > MAX_OF_ENDS / haste;
    if (points.is_sampled)
        points.combinations = MAX_OF_ENDS / haste;
    points.turns = points.combinations;
    if (is_thorough && !points.lists_all)
        points.turns += (uint64_t)WALK * MIN(points.domain_count, MAX_WALKED);
    return points;
}

static Point choice_at(const InputDomain *domain, bool lists_all, uint64_t index)
{
    if (!lists_all)
        return domain->ends[index];
    if (index == size_of(domain->range))
        return (Point){true, .is_poison = true};
    return point_at(domain->range, index);
}

static void combine(Points *points, uint64_t number)
{
    for (uint32_t i = 0; i < points->domain_count; i++) {
        const InputDomain *domain = &points->domains[i];
        uint64_t choices = choices_of(domain, points->lists_all);
        if (points->is_sampled)
            number = samples_random(&points->seed);
        points->of_parts[domain->part] = choice_at(domain, points->lists_all, number % choices);
        number /= choices;
    }
}

/* Each value of a narrow range. Of a wide one: each count of bits, each single bit, and the masks below and from it. */
static Point walked(IntRange range, uint64_t step)
{
    uint64_t bit = UINT64_C(1) << step % 64, numbers[] = {step + 1, bit, bit - 1, -bit};
    return point_at(range, size_of(range) <= WALK ? step : numbers[step / 64]);
}

/* The other inputs are at an end, or anywhere. */
static void walk(Points *points, uint64_t step)
{
    for (uint32_t i = 0; i < points->domain_count; i++) {
        const InputDomain *domain = &points->domains[i];
        uint64_t number = samples_random(&points->seed);
        Point *point = &points->of_parts[domain->part];
        if (i == step / WALK)
            *point = walked(domain->range, step % WALK);
        else if (number % 2)
            *point = domain->ends[number / 2 % (domain->end_count - domain->has_poison)];
        else
            *point = point_at(domain->range, samples_random(&points->seed));
    }
}

bool points_next(Points *points)
{
    if (points->turn == points->turns)
        return false;
    if (points->turn < points->combinations)
        combine(points, points->turn);
    else
        walk(points, points->turn - points->combinations);
    points->turn++;
    return true;
}
