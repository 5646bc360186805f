/* What follows when an input loses a fixed size: other nodes and declarations may still hold it. */
#include "analysis/refine.h"
#include "graph/stale.h"
#include "graph/uses.h"
#include "rewrite/surgery.h"

enum { MAX_SHOWN_INPUTS = 8 };

static void infer_fully(Graph *graph)
{
    refine_fully(graph, (ShapePolicy){.discard = DISCARD_ALL});
}

static Dim declared_size(const Graph *graph, const ResizedAxis *axis)
{
    return graph_extra(graph, axis->input)->declared->dims[axis->axis];
}

/* Returns the size that it had. */
static Dim declare_size(Graph *graph, const ResizedAxis *axis, Dim size)
{
    const Type *old = graph_extra(graph, axis->input)->declared;
    Type *type = type_tensor(&graph->arena, old->dtype, old->rank, old->dims);
    ((Dim *)type->dims)[axis->axis] = size;
    graph_edit_extra(graph, axis->input)->declared = type;
    return old->dims[axis->axis];
}

/* Infers the types that the graph has if the axes have these sizes. */
static void infer_with(Graph *graph, const ResizedAxes *axes, const Dim *sizes)
{
    Dim *declared = heap_new(graph->heap, Dim, axes->count);
    for (size_t i = 0; i < axes->count; i++)
        declared[i] = declare_size(graph, &axes->items[i], sizes[i]);
    infer_fully(graph);
    for (size_t i = axes->count; i-- > 0;)
        declare_size(graph, &axes->items[i], declared[i]);
    heap_free(graph->heap, declared);
}

/* Nodes that hold an old size */

/* By value. The caller frees the array. */
static const Type **types_before(Graph *graph, const ResizedAxes *axes)
{
    Dim *sizes = arena_new(&graph->arena, Dim, axes->count);
    for (size_t i = 0; i < axes->count; i++)
        sizes[i] = axes->items[i].old_size;
    infer_with(graph, axes, sizes);
    const Type **types = heap_new(graph->heap, const Type *, graph->node_count);
    for (NodeId value = 1; value < graph->node_count; value++)
        if (graph_op(graph, value) != OP_ABSENT)
            types[value] = graph_type(graph, value);
    return types;
}

static void replace_node(Graph *graph, NodeId node, NodeId draft)
{
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        NodeId operand = graph_operand(graph, draft, i);
        if (!graph_has(graph, graph_producer(graph, operand), NODE_ATTACHED))
            graph_attach(graph, MAIN_REGION, operand, node);
    }
    graph_attach(graph, MAIN_REGION, draft, node);
    graph_hand_over(graph, node, draft);
    graph_replace(graph, node, draft);
}

/* Goes through the nodes in order, so that each sees what has become of those before it. Old nodes are held to the
 * end, since `before` goes by their ids. */
static void adapt_nodes(Graph *graph, const Type **before, Diags *diags)
{
    IdVec nodes = {0};
    IntMap originals = {0}; /* of new nodes */
    graph_each_node (node, graph, MAIN_REGION)
        if (graph_op(graph, node) >= OP_FIRST)
            vec_push(graph->heap, &nodes, graph_retain(graph, node));
    NodeId first = NO_NODE;
    vec_each (node, &nodes) {
        NodeId input = graph_operand(graph, *node, 0), current = *node;
        if (input && intmap_get(&originals, input))
            input = intmap_get(&originals, input);
        NodeId draft = graph->dialect->follow_resize(graph, *node, before[input], before[*node]);
        if (draft && graph_is_used(graph, *node)) {
            replace_node(graph, *node, draft);
            *intmap_at(graph->heap, &originals, draft) = *node;
            current = draft;
            if (!first)
                first = draft;
        }
        graph_release(graph, draft);
        for (uint32_t i = 0; i < graph_output_count(graph, current); i++)
            graph_set_type(graph, graph_output(graph, current, i), NULL);
        graph->dialect->infer(graph, current);
    }
    if (first) {
        diag_warning(diags, SPAN_OF_FILE(graph->path),
                     "the %s that computes `%.*s` held an old size, and now follows its input",
                     graph_op_of(graph, first)->name.data, STR_ARG(graph_name(graph, first)));
        if (originals.count > 1)
            diag_note(diags, (Span){0}, "%zu nodes were changed in this way", (size_t)originals.count);
    }
    vec_each (node, &nodes)
        graph_release(graph, *node);
    vec_free(graph->heap, &nodes);
    intmap_free(graph->heap, &originals);
}

/* Nodes that cannot run */

static bool is_read_operation(const Graph *graph, NodeId node)
{
    return graph_op(graph, node) >= OP_FIRST && graph->nodes[node].refs > graph_has(graph, node, NODE_PINNED);
}

static bool is_impossible(Graph *graph, NodeId node)
{
    return is_read_operation(graph, node) && graph->dialect->is_impossible(graph, node);
}

static NodeId find_impossible(Graph *graph)
{
    graph_each_node (node, graph, MAIN_REGION)
        if (is_impossible(graph, node))
            return node;
    return NO_NODE;
}

static void note_input_types(Graph *graph, NodeId node, Diags *diags)
{
    Writer types = writer_to_memory(graph->heap);
    for (uint32_t i = 0; i < MIN(graph_arity(graph, node), MAX_SHOWN_INPUTS); i++) {
        if (i)
            writer_text(&types, ", ");
        type_write(&types, graph->dims, graph_type(graph, graph_operand(graph, node, i)));
    }
    diag_note(diags, (Span){0}, "its inputs are %s", writer_contents(&types).data);
    writer_free(&types);
}

bool resize_check_nodes(Graph *graph, Diags *diags)
{
    NodeId node = find_impossible(graph);
    if (!node)
        return true;
    diag_error(diags, SPAN_OF_FILE(graph->path), "with the sizes given, the %s that computes `%.*s` cannot run",
               graph_op_of(graph, node)->name.data, STR_ARG(graph_name(graph, node)));
    note_input_types(graph, node, diags);
    return false;
}

/* It is no error, since a nested graph may never run. */
static bool warn_of_nested_obstacle(Graph *graph, Diags *diags)
{
    for (NodeId node = 1; node < graph->node_count; node++) {
        if (!is_impossible(graph, node))
            continue;
        diag_warning(diags, SPAN_OF_FILE(graph->path),
                     "with the sizes given, the %s that computes `%.*s` in a nested graph cannot run",
                     graph_op_of(graph, node)->name.data, STR_ARG(graph_name(graph, node)));
        note_input_types(graph, node, diags);
        return true;
    }
    return false;
}

/* Inference proves nothing about an operator that it does not know. */
static void warn_of_unchecked(Graph *graph, const Type **before, uint32_t count, Diags *diags)
{
    for (NodeId node = 1; node < count; node++) {
        if (graph_op(graph, node) < OP_FIRST)
            continue;
        const Type *type = graph_type(graph, node);
        bool is_lost = !type || (type->kind == TYPE_TENSOR && type->rank == RANK_UNKNOWN);
        if (!is_lost || (graph->infos[node].region != MAIN_REGION && type_rank(before[node]) == RANK_UNKNOWN))
            continue;
        diag_warning(diags, SPAN_OF_FILE(graph->path),
                     "the new sizes cannot be followed through the %s that computes `%.*s`, so the model may not run",
                     graph_op_of(graph, node)->name.data, STR_ARG(graph_name(graph, node)));
        return;
    }
}

void resize_graph(Graph *graph, const ResizedAxes *axes, Diags *diags)
{
    assert(graph->links);
    stale_forget_sizes(graph);
    if (!graph->dialect || !graph->dialect->follow_resize)
        return;
    uint32_t count = graph->node_count;
    const Type **before = types_before(graph, axes);
    infer_fully(graph);
    adapt_nodes(graph, before, diags);
    infer_fully(graph);
    if (!find_impossible(graph) && !warn_of_nested_obstacle(graph, diags))
        warn_of_unchecked(graph, before, count, diags);
    stale_redeclare_outputs(graph);
    heap_free(graph->heap, (void *)before);
}

/* Symbolic sizes. Inference accepts a symbol wherever some size would do, so other sizes are tried. A model may need
 * a multiple of something, or have a largest size. */

typedef enum Trial { TRIAL_HALF, TRIAL_NEXT, TRIAL_DOUBLE, TRIAL_COUNT } Trial;

static int64_t trial_size(int64_t old, Trial trial)
{
    if (trial == TRIAL_HALF && old >= 4) /* 1 would broadcast */
        return old / 2;
    if (old > INT32_MAX)
        return old - 1;
    if (trial == TRIAL_DOUBLE && old > 0)
        return 2 * old;
    return old + 1;
}

/* Varies the axes that have the symbol of `chosen` or, for NULL, all symbolic ones. Returns NO_NODE if some trial can
 * run; else the node that stops the last, whose types the graph then has. */
static NodeId try_other_sizes(Graph *graph, const ResizedAxes *axes, const ResizedAxis *chosen)
{
    Dim *sizes = arena_new(&graph->arena, Dim, axes->count);
    NodeId obstacle = NO_NODE;
    for (Trial trial = 0; trial < TRIAL_COUNT; trial++) {
        if (!chosen && trial == TRIAL_HALF) /* one axis could gain what another loses */
            continue;
        for (size_t i = 0; i < axes->count; i++) {
            const ResizedAxis *axis = &axes->items[i];
            Dim size = declared_size(graph, axis);
            if (dim_is_number(size))
                sizes[i] = size;
            else if (!chosen || size == declared_size(graph, chosen))
                sizes[i] = trial_size(axis->old_size, trial);
            else
                sizes[i] = axis->old_size;
        }
        infer_with(graph, axes, sizes);
        obstacle = find_impossible(graph);
        if (!obstacle)
            break;
    }
    return obstacle;
}

static bool check_symbols(Graph *graph, const ResizedAxes *axes, Diags *diags)
{
    if (!try_other_sizes(graph, axes, NULL))
        return true;
    vec_each (axis, axes) {
        if (dim_is_number(declared_size(graph, axis)))
            continue;
        NodeId node = try_other_sizes(graph, axes, axis);
        if (!node)
            continue;
        diag_error(diags, SPAN_OF_FILE(graph->path),
                   "axis %d of `%.*s` cannot be symbolic: if it is %lld and not %lld, the %s that computes `%.*s` "
                   "cannot run",
                   axis->axis, STR_ARG(graph_name(graph, axis->input)),
                   (long long)trial_size(axis->old_size, TRIAL_DOUBLE), (long long)axis->old_size,
                   graph_op_of(graph, node)->name.data, STR_ARG(graph_name(graph, node)));
        note_input_types(graph, node, diags);
        return false;
    }
    return true;
}

/* Nodes that would run, but give wrong results */

/* By node: whether it depends on the elements of an input, and not just on sizes. The caller frees the array. */
static bool *find_data(Graph *graph)
{
    bool *is_data = heap_new(graph->heap, bool, graph->node_count);
    vec_each (input, &graph_region(graph, MAIN_REGION)->inputs)
        is_data[*input] = true;
    graph_each_node (node, graph, MAIN_REGION) {
        const Type *type = graph_type(graph, node);
        for (uint32_t i = 0; !(type && type->contents) && i < graph_arity(graph, node); i++)
            is_data[node] |= is_data[graph_producer(graph, graph_operand(graph, node, i))];
    }
    return is_data;
}

/* Indices, bounds or sizes that are given as data can suit any size. */
static bool is_steered_by_data(const Graph *graph, NodeId node, const bool *is_data)
{
    for (uint32_t i = 1; i < graph_arity(graph, node); i++)
        if (is_data[graph_producer(graph, graph_operand(graph, node, i))])
            return true;
    return false;
}

static NodeId find_fixed_node_in(Graph *graph, const ResizedAxes *axes, Trial trial, const Type **before,
                                 const bool *is_data)
{
    Dim *sizes = arena_new(&graph->arena, Dim, axes->count);
    for (size_t i = 0; i < axes->count; i++) {
        sizes[i] = declared_size(graph, &axes->items[i]);
        if (!dim_is_number(sizes[i]))
            sizes[i] = trial_size(axes->items[i].old_size, trial);
    }
    infer_with(graph, axes, sizes);
    graph_each_node (node, graph, MAIN_REGION)
        if (is_read_operation(graph, node) && !is_steered_by_data(graph, node, is_data) &&
            graph->dialect->ignores_resize(graph, node, before[graph_operand(graph, node, 0)], before[node]))
            return node;
    return NO_NODE;
}

/* Symbolic axes get larger sizes, at which a bound that was made for the old one shows. Twice the size may be more than
 * the model takes. */
static NodeId find_fixed_node(Graph *graph, const ResizedAxes *axes)
{
    const Type **before = types_before(graph, axes);
    bool *is_data = find_data(graph);
    NodeId found = find_fixed_node_in(graph, axes, TRIAL_DOUBLE, before, is_data);
    if (!found && find_impossible(graph))
        found = find_fixed_node_in(graph, axes, TRIAL_NEXT, before, is_data);
    heap_free(graph->heap, is_data);
    heap_free(graph->heap, (void *)before);
    return found;
}

static bool check_fixed_nodes(Graph *graph, const ResizedAxes *axes, Diags *diags)
{
    NodeId node = find_fixed_node(graph, axes);
    if (!node)
        return true;
    infer_fully(graph);
    diag_error(diags, SPAN_OF_FILE(graph->path),
               "the %s that computes `%.*s` is made for the old sizes, so results would be wrong at others",
               graph_op_of(graph, node)->name.data, STR_ARG(graph_name(graph, node)));
    note_input_types(graph, node, diags);
    diag_help(diags, "export the model again, with the new sizes or with dynamic axes");
    diag_help(diags, "or edit that node and the inputs as text, which `regraft show MODEL -o model.graph` writes");
    return false;
}

bool resize_check(Graph *graph, const ResizedAxes *axes, Diags *diags)
{
    if (!graph->dialect || !graph->dialect->follow_resize)
        return true;
    infer_fully(graph);
    return resize_check_nodes(graph, diags) && check_symbols(graph, axes, diags) &&
           check_fixed_nodes(graph, axes, diags);
}
