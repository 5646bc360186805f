/* From a stretch of the graph to an e-graph, in which nothing is merged yet. */
#include "graph/equal.h"
#include "saturate/state.h"

/* In compiler IR, patterns see this far into what is computed before a stretch, if that has few operands. */
enum { CONTEXT_DEPTH = 3, CONTEXT_ARITY = 4 };

void load_push_reads(Saturation *saturation, NodeId node, IdVec *values)
{
    Graph *graph = saturation->graph;
    for (uint32_t i = 0; i < equal_arity(graph, node); i++)
        vec_push(saturation->heap, values, graph_operand(graph, node, i));
    size_t base = graph->walk.count;
    graph_push_outer_reads(graph, node, &graph->walk);
    for (size_t i = base; i < graph->walk.count; i++)
        vec_push(saturation->heap, values, graph->walk.items[i]);
    graph->walk.count = base;
}

static void note_loaded(Saturation *saturation, Loaded loaded)
{
    vec_push(saturation->heap, &saturation->loaded, loaded);
    *intmap_at(saturation->heap, &saturation->loaded_at, loaded.value) = (uint32_t)saturation->loaded.count;
    while (saturation->names.count <= loaded.id)
        vec_push(saturation->heap, &saturation->names, loaded.value);
    classes_note_loaded(saturation, loaded.id, loaded.value);
}

static EId load_leaf(Saturation *saturation, NodeId value, bool is_outside)
{
    const Graph *graph = saturation->graph;
    uint32_t head;
    if (graph_constant(graph, value)) {
        head = heads_of_node(saturation, value);
        saturation->heads.items[head].is_shared |= graph_use_count(graph, graph_uncaptured(graph, value)) > 1;
    } else {
        head = heads_add(saturation, (Head){OP_INPUT, .value = value}, (EHead){0});
    }
    EId id = egraph_add(saturation->egraph, head, &(EId){0});
    note_loaded(saturation, (Loaded){value, id, .is_outside = is_outside});
    return id;
}

static bool is_admitted(Saturation *saturation, NodeId node)
{
    const SaturationRequest *request = saturation->request;
    vec_each (where, request->wheres)
        if (!matcher_holds(saturation->matcher, *where, node))
            return false;
    return !request->pass->where || matcher_holds(saturation->matcher, request->pass->where - 1, node);
}

/* An output that turns out to be another value is written as a copy of it. */
static bool is_uncopiable_output(Graph *graph, NodeId node)
{
    return graph->dialect && graph->dialect->can_copy && graph_output_uses(graph, node) &&
           !graph->dialect->can_copy(graph, graph_type(graph, node));
}

static bool is_fixed(Saturation *saturation, NodeId node)
{
    Graph *graph = saturation->graph;
    return graph_has(graph, node, NODE_SEVERAL | NODE_REGIONS | NODE_PINNED) || !graph_is_pure(graph, node) ||
           is_uncopiable_output(graph, node) || !is_admitted(saturation, node);
}

static EId load_operator(Saturation *saturation, NodeId node, unsigned depth);

/* Adds the e-nodes of all that it reads to `args`. `depth` is how far outside the stretch the node lies. */
static void load_reads(Saturation *saturation, NodeId node, unsigned depth)
{
    Graph *graph = saturation->graph;
    IdVec *args = &saturation->args;
    size_t first = args->count;
    load_push_reads(saturation, node, args);
    for (size_t i = first; i < args->count; i++) {
        NodeId value = args->items[i];
        uint32_t at = intmap_get(&saturation->loaded_at, value);
        EId id = at ? saturation->loaded.items[at - 1].id : 0;
        if (value && !id && graph->is_ir && depth < CONTEXT_DEPTH && graph_op(graph, value) >= OP_FIRST &&
            graph_arity(graph, value) <= CONTEXT_ARITY && !is_fixed(saturation, value))
            id = load_operator(saturation, value, depth + 1);
        else if (value && !id)
            id = load_leaf(saturation, value, true);
        args->items[i] = id;
    }
}

static EId load_operator(Saturation *saturation, NodeId node, unsigned depth)
{
    size_t first = saturation->args.count;
    load_reads(saturation, node, depth);
    vec_push(saturation->heap, &saturation->args, 0);
    EId id = egraph_add(saturation->egraph, heads_of_node(saturation, node), saturation->args.items + first);
    saturation->args.count = first;
    note_loaded(saturation, (Loaded){node, id, .is_outside = depth > 0});
    return id;
}

/* `*last` is the last impure one. */
static void load_fixed(Saturation *saturation, NodeId node, EId *last)
{
    Graph *graph = saturation->graph;
    bool follows = !graph_is_pure(graph, node);
    if (follows)
        vec_push(saturation->heap, &saturation->args, *last);
    load_reads(saturation, node, 0);
    EHead shape = {(uint32_t)saturation->args.count, .follows = follows};
    uint32_t head = heads_add(saturation, (Head){OP_ABSENT, .value = node}, shape);
    EId fixed = egraph_add(saturation->egraph, head, saturation->args.items);
    saturation->fixed_count++;
    if (follows)
        *last = fixed;
    if (follows || graph_has(graph, node, NODE_PINNED))
        vec_push(saturation->heap, &saturation->roots, fixed);
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        head = heads_add(saturation, (Head){OP_OUTPUT, .value = value}, (EHead){.arity = 1});
        note_loaded(saturation, (Loaded){value, egraph_add(saturation->egraph, head, &fixed), .fixed = i ? 0 : fixed});
    }
}

static bool is_read_outside(Saturation *saturation, NodeId value)
{
    const Graph *graph = saturation->graph;
    graph_each_use (use, graph, value)
        if (!intmap_get(&saturation->loaded_at, graph_reader(graph, use)))
            return true;
    return false;
}

void load_stretch(Saturation *saturation)
{
    Graph *graph = saturation->graph;
    EId last = 0;
    for (NodeId node = saturation->stretch.first; node != saturation->stretch.end; node = graph->infos[node].next) {
        saturation->args.count = 0;
        if (graph_op(graph, node) < OP_FIRST)
            load_leaf(saturation, node, false);
        else if (is_fixed(saturation, node))
            load_fixed(saturation, node, &last);
        else
            load_operator(saturation, node, 0);
    }
    saturation->args.count = 0;
    if (!graph->is_ir) /* an output may be an input that nothing else reads */
        load_reads(saturation, graph_region(graph, saturation->stretch.region)->result, 0);
    vec_each (loaded, &saturation->loaded) {
        bool is_root = !(loaded->is_outside && graph->is_ir) && is_read_outside(saturation, loaded->value);
        if (is_root)
            vec_push(saturation->heap, &saturation->roots, loaded->id);
        if ((is_root && !loaded->is_outside) || (loaded->fixed && graph_is_effect(graph, loaded->value)))
            vec_push(saturation->heap, &saturation->root_values, loaded->value);
    }
    while (saturation->refreshed.count < saturation->egraph->count)
        vec_push(saturation->heap, &saturation->refreshed, saturation->ticks);
}
