/* The index is not told of nodes that go: an entry is compared with the graph as it is now. */
#include "graph/symbols.h"

#include "base/hash.h"

static Str name_of(const Graph *graph, NodeId node)
{
    const Attr *attr = graph_has(graph, node, NODE_ATTACHED) ? graph_attr(graph, node, "sym_name") : NULL;
    return attr && attr->value.kind == VAL_STRING ? val_text(attr->value) : (Str){0};
}

static uint64_t key_of(RegionId region, Str name)
{
    return hash_mix(strmap_hash(name), region) >> 1;
}

void symbols_note(Graph *graph, NodeId node)
{
    Str name = name_of(graph, node);
    if (name.length)
        *intmap_at(graph->heap, &graph->symbols, key_of(graph->infos[node].region, name)) = node;
}

static void build_index(Graph *graph)
{
    intmap_at(graph->heap, &graph->symbols, 0); /* so that it exists even without symbols */
    for (NodeId node = 1; node < graph->node_count; node++)
        symbols_note(graph, node);
}

NodeId symbols_find(Graph *graph, NodeId value, Str name)
{
    if (!graph->symbols.count)
        build_index(graph);
    for (NodeId inner = value; inner && name.length; inner = graph_region_of(graph, inner)->owner) {
        RegionId region = graph->infos[inner].region;
        NodeId found = intmap_get(&graph->symbols, key_of(region, name));
        if (found && str_equal(name_of(graph, found), name) && graph->infos[found].region == region)
            return found;
    }
    return NO_NODE;
}
