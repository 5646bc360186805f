/* From the chosen e-nodes back to the graph. A node that was loaded and is chosen stays, with its name and all that
 * its file said of it. A new one stands where the first node of its class stood, or else just before its first reader.
 */
#include "graph/ir.h"
#include "saturate/state.h"

typedef struct Rebuilder {
    Saturation *saturation;
    Graph *graph;
    NodeId *values; /* for each class that is needed; for that of a fixed node, the node */
    IdVec held, seeds;
    IntMap is_unplaced; /* the nodes of the stretch */
    IntMap follows;     /* from an impure node to the one before it */
} Rebuilder;

static void find_survivors(Rebuilder *rebuilder)
{
    Saturation *saturation = rebuilder->saturation;
    EGraph *egraph = saturation->egraph;
    vec_each (loaded, &saturation->loaded) {
        EId leader = egraph_find(egraph, loaded->id);
        if ((!rebuilder->values[leader] || loaded->is_outside) &&
            saturation->choice[leader] == egraph_survivor(egraph, loaded->id))
            rebuilder->values[leader] = loaded->value;
        if (loaded->fixed)
            rebuilder->values[loaded->fixed] = loaded->value;
        vec_push(saturation->heap, &rebuilder->held, graph_retain(rebuilder->graph, loaded->value));
    }
}

static NodeId build(Rebuilder *rebuilder, EId node)
{
    Saturation *saturation = rebuilder->saturation;
    Graph *graph = rebuilder->graph;
    const EGraph *egraph = saturation->egraph;
    saturation->args.count = 0;
    for (uint32_t i = 0; i < egraph->nodes[node].arity; i++)
        vec_push(saturation->heap, &saturation->args, rebuilder->values[egraph_args(egraph, node)[i]]);
    NodeId draft = heads_draft(saturation, egraph->nodes[node].head, saturation->args.items);
    if (graph_op(graph, draft) != OP_CONST)
        graph_set_type(graph, draft, data_of(saturation, node)->type);
    graph_attach(graph, saturation->stretch.region, draft, saturation->stretch.end);
    graph->infos[draft].rule = SOME_RULE;
    if (saturation->numerics)
        numerics_add_node(saturation->numerics, draft);
    vec_push(saturation->heap, &rebuilder->held, draft);
    *intmap_at(saturation->heap, &rebuilder->is_unplaced, draft) = true;
    return draft;
}

/* Returns what stands in its place. */
static NodeId replace(Rebuilder *rebuilder, const Loaded *loaded, bool is_needed)
{
    Graph *graph = rebuilder->graph;
    NodeId from = loaded->value, to = rebuilder->values[egraph_find(rebuilder->saturation->egraph, loaded->id)];
    if (is_needed && rebuilder->saturation->numerics)
        numerics_replace(rebuilder->saturation->numerics, from, to);
    if (!is_needed || from == to || graph_op(graph, graph_producer(graph, from)) < OP_FIRST)
        return from;
    if (!intmap_get(&rebuilder->saturation->loaded_at, to)) {
        graph->infos[to].origin = graph->infos[graph_producer(graph, from)].origin;
        graph_hand_over(graph, from, to);
        if (graph->is_ir)
            ir_note_new_node(graph, to, graph_producer(graph, from));
    }
    graph_replace(graph, from, to);
    return to;
}

/* A new node that replaces nothing gets the location of a reader. */
static void pass_locations_down(Rebuilder *rebuilder)
{
    Graph *graph = rebuilder->graph;
    for (size_t i = rebuilder->held.count; i-- > rebuilder->saturation->loaded.count;) {
        NodeId node = rebuilder->held.items[i];
        if (graph_use_count(graph, node))
            ir_note_new_node(graph, node, graph_user(graph, graph->links[node].first_use));
    }
}

/* Moves the node to the end of the stretch, after all that it waits for. */
static void place(Rebuilder *rebuilder, NodeId seed, IdVec *stack)
{
    enum { PLACED, UNSEEN, OPEN };
    Saturation *saturation = rebuilder->saturation;
    vec_push(saturation->heap, stack, seed);
    while (stack->count) {
        NodeId node = graph_producer(rebuilder->graph, vec_last(stack));
        uint32_t *state = intmap_at(saturation->heap, &rebuilder->is_unplaced, node);
        if (*state == OPEN)
            graph_move_before(rebuilder->graph, node, saturation->stretch.end);
        if (*state != UNSEEN) {
            *state = PLACED;
            stack->count--;
            continue;
        }
        *state = OPEN;
        saturation->args.count = 0;
        vec_push(saturation->heap, &saturation->args, intmap_get(&rebuilder->follows, node));
        load_push_reads(saturation, node, &saturation->args);
        while (saturation->args.count)
            vec_push(saturation->heap, stack, vec_pop(&saturation->args));
    }
}

static void put_in_order(Rebuilder *rebuilder)
{
    Saturation *saturation = rebuilder->saturation;
    Graph *graph = rebuilder->graph;
    NodeId last = NO_NODE;
    vec_each (loaded, &saturation->loaded) {
        if (!loaded->fixed || !graph_has(graph, loaded->value, NODE_ATTACHED) || graph_is_pure(graph, loaded->value))
            continue;
        *intmap_at(saturation->heap, &rebuilder->follows, loaded->value) = last;
        last = loaded->value;
    }
    IdVec stack = {0};
    vec_each (seed, &rebuilder->seeds)
        if (graph_has(graph, *seed, NODE_ATTACHED))
            place(rebuilder, *seed, &stack);
}

bool write_choice(Saturation *saturation)
{
    const EGraph *egraph = saturation->egraph;
    Rebuilder rebuilder = {saturation, saturation->graph, .values = heap_new(saturation->heap, NodeId, egraph->count)};
    find_survivors(&rebuilder);
    vec_each (leader, &saturation->needed)
        if (!rebuilder.values[*leader])
            rebuilder.values[*leader] = build(&rebuilder, saturation->choice[*leader]);
    bool has_replaced = false;
    vec_each (loaded, &saturation->loaded) {
        if (loaded->is_outside)
            continue;
        bool is_needed = saturation->is_used[saturation->choice[egraph_find(egraph, loaded->id)]];
        NodeId heir = replace(&rebuilder, loaded, is_needed);
        has_replaced |= heir != loaded->value;
        *intmap_at(saturation->heap, &rebuilder.is_unplaced, graph_producer(rebuilder.graph, loaded->value)) = true;
        vec_push(saturation->heap, &rebuilder.seeds, loaded->value);
        vec_push(saturation->heap, &rebuilder.seeds, heir);
    }
    if (saturation->graph->is_ir)
        pass_locations_down(&rebuilder);
    vec_each (held, &rebuilder.held)
        graph_release(rebuilder.graph, *held);
    put_in_order(&rebuilder);
    return has_replaced;
}
