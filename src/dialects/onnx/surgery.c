/* The nodes that a change of the interface needs. */
#include "dialects/onnx/surgery.h"

#include "dialects/onnx/onnx.h"

static NodeId build(Graph *graph, const char *name, NodeSpec spec)
{
    const char *why;
    spec.op = graph_intern_op(graph, str_of(name));
    spec.lenient = true;
    return onnx_dialect.build(graph, &graph->arena, &spec, &why);
}

NodeId onnx_convert(Graph *graph, NodeId value, DType dtype)
{
    Val input = val_node(value);
    Attr to = {.name = "to", .value = val_id(VAL_DTYPE, dtype)};
    return build(graph, "Cast", (NodeSpec){.inputs = &input, .input_count = 1, .attrs = &to, .attr_count = 1});
}

/* A Reshape as it was: it kept some leading and some trailing axes, and regrouped those between. */
typedef struct Regrouping {
    const Type *input, *output;
    int32_t leading, trailing;
} Regrouping;

static Regrouping find_regrouping(const Type *input, const Type *output)
{
    Regrouping was = {input, output, 0, 0};
    int32_t rank = MIN(input->rank, output->rank);
    while (was.leading < rank && dim_same(input->dims[was.leading], output->dims[was.leading]))
        was.leading++;
    while (was.leading + was.trailing < rank &&
           dim_same(input->dims[input->rank - 1 - was.trailing], output->dims[output->rank - 1 - was.trailing]))
        was.trailing++;
    return was;
}

static bool is_new_unit_axis(const Regrouping *was, int32_t axis)
{
    return axis >= was->leading && axis < was->output->rank - was->trailing && was->output->dims[axis] == 1;
}

/* The one axis of the output that held an axis of the input, or -1. Where [12, 64] became [1, 12, 64], the 12 may
 * have been a batch of 1 times 12 heads. */
static int32_t output_axis(const Regrouping *was, int32_t axis)
{
    int32_t place = was->leading;
    if (axis < was->leading)
        place = axis;
    else if (axis >= was->input->rank - was->trailing)
        place = axis + was->output->rank - was->input->rank;
    else if (was->output->rank - was->leading - was->trailing == 1)
        return place;
    else
        return -1;
    if (is_new_unit_axis(was, place - 1) || (was->input->dims[axis] == 1 && is_new_unit_axis(was, place + 1)))
        return -1;
    return place;
}

/* What the target says of an axis of the output, now that the input has the type `now`. */
static int64_t target_size(Graph *graph, const Regrouping *was, const Type *now, int32_t place)
{
    if (place < was->leading)
        return 0;
    int32_t first = was->leading, end = now->rank - was->trailing;
    if (place >= was->output->rank - was->trailing) {
        first = place + now->rank - was->output->rank;
        end = first + 1;
    }
    Dim size = 1;
    for (int32_t axis = first; axis < end; axis++)
        size = dim_mul(graph->dims, size, now->dims[axis]);
    if (dim_is_number(size))
        return size;
    if (first == place && end == first + 1)
        return 0;
    return -1;
}

static int count_holes(const int64_t *target, int32_t rank)
{
    int holes = 0;
    for (int32_t place = 0; place < rank; place++)
        holes += target[place] == -1;
    return holes;
}

/* Says whether the target has changed, and now allows for every new size. */
static bool adapt_target(Graph *graph, const Regrouping *was, const Type *now, int64_t *target)
{
    bool has_changed = false, had_hole = count_holes(target, was->output->rank);
    for (int32_t axis = 0; axis < now->rank; axis++) {
        Dim old = was->input->dims[axis];
        if (!dim_is_number(old) || old == now->dims[axis])
            continue;
        int32_t place = output_axis(was, axis);
        if (place < 0 && !had_hole)
            return false;
        /* Any other size has been computed from the input. */
        if (place >= 0 && target[place] > 0 && target[place] == was->output->dims[place]) {
            target[place] = target_size(graph, was, now, place);
            has_changed |= target[place] != was->output->dims[place];
        }
    }
    return has_changed && count_holes(target, was->output->rank) <= 1;
}

NodeId onnx_follow_resize(Graph *graph, NodeId node, const Type *old_input, const Type *old_output)
{
    if (!str_is(graph_op_of(graph, node)->name, "Reshape") || graph_arity(graph, node) != 2)
        return NO_NODE;
    NodeId input = graph_operand(graph, node, 0), shape = graph_operand(graph, node, 1);
    const Type *now = graph_type(graph, input);
    if (type_rank(old_input) <= 0 || type_rank(old_output) <= 0 || type_rank(now) != old_input->rank ||
        type_count(old_output) == 0 || type_count(graph_type(graph, shape)) != old_output->rank)
        return NO_NODE;
    const Tensor *constant = graph_constant(graph, shape);
    if (type_dtype(graph_type(graph, shape)) != DTYPE_I64 || (!constant && !type_has_numbers(graph_type(graph, shape))))
        return NO_NODE;
    int64_t *target = arena_new(&graph->arena, int64_t, (size_t)old_output->rank);
    if (constant)
        memcpy(target, constant->data, constant->size);
    else
        memcpy(target, graph_type(graph, shape)->contents, (size_t)old_output->rank * sizeof *target);
    Regrouping was = find_regrouping(old_input, old_output);
    if (!adapt_target(graph, &was, now, target))
        return NO_NODE;
    Val *sizes = arena_new(&graph->arena, Val, (size_t)old_output->rank);
    for (int32_t i = 0; i < old_output->rank; i++)
        sizes[i] = val_int(target[i]);
    Val inputs[] = {val_node(input), val_list(sizes, (size_t)old_output->rank)};
    return build(graph, "Reshape", (NodeSpec){.inputs = inputs, .input_count = COUNT_OF(inputs)});
}

/* A node that picks elements of its input, before and after the sizes have changed. */
typedef struct Picking {
    DimTable *dims;
    const Type *old_input, *old_output, *input, *output;
} Picking;

/* Of the axes that are left without so many leading and trailing ones. */
static Dim middle_count(DimTable *dims, const Type *type, int32_t leading, int32_t trailing)
{
    Dim count = 1;
    for (int32_t axis = leading; axis < type->rank - trailing; axis++)
        count = dim_mul(dims, count, type->dims[axis]);
    return count;
}

/* The node picks along `count` axes of its input, from `first` on, and keeps the others. */
static bool keeps_old_count(const Picking *picking, int64_t first, int64_t count)
{
    int32_t rank = picking->input->rank;
    if (first < 0 || first > rank || count < 1 || count > rank - first)
        return false;
    int32_t leading = (int32_t)first, trailing = rank - leading - (int32_t)count;
    Dim had = middle_count(picking->dims, picking->old_input, leading, trailing);
    Dim has = middle_count(picking->dims, picking->input, leading, trailing);
    Dim gave = middle_count(picking->dims, picking->old_output, leading, trailing);
    Dim gives = middle_count(picking->dims, picking->output, leading, trailing);
    return dim_is_number(had) && dim_is_number(has) && dim_is_number(gave) && had > 0 && has != had && gave >= had &&
           gives == gave;
}

static int64_t int_attr(const Graph *graph, NodeId node, const char *name)
{
    const Attr *attr = graph_attr(graph, node, name);
    if (attr && attr->value.kind == VAL_INT)
        return attr->value.integer;
    return 0;
}

/* As `x[-1]` and `x[-1:]` do, which suit any size. */
static bool counts_from_end(const Graph *graph, NodeId node)
{
    const Tensor *place = graph_constant(graph, graph_operand(graph, node, 1));
    return place && place->count == 1 && dtype_is_integer(place->dtype) && tensor_int(place, 0) < 0;
}

bool onnx_ignores_resize(Graph *graph, NodeId node, const Type *old_input, const Type *old_output)
{
    Picking picking = {graph->dims, old_input, old_output, graph_type(graph, graph_operand(graph, node, 0)),
                       graph_type(graph, node)};
    int32_t rank = type_rank(old_input);
    if (rank <= 0 || type_rank(picking.input) != rank || type_rank(old_output) == RANK_UNKNOWN ||
        type_rank(picking.output) != old_output->rank || counts_from_end(graph, node))
        return false;
    Str name = graph_op_of(graph, node)->name;
    if (str_is(name, "Gather")) {
        int64_t axis = int_attr(graph, node, "axis");
        if (axis < 0)
            axis += rank;
        return keeps_old_count(&picking, axis, 1);
    }
    if (str_is(name, "GatherND")) {
        const Type *indices = graph_type(graph, graph_operand(graph, node, 1));
        return type_rank(indices) > 0 && dim_is_number(indices->dims[indices->rank - 1]) &&
               keeps_old_count(&picking, int_attr(graph, node, "batch_dims"), indices->dims[indices->rank - 1]);
    }
    bool picks_on_each_axis =
        str_is(name, "Slice") || str_is(name, "Resize") || str_is(name, "GatherElements") || str_is(name, "TopK");
    for (int32_t axis = 0; picks_on_each_axis && axis < rank; axis++)
        if (keeps_old_count(&picking, axis, 1))
            return true;
    return false;
}
