#include "passes/schedule/dag.h"

typedef struct Builder {
    Dag dag;
    IntMap read_by;  /* from a value to the last vertex that reads it */
    IdVec needed_by; /* for each vertex, the last one that has it among those before it */
} Builder;

static void add_before(Builder *builder, Vertex earlier)
{
    Vertex vertex = dag_end(&builder->dag) - 1;
    if (earlier && builder->needed_by.items[earlier] != vertex)
        vec_push(builder->dag.graph->heap, &builder->dag.before, earlier);
    builder->needed_by.items[earlier] = vertex;
}

static void add_read(Builder *builder, NodeId value)
{
    Dag *dag = &builder->dag;
    uint32_t *reader = intmap_at(dag->graph->heap, &builder->read_by, value);
    if (!value || *reader == dag_end(dag) - 1)
        return;
    *reader = dag_end(dag) - 1;
    vec_push(dag->graph->heap, &dag->reads, value);
    add_before(builder, dag_vertex(dag, value));
}

static bool add_captures(Graph *graph, RegionId body, void *builder)
{
    vec_each (capture, &graph_region(graph, body)->captures)
        add_read(builder, graph_operand(graph, *capture, 0));
    return true;
}

static void open_vertex(Builder *builder, NodeId node)
{
    Dag *dag = &builder->dag;
    *intmap_at(dag->graph->heap, &dag->vertices, node) = dag_end(dag);
    vec_push(dag->graph->heap, &dag->nodes, node);
    vec_push(dag->graph->heap, &builder->needed_by, 0);
}

static void close_vertex(Dag *dag)
{
    vec_push(dag->graph->heap, &dag->read_ends, (uint32_t)dag->reads.count);
    vec_push(dag->graph->heap, &dag->before_ends, (uint32_t)dag->before.count);
}

Dag dag_take(Graph *graph, RegionId region)
{
    Builder builder = {.dag = {.graph = graph, .region = region}};
    Vertex last_impure = 0;
    open_vertex(&builder, NO_NODE);
    close_vertex(&builder.dag);
    graph_each_node (node, graph, region) {
        open_vertex(&builder, node);
        for (uint32_t i = 0; i < graph_arity(graph, node); i++)
            add_read(&builder, graph_operand(graph, node, i));
        graph_each_nested(graph, node, add_captures, &builder);
        if (!graph_is_pure(graph, node)) {
            add_before(&builder, last_impure);
            last_impure = dag_end(&builder.dag) - 1;
        }
        close_vertex(&builder.dag);
    }
    intmap_free(graph->heap, &builder.read_by);
    vec_free(graph->heap, &builder.needed_by);
    return builder.dag;
}

void dag_arrange(const Dag *dag, const IdVec *order)
{
    NodeId *nodes = heap_new(dag->graph->heap, NodeId, order->count);
    for (size_t i = 0; i < order->count; i++)
        nodes[i] = dag->nodes.items[order->items[i]];
    graph_reorder(dag->graph, dag->region, nodes, order->count);
    heap_free(dag->graph->heap, nodes);
}

void dag_free(Dag *dag)
{
    Heap *heap = dag->graph->heap;
    vec_free(heap, &dag->nodes);
    intmap_free(heap, &dag->vertices);
    vec_free(heap, &dag->reads);
    vec_free(heap, &dag->before);
    vec_free(heap, &dag->read_ends);
    vec_free(heap, &dag->before_ends);
}

void dag_restore(const Dag *dag)
{
    graph_reorder(dag->graph, dag->region, dag->nodes.items + 1, dag->nodes.count - 1);
}
