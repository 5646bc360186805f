#include "graph/lists.h"

typedef struct NodeLists {
    Val *inputs, *outputs;
    uint32_t output_count;
} NodeLists;

typedef struct Lists {
    Vec(NodeLists) items;
    IntMap places; /* from a node's id to a place in `items`, counted from 1 */
} Lists;

static Val *new_list(Heap *heap, const NodeId *nodes, uint32_t count)
{
    Val *items = heap_new(heap, Val, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = val_node(nodes[i]);
    return items;
}

static NodeLists *find(const Graph *graph, NodeId node)
{
    uint32_t place = intmap_get(&graph->lists->places, node);
    return place ? &graph->lists->items.items[place - 1] : NULL;
}

static NodeLists *find_or_add(Graph *graph, NodeId node)
{
    if (!graph->lists)
        graph->lists = heap_new(graph->heap, Lists, 1);
    Lists *all = graph->lists;
    uint32_t *place = intmap_at(graph->heap, &all->places, node);
    if (!*place) {
        vec_push(graph->heap, &all->items, (NodeLists){0});
        *place = (uint32_t)all->items.count;
    }
    return &all->items.items[*place - 1];
}

static bool is_kept(const Graph *graph, NodeId node, uint32_t count)
{
    return count >= WIDE_NODE && graph->links && graph_has(graph, node, NODE_ATTACHED);
}

const Val *lists_of_inputs(Graph *graph, NodeId node)
{
    if (!is_kept(graph, node, graph_arity(graph, node)))
        return NULL;
    NodeLists *lists = find_or_add(graph, node);
    if (!lists->inputs)
        lists->inputs = new_list(graph->heap, graph_operands(graph, node), graph_arity(graph, node));
    return lists->inputs;
}

const Val *lists_of_outputs(Graph *graph, NodeId node)
{
    uint32_t count = graph_output_count(graph, node);
    if (!is_kept(graph, node, count))
        return NULL;
    NodeLists *lists = find_or_add(graph, node);
    if (!lists->outputs) {
        lists->outputs = new_list(graph->heap, graph_extra(graph, node)->outputs, count);
        lists->output_count = count;
    }
    return lists->output_count == count ? lists->outputs : NULL;
}

void lists_set_input(Graph *graph, NodeId node, uint32_t index, NodeId value)
{
    if (graph_arity(graph, node) < WIDE_NODE)
        return;
    NodeLists *lists = find(graph, node);
    if (lists && lists->inputs)
        lists->inputs[index] = val_node(value);
}

static void clear(Heap *heap, NodeLists *lists)
{
    heap_free(heap, lists->inputs);
    heap_free(heap, lists->outputs);
    *lists = (NodeLists){0};
}

void lists_forget(Graph *graph, NodeId node)
{
    NodeLists *lists = find(graph, node);
    if (lists)
        clear(graph->heap, lists);
}

void lists_free(Graph *graph)
{
    if (!graph->lists)
        return;
    vec_each (lists, &graph->lists->items)
        clear(graph->heap, lists);
    vec_free(graph->heap, &graph->lists->items);
    intmap_free(graph->heap, &graph->lists->places);
    heap_free(graph->heap, graph->lists);
    graph->lists = NULL;
}
