/* A graph as a whole, and facts about its nodes. */
#include "graph/graph.h"

#include "graph/ir.h"

enum { FIRST_CAPACITY = 64 };

Graph *graph_new(Heap *heap, const OpTable *ops)
{
    Graph *graph = heap_new(heap, Graph, 1);
    graph->heap = heap;
    graph->arena.heap = heap;
    op_table_init(heap, &graph->ops, ops);
    graph->dims = dim_table_new(&graph->arena);
    graph->nodes = heap_new(heap, Node, FIRST_CAPACITY);
    graph->infos = heap_new(heap, NodeInfo, FIRST_CAPACITY);
    graph->node_capacity = FIRST_CAPACITY;
    graph->node_count = 1;
    return graph;
}

bool graph_describe_op(const Dialect *dialect, Op *op)
{
    Op known = {.name = op->name};
    if (!dialect->describe(dialect, &known))
        return false;
    known.flags |= OP_IN_DIALECT | (op->flags & OP_PROPERTIES);
    *op = known;
    return true;
}

/* The rules' table has most of its operators described already, but a declaration may have replaced that. */
static void describe(const Dialect *dialect, Op *op)
{
    if ((op->flags & (OP_IN_DIALECT | OP_DECLARED)) == OP_IN_DIALECT)
        return;
    if (!graph_describe_op(dialect, op) && !(op->flags & OP_DECLARED))
        op->flags |= OP_SOMETIMES_IMPURE;
}

void graph_set_dialect(Graph *graph, const Dialect *dialect)
{
    graph->dialect = dialect;
    for (size_t op = OP_FIRST; dialect && op < graph->ops.ops.count; op++)
        describe(dialect, &graph->ops.ops.items[op]);
}

OpId graph_intern_op(Graph *graph, Str name)
{
    size_t known = graph->ops.ops.count;
    OpId op = op_intern(&graph->arena, &graph->ops, name);
    if (op >= known && graph->dialect)
        describe(graph->dialect, &graph->ops.ops.items[op]);
    if (op >= known && graph->is_ir)
        graph->ops.ops.items[op].flags |= IR_UNDECLARED;
    return op;
}

int64_t graph_domain_version(const Graph *graph, Str name)
{
    if (graph->domains.count && str_equal(graph->domains.items[0].name, name))
        return graph->domains.items[0].version;
    uint32_t place = strmap_get(&graph->domain_index, name);
    return place ? graph->domains.items[place - 1].version : 0;
}

void graph_set_domain(Graph *graph, Str name, int64_t version)
{
    if (!strmap_get(&graph->domain_index, name)) {
        vec_push(graph->heap, &graph->domains, (Domain){arena_str(&graph->arena, name), 0});
        *strmap_at(graph->heap, &graph->domain_index, vec_last(&graph->domains).name) = (uint32_t)graph->domains.count;
    }
    graph->domains.items[strmap_get(&graph->domain_index, name) - 1].version = version;
}

const Attr *graph_attr(const Graph *graph, NodeId node, const char *name)
{
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++)
        if (extra->attrs[i].name[0] == name[0] && strcmp(extra->attrs[i].name, name) == 0)
            return &extra->attrs[i];
    return NULL;
}

static bool region_is_pure(Graph *graph, RegionId region, void *context)
{
    (void)context;
    graph_each_node (node, graph, region)
        if (!graph_is_pure(graph, node))
            return false;
    return true;
}

bool graph_proves_pure(Graph *graph, NodeId node)
{
    uint32_t flags = graph_op_of(graph, node)->flags;
    if (graph->dialect && graph_op(graph, node) >= OP_FIRST && !(flags & (OP_DECLARED | OP_PURE_CALL)) &&
        (flags & (OP_IN_DIALECT | OP_SOMETIMES_IMPURE)) != OP_IN_DIALECT && !graph->dialect->is_pure(graph, node))
        return false;
    return graph_each_nested(graph, node, region_is_pure, NULL);
}

bool graph_visit_nested(Graph *graph, NodeId node, RegionVisitor *visit, void *context)
{
    const NodeExtra *extra = graph_extra(graph, node);
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        Val list = val_as_list(&extra->attrs[i].value);
        for (uint32_t j = 0; j < list.count; j++)
            if (list.items[j].kind == VAL_REGION && !visit(graph, list.items[j].id, context))
                return false;
    }
    return true;
}

uint64_t graph_constant_bytes(const Graph *graph)
{
    uint64_t bytes = 0;
    for (NodeId node = 1; node < graph->node_count; node++) {
        if (graph_op(graph, node) == OP_CONST)
            bytes += graph_constant(graph, node)->size;
        else if (graph_op(graph, node) == OP_INPUT && graph_extra(graph, node)->initial)
            bytes += graph_extra(graph, node)->initial->size;
    }
    return bytes;
}

static bool is_free_of_effects(Graph *graph, RegionId region, void *context)
{
    (void)context;
    graph_each_node (node, graph, region)
        if (graph_is_effect(graph, node))
            return false;
    return true;
}

bool graph_holds_effect(Graph *graph, NodeId node)
{
    return !graph_each_nested(graph, node, is_free_of_effects, NULL);
}
