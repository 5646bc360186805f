/* Gathering the nodes that a pass admits into groups, in every graph that is not a group already. */
#include "graph/group.h"
#include "passes/rules.h"
#include "passes/schedule/cluster.h"

typedef struct Gatherer {
    const PassContext *context;
    Str backend;
    int64_t min_size;
    uint32_t number; /* of the last group */
    uint64_t count;
    bool is_full; /* the graph has no room for another operator */
} Gatherer;

/* An attribute that stands for a parameter of the function around the node would mean nothing in a group. */
static bool can_move(Graph *graph, NodeId node)
{
    if (graph_op(graph, node) < OP_FIRST || graph_has(graph, node, NODE_PINNED | NODE_REGIONS) ||
        group_backend(graph_op_of(graph, node)).length || !graph_is_pure(graph, node))
        return false;
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (extra->attrs[i].value.kind == VAL_PARAMETER)
            return false;
    return true;
}

static void make_group(Gatherer *gatherer, const IdVec *nodes)
{
    const PassContext *context = gatherer->context;
    if ((int64_t)nodes->count < gatherer->min_size || gatherer->is_full)
        return;
    OpId op = group_new_op(context->graph, gatherer->backend, &gatherer->number);
    gatherer->is_full = !op;
    if (!op)
        return;
    RegionId body = group_outline(context->graph, op, nodes->items, nodes->count);
    *intmap_at(context->graph->heap, context->functions, op) = body;
    gatherer->count++;
}

static bool find_joinable(Gatherer *gatherer, const Dag *dag, bool *joinable)
{
    NodeFilter filter = gatherer->context->filter;
    bool is_any = false;
    for (Vertex vertex = 1; vertex < dag_end(dag); vertex++) {
        NodeId node = dag->nodes.items[vertex];
        joinable[vertex] = can_move(dag->graph, node) && filter.admits(filter.context, node);
        is_any |= joinable[vertex];
    }
    return is_any;
}

static void gather_region(Gatherer *gatherer, RegionId region)
{
    Heap *heap = gatherer->context->graph->heap;
    Dag dag = dag_take(gatherer->context->graph, region);
    bool *joinable = heap_new(heap, bool, dag_end(&dag));
    Vertex *leaders = heap_new(heap, Vertex, dag_end(&dag));
    IdVec order = {0}, nodes = {0};
    uint64_t count = gatherer->count;
    if (find_joinable(gatherer, &dag, joinable))
        cluster_find(&dag, joinable, &order, leaders);
    vec_each (vertex, &order) {
        if (!joinable[*vertex])
            continue;
        vec_push(heap, &nodes, dag.nodes.items[*vertex]);
        if (vertex == &vec_last(&order) || leaders[vertex[1]] != leaders[*vertex]) {
            make_group(gatherer, &nodes);
            nodes.count = 0;
        }
    }
    if (gatherer->count == count)
        dag_restore(&dag);
    vec_free(heap, &order);
    vec_free(heap, &nodes);
    heap_free(heap, leaders);
    heap_free(heap, joinable);
    dag_free(&dag);
}

uint64_t native_gather_groups(const PassContext *context)
{
    Graph *graph = context->graph;
    Gatherer gatherer = {.context = context,
                         .backend = val_text(context->options[OPTION_BACKEND]),
                         .min_size = context->options[OPTION_MIN_GROUP].integer};
    for (RegionId id = 0, end = (RegionId)graph->regions.count; id < end; id++)
        if (graph_region(graph, id)->kind != REGION_FREED &&
            !graph_region(graph, graph_outermost(graph, id))->foreign && !group_backend_of(graph, id).length)
            gather_region(&gatherer, id);
    if (gatherer.is_full)
        diag_warning(context->diags, SPAN_OF_FILE(graph->path),
                     "some nodes stay outside their groups: each group is an operator, and a graph has at most %d",
                     OP_LIMIT - OP_FIRST);
    return gatherer.count;
}
