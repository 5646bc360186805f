#include "verify/trial.h"

#include "graph/dim_value.h"

enum { MAX_RESULT_BYTES = 1 << 28 };

static void put(Trial *trial, size_t part, Tensor *tensor)
{
    tensor_release(trial->slice->graph->heap, trial->values[part]);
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
    size = sizing.size;
    if (sizing.ones >> turn & 1)
        size = 1;
    else if (sizing.are_distinct)
        size += turn;
    vec_push(trial->slice->graph->heap, &trial->sizes, (Binding){symbol, size});
    return size;
}

static Dim size_for(Trial *trial, Dim dim)
{
    if (dim == DIM_UNKNOWN)
        return choose_size(trial, dim);
    return dim_value(trial->slice->graph->dims, dim, choose_size, trial);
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
    Slice *slice = trial->slice;
    const Type *type = graph_type(slice->graph, slice->parts.items[part].value);
    DType dtype = type_dtype(type) ? type_dtype(type) : trial->setup.dtype;
    bool has_rank = type_rank(type) != RANK_UNKNOWN;
    uint32_t rank = (uint32_t)(has_rank ? type->rank : trial->setup.rank);
    int64_t *dims = arena_new(&slice->arena, int64_t, rank);
    for (uint32_t i = 0; i < rank; i++) {
        dims[i] = size_for(trial, has_rank ? type->dims[i] : DIM_UNKNOWN);
        if (dims[i] < 0)
            return TRIAL_UNFIT;
    }
    size_t count, size;
    if (!tensor_measure(dtype, rank, dims, &count, &size) || count > *room)
        return TRIAL_TOO_LARGE;
    *room -= count;
    put(trial, part, tensor_new(slice->graph->heap, dtype, rank, dims));
    samples_fill(trial->values[part], trial->palette,
                 (Draw){trial->setup.flavour, trial->setup.turn, type_dtype(type) != DTYPE_UNKNOWN, seed});
    return obey_contents(trial, type, trial->values[part]) ? TRIAL_DONE : TRIAL_UNFIT;
}

/* Computing */

static bool agrees(Trial *trial, Dim known, int64_t found)
{
    Dim expected = dim_value(trial->slice->graph->dims, known, chosen_size, trial);
    return expected == DIM_UNKNOWN || expected == found;
}

/* The rule may have relied on all that is known of a value, so inputs that contradict it prove nothing. */
static bool fits_type(Trial *trial, NodeId value, const Tensor *tensor)
{
    const Type *type = graph_type(trial->slice->graph, value);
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

static bool evaluate(const Slice *slice, NodeId node, Tensor *const *inputs, Tensor **outputs)
{
    Graph *graph = slice->graph;
    if (graph_op_of(graph, node)->flags & OP_DECLARED)
        return (outputs[0] = matcher_meaning(slice->matcher, node, inputs)) != NULL;
    return graph->dialect->evaluate(graph, node, inputs, outputs, MAX_RESULT_BYTES);
}

/* The evaluator rounds only a node's result, while a runtime also rounds the terms of a sum. So those are shaken too.
 */
static bool compute_node(Trial *trial, size_t at, Shake *shake)
{
    Slice *slice = trial->slice;
    Graph *graph = slice->graph;
    const Part *part = &slice->parts.items[at];
    uint32_t arity = graph_arity(graph, part->value), count = graph_output_count(graph, part->value);
    Tensor **inputs = arena_alloc(&slice->arena, (size_t)arity + count, sizeof(void *)), **outputs = inputs + arity;
    bool shakes_result = shake->kind == SHAKE_ROUNDINGS && part->rounding != ROUNDING_PINNED;
    bool shakes_terms = shakes_result && part->rounding >= ROUNDING_SUM;
    bool shakes_all = shakes_result && (part->rounding >= ROUNDING_FUNCTION || slice->regroups);
    for (uint32_t i = 0; i < arity; i++) {
        Tensor *input = trial->values[part->operands[i]];
        if (!input)
            continue;
        if (shakes_terms) {
            inputs[i] = shake_rounded(graph->heap, input, NULL, 0, shake);
            shakes_all |= !tensor_equal(input, inputs[i]);
        } else {
            inputs[i] = tensor_retain(input);
        }
    }
    bool is_done = evaluate(slice, part->value, inputs, outputs);
    for (uint32_t i = 0; is_done && i < count; i++) {
        put(trial, at + i, outputs[i]);
        if (shakes_all)
            put(trial, at + i, shake_all(graph->heap, outputs[i], shake));
        else if (shakes_result)
            put(trial, at + i, shake_rounded(graph->heap, outputs[i], inputs, arity, shake));
    }
    for (uint32_t i = 0; i < arity; i++)
        tensor_release(graph->heap, inputs[i]);
    trial->stuck = is_done ? NO_NODE : part->value;
    return is_done;
}

/* Where the contract for floats holds, the old constants are the truth, and only new ones have been rounded. */
static Tensor *constant_of(const Slice *slice, const Part *part, Shake *shake)
{
    Tensor *constant = graph_constant(slice->graph, part->value);
    if (shake->kind == SHAKE_ROUNDINGS && part->is_new && slice->regroups)
        return shake_all(slice->graph->heap, constant, shake);
    if (shake->kind == SHAKE_ROUNDINGS && (part->is_new || !slice->has_demands))
        return shake_rounded(slice->graph->heap, constant, NULL, 0, shake);
    return tensor_retain(constant);
}

static bool compute_part(Trial *trial, size_t at, Shake *shake)
{
    const Slice *slice = trial->slice;
    const Part *part = &slice->parts.items[at];
    if (part->kind == PART_INPUT) {
        if (shake->kind == SHAKE_INPUTS)
            put(trial, at, shake_all(slice->graph->heap, trial->values[at], shake));
        return true;
    }
    if (part->kind == PART_CONSTANT)
        put(trial, at, constant_of(slice, part, shake));
    else if (part->kind == PART_NODE && !compute_node(trial, at, shake))
        return false;
    return trial->values[at] && (part->is_new || fits_type(trial, part->value, trial->values[at]));
}

static bool compute_side(Trial *trial, bool is_new, Shake *shake)
{
    Slice *slice = trial->slice;
    Graph *graph = slice->graph;
    bool is_raised = is_new && slice->draft, is_done = true;
    if (is_raised)
        graph->dialect->set_version(graph, slice->new_version);
    for (size_t i = 1; i < slice->parts.count && is_done; i++)
        if (slice->parts.items[i].is_new == is_new)
            is_done = compute_part(trial, i, shake);
    if (is_raised)
        graph->dialect->set_version(graph, slice->old_version);
    return is_done;
}

static bool old_side_overflows(const Trial *trial)
{
    for (size_t i = 1; i < trial->slice->parts.count; i++) {
        const Part *part = &trial->slice->parts.items[i];
        const Tensor *value = trial->values[i];
        if (part->kind != PART_NODE || part->is_new || !dtype_is_float(value->dtype) || tensor_is_finite(value))
            continue;
        for (size_t j = 0; j < value->count; j++)
            if (isinf(tensor_float(value, j)))
                return true;
    }
    return false;
}

/* A rule that regroups may remove an overflow, and at extreme inputs any rule may. */
static bool overflow_proves_nothing(const Trial *trial)
{
    Flavour flavour = trial->setup.flavour;
    return flavour >= FLAVOUR_AT_CONSTANT || (trial->slice->regroups && flavour > FLAVOUR_NOT_FINITE);
}

TrialEnd trial_compute(Trial *trial, Shake shake)
{
    ArenaMark mark = arena_mark(&trial->slice->arena);
    bool shuns_overflow = shake.kind == SHAKE_NONE && overflow_proves_nothing(trial);
    TrialEnd end = TRIAL_DONE;
    if (!compute_side(trial, false, &shake) || (shuns_overflow && old_side_overflows(trial)))
        end = TRIAL_UNFIT;
    else if (shake.kind != SHAKE_INPUTS && !compute_side(trial, true, &shake))
        end = TRIAL_BROKEN;
    arena_rewind(&trial->slice->arena, mark);
    return end;
}

static Tensor **new_values(const Slice *slice)
{
    return heap_alloc(slice->graph->heap, slice->parts.count, sizeof(void *));
}

TrialEnd trial_run(Trial *trial, Setup setup)
{
    Slice *slice = trial->slice;
    if (!trial->values)
        trial->values = new_values(slice);
    trial->setup = setup;
    trial->sizes.count = 0;
    trial->stuck = NO_NODE;
    TrialEnd end = TRIAL_DONE;
    ArenaMark mark = arena_mark(&slice->arena);
    for (size_t i = 1; i < slice->parts.count && end == TRIAL_DONE; i++)
        if (slice->parts.items[i].kind == PART_INPUT)
            end = make_input(trial, i, &setup.seed, &setup.max_elements);
    arena_rewind(&slice->arena, mark);
    if (end != TRIAL_DONE)
        return end;
    return trial_compute(trial, (Shake){SHAKE_NONE});
}

Trial trial_copy(const Trial *trial)
{
    Slice *slice = trial->slice;
    Trial copy = {slice, trial->palette, trial->setup, .values = new_values(slice)};
    vec_each (binding, &trial->sizes)
        vec_push(slice->graph->heap, &copy.sizes, *binding);
    for (size_t i = 1; i < slice->parts.count; i++)
        if (slice->parts.items[i].kind == PART_INPUT)
            copy.values[i] = tensor_retain(trial->values[i]);
    return copy;
}

void trial_free(Trial *trial)
{
    Heap *heap = trial->slice->graph->heap;
    for (size_t i = 1; trial->values && i < trial->slice->parts.count; i++)
        put(trial, i, NULL);
    heap_free(heap, (void *)trial->values);
    vec_free(heap, &trial->sizes);
}
