/* Sequences and optionals. */
#include "dialects/onnx/execute/internal.h"

/* A longer sequence is more likely a mistake. */
enum { MAX_PIECES = 1 << 20 };

static bool give(Step *step, Tensor *tensor)
{
    step->outputs[0] = datum_of(tensor);
    return tensor != NULL;
}

/* Takes over the reference. */
static bool append(Step *step, Tensor *item)
{
    if (!item)
        return false;
    vec_push(step->heap, &step->outputs[0].items, item);
    return item->dtype == step->outputs[0].items.items[0]->dtype;
}

static bool append_input(Step *step, uint32_t input)
{
    return step->inputs[input].tensor && append(step, tensor_retain(step->inputs[input].tensor));
}

/* The items of the first input from `start` up to `end`. */
static bool append_items(Step *step, int64_t start, int64_t end)
{
    for (int64_t i = start; i < end; i++)
        if (!append(step, tensor_retain(step->inputs[0].items.items[i])))
            return false;
    return true;
}

/* The place in the first input that another input names, or else the last. With `past_end`, that follows the items. */
static bool find_place(Step *step, uint32_t input, bool past_end, int64_t *place)
{
    int64_t count = (int64_t)step->inputs[0].items.count;
    *place = count - !past_end;
    if (step->inputs[0].kind != DATUM_SEQUENCE)
        return false;
    if (!step->inputs[input].kind)
        return ctx_need(&step->ctx, *place >= 0);
    if (!only_element(&step->inputs[input], place))
        return false;
    *place = wrap_index(*place, count);
    return ctx_need(&step->ctx, *place >= 0 && *place < count + past_end);
}

bool execute_sequence_empty(Step *step)
{
    step->outputs[0].kind = DATUM_SEQUENCE;
    return true;
}

bool execute_sequence_construct(Step *step)
{
    execute_sequence_empty(step);
    for (uint32_t i = 0; i < step->ctx.input_count; i++)
        if (!append_input(step, i))
            return false;
    return true;
}

bool execute_sequence_insert(Step *step)
{
    int64_t place, count = (int64_t)step->inputs[0].items.count;
    execute_sequence_empty(step);
    return find_place(step, 2, true, &place) && append_items(step, 0, place) && append_input(step, 1) &&
           append_items(step, place, count);
}

bool execute_sequence_erase(Step *step)
{
    int64_t place, count = (int64_t)step->inputs[0].items.count;
    execute_sequence_empty(step);
    return find_place(step, 1, false, &place) && append_items(step, 0, place) && append_items(step, place + 1, count);
}

bool execute_sequence_at(Step *step)
{
    int64_t place;
    return step->inputs[1].kind && find_place(step, 1, false, &place) &&
           give(step, tensor_retain(step->inputs[0].items.items[place]));
}

bool execute_sequence_length(Step *step)
{
    return step->inputs[0].kind == DATUM_SEQUENCE &&
           give(step, tensor_of_integer(step->heap, (int64_t)step->inputs[0].items.count));
}

/* The last chunk may be short. */
static bool split_evenly(Step *step, int64_t axis, int64_t chunk)
{
    const Tensor *x = step->inputs[0].tensor;
    int64_t length = axis_length(x, axis);
    if (chunk < 1)
        return false;
    for (int64_t start = 0; start < length; start += MIN(chunk, length))
        if (!append(step, axis_cut(step->heap, x, axis, start, MIN(chunk, length - start))))
            return false;
    return true;
}

static bool split_as_listed(Step *step, int64_t axis, const Tensor *sizes)
{
    const Tensor *x = step->inputs[0].tensor;
    int64_t start = 0;
    for (size_t i = 0; i < sizes->count; start += tensor_int(sizes, i++))
        if (!append(step, axis_cut(step->heap, x, axis, start, tensor_int(sizes, i))))
            return false;
    return start == axis_length(x, axis);
}

static bool unstack(Step *step, int64_t axis)
{
    const Tensor *x = step->inputs[0].tensor;
    for (int64_t i = 0; i < axis_length(x, axis); i++)
        if (!append(step, axis_pick(step->heap, x, axis, i)))
            return false;
    return true;
}

bool execute_split_to_sequence(Step *step)
{
    const Tensor *x = step->inputs[0].tensor, *split = step->inputs[1].tensor;
    int64_t axis = ctx_int(&step->ctx, "axis", 0);
    bool keeps = ctx_flag(&step->ctx, "keepdims", 1);
    execute_sequence_empty(step);
    if (!x || axis_length(x, axis) < 0 || axis_length(x, axis) > MAX_PIECES)
        return false;
    if (!split && keeps)
        return split_evenly(step, axis, 1);
    if (!split)
        return unstack(step, axis);
    if (!dtype_is_integer(split->dtype))
        return false;
    if (split->rank == 0) /* runtimes differ on whether the axis goes */
        return keeps && split_evenly(step, axis, tensor_int(split, 0));
    return split->rank == 1 && split_as_listed(step, axis, split);
}

bool execute_concat_from_sequence(Step *step)
{
    int64_t axis = ctx_int(&step->ctx, "axis", INT64_MAX);
    return give(step, axis_join(step, &step->inputs[0], axis, ctx_flag(&step->ctx, "new_axis", 0)));
}

bool execute_identity(Step *step)
{
    step->outputs[0] = datum_copy(step->heap, &step->inputs[0]);
    return step->inputs[0].kind != DATUM_ABSENT;
}

bool execute_optional(Step *step)
{
    if (!execute_identity(step))
        step->outputs[0].kind = DATUM_NOTHING;
    return true;
}

static bool has_element(const Datum *optional)
{
    return optional->kind == DATUM_TENSOR || optional->kind == DATUM_SEQUENCE;
}

bool execute_has_element(Step *step)
{
    return give(step, new_scalar(step->heap, DTYPE_BOOL, 0, has_element(&step->inputs[0])));
}

bool execute_get_element(Step *step)
{
    return has_element(&step->inputs[0]) && execute_identity(step);
}
