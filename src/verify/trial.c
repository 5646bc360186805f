#include "verify/trial.h"

#include "graph/dim_value.h"

enum { MAX_RESULT_BYTES = 1 << 28 };

static void put(Trial *trial, size_t part, Datum datum)
{
    datum_put(trial->slice->graph->heap, &trial->values[part], datum);
}

/* Sizes */

static Dim sized_symbol(const Trial *trial, Dim symbol)
{
    return trial->slice->trusts_names ? dim_as_named(trial->slice->graph->dims, symbol) : symbol;
}

static Dim chosen_size(void *context, Dim symbol)
{
    const Trial *trial = context;
    vec_each (binding, &trial->sizes)
        if (dim_same(binding->symbol, sized_symbol(trial, symbol)))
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
        size = !sizing.is_empty;
    else if (sizing.are_distinct)
        size += turn;
    vec_push(trial->slice->graph->heap, &trial->sizes, (Binding){sized_symbol(trial, symbol), size});
    return size;
}

static Dim size_for(Trial *trial, Dim dim)
{
    if (dim == DIM_UNKNOWN)
        return choose_size(trial, dim);
    return dim_value(trial->slice->graph->dims, dim, choose_size, trial);
}

/* Inputs */

/* A switch is a single bool, or whether an optional holds something. */
static bool choose_truth(Trial *trial, Setup *rest)
{
    bool is_on = !(rest->switches_off & 1);
    rest->switches_off >>= 1;
    trial->switches++;
    return is_on;
}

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

/* `rest` has the seed and the number of elements that are left. */
static TrialEnd make_tensor(Trial *trial, const Type *type, Setup *rest, Tensor **tensor)
{
    Slice *slice = trial->slice;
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
    if (!tensor_measure(dtype, rank, dims, &count, &size) || count > rest->max_elements)
        return TRIAL_TOO_LARGE;
    rest->max_elements -= count;
    *tensor = tensor_new(slice->graph->heap, dtype, rank, dims);
    samples_fill(*tensor, trial->palette,
                 (Draw){trial->setup.flavour, trial->setup.turn, type_dtype(type) != DTYPE_UNKNOWN, &rest->seed});
    return obey_contents(trial, type, *tensor) ? TRIAL_DONE : TRIAL_UNFIT;
}

/* The length of a sequence is chosen like the size of an axis. */
static TrialEnd make_input(Trial *trial, size_t part, Setup *rest)
{
    Graph *graph = trial->slice->graph;
    const Type *type = graph_type(graph, trial->slice->parts.items[part].value);
    Datum *input = &trial->values[part];
    if (type && type->kind == TYPE_OPTIONAL) {
        put(trial, part, (Datum){.kind = DATUM_NOTHING});
        if (!choose_truth(trial, rest))
            return TRIAL_DONE;
        type = type->element;
    }
    if (!type || type->kind != TYPE_SEQUENCE) {
        Tensor *tensor = NULL;
        TrialEnd end = make_tensor(trial, type, rest, &tensor);
        put(trial, part, datum_of(tensor));
        if (end == TRIAL_DONE && tensor->dtype == DTYPE_BOOL && tensor->count == 1 && !(type && type->contents))
            tensor_set_int(tensor, 0, choose_truth(trial, rest));
        return end;
    }
    put(trial, part, (Datum){.kind = DATUM_SEQUENCE});
    TrialEnd end = TRIAL_DONE;
    for (Dim length = size_for(trial, DIM_UNKNOWN); length > 0 && end == TRIAL_DONE; length--) {
        Tensor *item = NULL;
        end = make_tensor(trial, type->element, rest, &item);
        if (item)
            vec_push(graph->heap, &input->items, item);
    }
    return end;
}

static void set_input(Trial *trial, size_t part, Point point)
{
    Graph *graph = trial->slice->graph;
    if (point.is_poison) {
        put(trial, part, (Datum){.kind = DATUM_POISON});
        return;
    }
    DType dtype = type_dtype(graph_type(graph, trial->slice->parts.items[part].value));
    Tensor *tensor = tensor_new(graph->heap, dtype ? dtype : trial->setup.dtype, 0, NULL);
    tensor_set_int(tensor, 0, (int64_t)point.bits);
    put(trial, part, datum_of(tensor));
}

/* Computing */

static bool agrees(Trial *trial, Dim known, int64_t found)
{
    Dim expected = dim_value(trial->slice->graph->dims, known, chosen_size, trial);
    return expected == DIM_UNKNOWN || expected == found;
}

static bool tensor_fits(Trial *trial, const Type *type, const Tensor *tensor)
{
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

/* The rule may have relied on all that is known of a value, so inputs that contradict it prove nothing. */
static bool fits_type(Trial *trial, NodeId value, const Datum *datum)
{
    const Type *type = graph_type(trial->slice->graph, value);
    if (type && type->kind == TYPE_OPTIONAL)
        type = type->element;
    if (type && type->kind == TYPE_SEQUENCE) {
        if (datum->tensor)
            return false;
        type = type->element;
    }
    for (size_t i = 0; i < datum_count(datum); i++)
        if (!tensor_fits(trial, type, datum_item(datum, i)))
            return false;
    return true;
}

static Tensor **tensors_of(Slice *slice, const Datum *data, uint32_t count)
{
    Tensor **tensors = arena_alloc(&slice->arena, count, sizeof(void *));
    for (uint32_t i = 0; i < count; i++)
        tensors[i] = data[i].tensor;
    return tensors;
}

static bool has_kind(const Datum *data, uint32_t count, DatumKind kind)
{
    for (uint32_t i = 0; i < count; i++)
        if (data[i].kind == kind)
            return true;
    return false;
}

/* For an operator of a rule file. */
static bool follow_meaning(Trial *trial, const Part *part, const Datum *inputs, Datum *output)
{
    uint32_t count = part->read_count;
    if (has_kind(inputs, count, DATUM_SEQUENCE) || has_kind(inputs, count, DATUM_NOTHING))
        return false;
    Tensor *result;
    MeaningEnd end =
        matcher_meaning(trial->slice->matcher, part->value, tensors_of(trial->slice, inputs, count), &result);
    *output = datum_of(result);
    if (end == MEANING_POISON && (part->is_strict || has_kind(inputs, count, DATUM_POISON)))
        output->kind = DATUM_POISON;
    trial->is_invalid = trial->has_no_behaviour = end == MEANING_UNDEFINED && part->is_strict;
    trial->is_too_slow = end == MEANING_TOO_LONG;
    return output->kind != DATUM_ABSENT;
}

/* For a dialect that has no `execute`. */
static bool evaluate(Slice *slice, const Part *part, const Datum *inputs, Datum *outputs)
{
    Graph *graph = slice->graph;
    uint32_t count = graph_output_count(graph, part->value);
    Tensor **operands = tensors_of(slice, inputs, part->read_count), **results = tensors_of(slice, outputs, count);
    for (uint32_t i = 0; i < part->read_count; i++)
        if (inputs[i].kind && !operands[i])
            return false;
    if (!graph->dialect->evaluate(graph, part->value, operands, results, MAX_RESULT_BYTES))
        return false;
    for (uint32_t i = 0; i < count; i++)
        outputs[i] = datum_of(results[i]);
    return results[0] != NULL;
}

static bool execute(Trial *trial, const Part *part, const Datum *inputs, Datum *outputs)
{
    Graph *graph = trial->slice->graph;
    trial->stuck = part->value;
    if (graph_op_of(graph, part->value)->flags & OP_DECLARED)
        return follow_meaning(trial, part, inputs, outputs);
    if (has_kind(inputs, part->read_count, DATUM_POISON))
        return false;
    if (!graph->dialect->execute)
        return evaluate(trial->slice, part, inputs, outputs);
    Execution execution = {part->reads,
                           inputs,
                           part->read_count,
                           outputs,
                           MAX_RESULT_BYTES,
                           trial->work,
                           .max_work = trial->setup.max_work,
                           .coverage = &trial->coverage};
    bool is_done = graph->dialect->execute(graph, part->value, &execution);
    trial->work = execution.work;
    trial->is_invalid = execution.is_invalid;
    trial->is_undefined = execution.undefined != NO_NODE;
    if (trial->is_undefined)
        trial->stuck = execution.undefined;
    return is_done;
}

static bool is_same(const Datum *a, const Datum *b)
{
    for (size_t i = 0; i < datum_count(a); i++)
        if (!tensor_equal(datum_item(a, i), datum_item(b, i)))
            return false;
    return true;
}

/* The evaluator rounds only a node's result, while a runtime also rounds the terms of a sum. So those are shaken too.
 */
static bool compute_node(Trial *trial, size_t at, Shake *shake)
{
    Slice *slice = trial->slice;
    Heap *heap = slice->graph->heap;
    const Part *part = &slice->parts.items[at];
    uint32_t reads = part->read_count, count = graph_output_count(slice->graph, part->value);
    Datum *inputs = arena_new(&slice->arena, Datum, (size_t)reads + count), *outputs = inputs + reads;
    bool shakes_result = shake->kind == SHAKE_ROUNDINGS && part->rounding != ROUNDING_PINNED;
    bool shakes_terms = shakes_result && part->rounding >= ROUNDING_SUM && !part->is_exact;
    bool shakes_all = shakes_result && (part->rounding >= ROUNDING_FUNCTION || slice->regroups);
    for (uint32_t i = 0; i < reads; i++) {
        const Datum *input = &trial->values[part->operands[i]];
        inputs[i] = datum_copy(heap, input);
        if (shakes_terms) {
            shake_rounded(heap, &inputs[i], NULL, 0, shake);
            shakes_all |= !is_same(input, &inputs[i]);
        }
    }
    bool is_done = execute(trial, part, inputs, outputs);
    for (uint32_t i = 0; is_done && i < count; i++) {
        if (shakes_all)
            shake_all(heap, &outputs[i], shake);
        else if (shakes_result)
            shake_rounded(heap, &outputs[i], inputs, reads, shake);
        put(trial, at + i, outputs[i]);
    }
    for (uint32_t i = 0; i < reads; i++)
        datum_free(heap, &inputs[i]);
    if (is_done)
        trial->stuck = NO_NODE;
    return is_done;
}

/* Where the contract for floats holds, the old constants are the truth, and only new ones have been rounded. */
static Datum constant_of(const Slice *slice, const Part *part, Shake *shake)
{
    Datum constant = datum_of(tensor_retain(graph_constant(slice->graph, part->value)));
    if (part->is_exact)
        return constant;
    if (shake->kind == SHAKE_ROUNDINGS && part->is_new && slice->regroups)
        shake_all(slice->graph->heap, &constant, shake);
    else if (shake->kind == SHAKE_ROUNDINGS && (part->is_new || !slice->has_demands))
        shake_rounded(slice->graph->heap, &constant, NULL, 0, shake);
    return constant;
}

static bool compute_part(Trial *trial, size_t at, Shake *shake)
{
    const Slice *slice = trial->slice;
    const Part *part = &slice->parts.items[at];
    if (part->kind == PART_INPUT) {
        if (shake->kind == SHAKE_INPUTS)
            shake_all(slice->graph->heap, &trial->values[at], shake);
        return true;
    }
    if (part->kind == PART_CONSTANT)
        put(trial, at, constant_of(slice, part, shake));
    else if (part->kind == PART_NODE && !compute_node(trial, at, shake))
        return false;
    if (trial->values[at].kind == DATUM_POISON)
        return shake->kind == SHAKE_NONE; /* it says nothing of rounding */
    return trial->values[at].kind && (part->is_new || fits_type(trial, part->value, &trial->values[at]));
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
        const Tensor *value = trial->values[i].tensor;
        if (part->kind != PART_NODE || part->is_new || !value || !dtype_is_float(value->dtype) ||
            tensor_is_finite(value))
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
    trial->work = 0;
    trial->coverage.count = 0;
    trial->is_undefined = trial->is_invalid = trial->has_no_behaviour = trial->is_too_slow = false;
    if (!compute_side(trial, false, &shake) || (shuns_overflow && old_side_overflows(trial)))
        end = TRIAL_UNFIT;
    else if (shake.kind != SHAKE_INPUTS && !compute_side(trial, true, &shake))
        end = trial->is_invalid ? TRIAL_INVALID : TRIAL_BROKEN;
    if (trial->work > trial->setup.max_work)
        end = TRIAL_TOO_LONG;
    if (trial->is_undefined)
        end = TRIAL_UNDEFINED;
    arena_rewind(&trial->slice->arena, mark);
    return end;
}

static Datum *new_values(const Slice *slice)
{
    return heap_new(slice->graph->heap, Datum, slice->parts.count);
}

TrialEnd trial_run(Trial *trial, Setup setup)
{
    Slice *slice = trial->slice;
    if (!trial->values)
        trial->values = new_values(slice);
    trial->setup = setup;
    trial->sizes.count = 0;
    trial->switches = 0;
    trial->work = 0;
    trial->stuck = NO_NODE;
    TrialEnd end = TRIAL_DONE;
    ArenaMark mark = arena_mark(&slice->arena);
    for (size_t i = 1; i < slice->parts.count && end == TRIAL_DONE; i++)
        if (setup.points && setup.points[i].is_set)
            set_input(trial, i, setup.points[i]);
        else if (slice->parts.items[i].kind == PART_INPUT)
            end = make_input(trial, i, &setup);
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
            copy.values[i] = datum_copy(slice->graph->heap, &trial->values[i]);
    return copy;
}

void trial_free(Trial *trial)
{
    Heap *heap = trial->slice->graph->heap;
    for (size_t i = 1; trial->values && i < trial->slice->parts.count; i++)
        datum_free(heap, &trial->values[i]);
    heap_free(heap, trial->values);
    vec_free(heap, &trial->sizes);
    vec_free(heap, &trial->coverage);
}
