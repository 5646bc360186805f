#include "inspect/verify/trial.h"

#include <math.h>

#include "graph/dim_value.h"

enum { MOST_RESULT_BYTES = 1 << 28, SHAKE_UNITS = 2 };

double trial_epsilon(DType dtype)
{
    return dtype == DTYPE_F64 ? 0x1p-52 : dtype == DTYPE_F16 ? 0x1p-10 : dtype == DTYPE_BF16 ? 0x1p-7 : 0x1p-23;
}

static void put(Trial *trial, size_t part, Tensor *tensor)
{
    tensor_release(trial->excerpt->graph->heap, trial->values[part]);
    trial->values[part] = tensor;
}

/* Sizes */

static Dim chosen_size(void *context, Dim symbol)
{
    const Trial *trial = context;
    vec_each (binding, &trial->sizes)
        if (dim_same(binding->symbol, symbol))
            return binding->size;
    return DIM_UNKNOWN;
}

static Dim choose_size(void *context, Dim symbol)
{
    Trial *trial = context;
    Dim size = chosen_size(trial, symbol);
    if (size != DIM_UNKNOWN)
        return size;
    Sizing sizing = trial->setup.sizing;
    unsigned turn = trial->sizes.count % SIZING_PERIOD;
    size = sizing.ones >> turn & 1 ? 1 : sizing.size + (sizing.are_distinct ? turn : 0);
    vec_push(trial->excerpt->graph->heap, &trial->sizes, (Binding){symbol, size});
    return size;
}

static Dim size_for(Trial *trial, Dim dim)
{
    return dim == DIM_UNKNOWN ? choose_size(trial, dim)
                              : dim_value(trial->excerpt->graph->dims, dim, choose_size, trial);
}

/* Inputs */

static bool obey_contents(Trial *trial, const Type *type, Tensor *tensor)
{
    for (size_t i = 0; type && type->contents && i < tensor->count; i++) {
        if (type->contents[i] == DIM_UNKNOWN)
            continue;
        Dim number = size_for(trial, type->contents[i]);
        if (number == DIM_UNKNOWN || !dtype_holds(tensor->dtype, number))
            return false;
        tensor_set_int(tensor, i, number);
    }
    return true;
}

static TrialEnd make_input(Trial *trial, size_t part, uint64_t *seed, size_t *room)
{
    Excerpt *excerpt = trial->excerpt;
    const Type *type = graph_type(excerpt->graph, excerpt->parts.items[part].value);
    DType dtype = type_dtype(type) ? type_dtype(type) : trial->setup.dtype;
    bool has_rank = type_rank(type) != RANK_UNKNOWN;
    uint32_t rank = (uint32_t)(has_rank ? type->rank : trial->setup.rank);
    int64_t *dims = arena_new(&excerpt->arena, int64_t, rank);
    for (uint32_t i = 0; i < rank; i++)
        if ((dims[i] = size_for(trial, has_rank ? type->dims[i] : DIM_UNKNOWN)) < 0)
            return TRIAL_UNFIT;
    size_t count, size;
    if (!tensor_measure(dtype, rank, dims, &count, &size) || count > *room)
        return TRIAL_TOO_LARGE;
    *room -= count;
    put(trial, part, tensor_new(excerpt->graph->heap, dtype, rank, dims));
    samples_fill(trial->values[part], trial->palette, trial->setup.flavour, seed);
    return obey_contents(trial, type, trial->values[part]) ? TRIAL_DONE : TRIAL_UNFIT;
}

/* Computing */

static bool agrees(Trial *trial, Dim known, int64_t found)
{
    Dim expected = dim_value(trial->excerpt->graph->dims, known, chosen_size, trial);
    return expected == DIM_UNKNOWN || expected == found;
}

/* The rule may have relied on all that is known of a value, so inputs that contradict it prove nothing. */
static bool fits_type(Trial *trial, NodeId value, const Tensor *tensor)
{
    const Type *type = graph_type(trial->excerpt->graph, value);
    if (type_dtype(type) && type_dtype(type) != tensor->dtype)
        return false;
    if (type_rank(type) == RANK_UNKNOWN)
        return true;
    bool fits = (uint32_t)type->rank == tensor->rank;
    for (uint32_t i = 0; fits && i < tensor->rank; i++)
        fits = agrees(trial, type->dims[i], tensor->dims[i]);
    for (size_t i = 0; fits && type->contents && i < tensor->count; i++)
        fits = agrees(trial, type->contents[i], tensor_int(tensor, i));
    return fits;
}

static bool compute_node(Trial *trial, size_t at)
{
    Excerpt *excerpt = trial->excerpt;
    Graph *graph = excerpt->graph;
    const Part *part = &excerpt->parts.items[at];
    uint32_t arity = graph_arity(graph, part->value), count = graph_output_count(graph, part->value);
    Tensor **inputs = arena_alloc(&excerpt->arena, (size_t)arity + count, sizeof(void *)), **outputs = inputs + arity;
    for (uint32_t i = 0; i < arity; i++)
        inputs[i] = trial->values[part->operands[i]];
    bool is_done = graph_op_of(graph, part->value)->flags & OP_DECLARED
                       ? (outputs[0] = matcher_meaning(excerpt->matcher, part->value, inputs)) != NULL
                       : graph->dialect->evaluate(graph, part->value, inputs, outputs, MOST_RESULT_BYTES);
    for (uint32_t i = 0; is_done && i < count; i++)
        put(trial, at + i, outputs[i]);
    trial->stuck = is_done ? NO_NODE : part->value;
    return is_done;
}

/* A number that leaves the lower half of its digits unused, such as 2.5, is taken to be exact. */
static bool seems_rounded(double number, double epsilon)
{
    int exponent;
    double digits = ldexp(frexp(number, &exponent), -ilogb(epsilon) / 2);
    return isfinite(number) && digits != trunc(digits);
}

static Tensor *shaken(Heap *heap, const Tensor *tensor, uint64_t shake, uint64_t *seed)
{
    Tensor *copy = tensor_new(heap, tensor->dtype, tensor->rank, tensor->dims);
    double epsilon = trial_epsilon(tensor->dtype);
    for (size_t i = 0; i < tensor->count; i++) {
        double number = tensor_float(tensor, i);
        bool is_up = shake <= 2 ? shake == 1 : samples_random(seed) & 1;
        if (seems_rounded(number, epsilon))
            number *= 1 + (is_up ? SHAKE_UNITS : -SHAKE_UNITS) * epsilon;
        tensor_set_float(copy, i, number);
    }
    return copy;
}

static bool compute_side(Trial *trial, bool is_new, uint64_t shake)
{
    Excerpt *excerpt = trial->excerpt;
    uint64_t seed = hash_mix(shake, is_new);
    for (size_t i = 1; i < excerpt->parts.count; i++) {
        const Part *part = &excerpt->parts.items[i];
        if (part->is_new != is_new || part->kind == PART_INPUT)
            continue;
        if (part->kind == PART_CONSTANT)
            put(trial, i, tensor_retain(graph_constant(excerpt->graph, part->value)));
        else if (part->kind == PART_NODE && !compute_node(trial, i))
            return false;
        if (!trial->values[i] || (!is_new && !fits_type(trial, part->value, trial->values[i])))
            return false;
        if (shake && dtype_is_float(trial->values[i]->dtype))
            put(trial, i, shaken(excerpt->graph->heap, trial->values[i], shake, &seed));
    }
    return true;
}

TrialEnd trial_compute(Trial *trial, uint64_t shake)
{
    ArenaMark mark = arena_mark(&trial->excerpt->arena);
    TrialEnd end = !compute_side(trial, false, shake)  ? TRIAL_UNFIT
                   : !compute_side(trial, true, shake) ? TRIAL_BROKEN
                                                       : TRIAL_DONE;
    arena_rewind(&trial->excerpt->arena, mark);
    return end;
}

static Tensor **new_values(const Excerpt *excerpt)
{
    return heap_alloc(excerpt->graph->heap, excerpt->parts.count, sizeof(void *));
}

TrialEnd trial_run(Trial *trial, Setup setup)
{
    Excerpt *excerpt = trial->excerpt;
    if (!trial->values)
        trial->values = new_values(excerpt);
    trial->setup = setup;
    trial->sizes.count = 0;
    trial->stuck = NO_NODE;
    TrialEnd end = TRIAL_DONE;
    ArenaMark mark = arena_mark(&excerpt->arena);
    for (size_t i = 1; i < excerpt->parts.count && end == TRIAL_DONE; i++)
        if (excerpt->parts.items[i].kind == PART_INPUT)
            end = make_input(trial, i, &setup.seed, &setup.most_elements);
    arena_rewind(&excerpt->arena, mark);
    return end == TRIAL_DONE ? trial_compute(trial, 0) : end;
}

Trial trial_copy(const Trial *trial)
{
    Excerpt *excerpt = trial->excerpt;
    Trial copy = {excerpt, trial->palette, trial->setup, .values = new_values(excerpt)};
    vec_each (binding, &trial->sizes)
        vec_push(excerpt->graph->heap, &copy.sizes, *binding);
    for (size_t i = 1; i < excerpt->parts.count; i++)
        if (excerpt->parts.items[i].kind == PART_INPUT)
            copy.values[i] = tensor_retain(trial->values[i]);
    return copy;
}

void trial_free(Trial *trial)
{
    Heap *heap = trial->excerpt->graph->heap;
    for (size_t i = 1; trial->values && i < trial->excerpt->parts.count; i++)
        put(trial, i, NULL);
    heap_free(heap, (void *)trial->values);
    vec_free(heap, &trial->sizes);
}
