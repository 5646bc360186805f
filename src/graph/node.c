/* The pool: making and describing nodes. */
#include "graph/caches.h"
#include "graph/signature.h"

static void grow_pool(Graph *graph)
{
    if (graph->node_capacity > UINT32_MAX / 4)
        heap_exhausted(graph->heap);
    uint32_t capacity = graph->node_capacity * 2;
    graph->nodes = heap_resize(graph->heap, graph->nodes, capacity, sizeof(Node));
    graph->infos = heap_resize(graph->heap, graph->infos, capacity, sizeof(NodeInfo));
    if (graph->links)
        graph->links = heap_resize(graph->heap, graph->links, capacity, sizeof(NodeLinks));
    graph->node_capacity = capacity;
}

static NodeId new_node(Graph *graph, OpId op)
{
    NodeId node = graph->free_nodes;
    if (node) {
        assert(graph_op(graph, node) == OP_ABSENT && graph->nodes[node].refs == 0);
        graph->free_nodes = graph->nodes[node].operands[0];
    } else {
        if (graph->node_count == graph->node_capacity)
            grow_pool(graph);
        node = graph->node_count++;
    }
    graph->nodes[node] = (Node){.op = (uint16_t)op, .refs = 1};
    graph->infos[node] = (NodeInfo){.origin = node};
    if (graph->links)
        graph->links[node] = (NodeLinks){0};
    return node;
}

NodeId graph_draft(Graph *graph, OpId op, const NodeId *operands, uint32_t count)
{
    assert(op != OP_ABSENT && op < graph->ops.ops.count);
    NodeId node = new_node(graph, op);
    Node *hot = &graph->nodes[node];
    if (count > INLINE_OPERANDS) {
        hot->flags = NODE_SPILLED;
        hot->operands[0] = runs_take(graph->heap, &graph->spill_runs, count);
        hot->operands[1] = count;
        vec_reserve(graph->heap, &graph->spill, graph->spill_runs.last + 1);
    } else {
        hot->inline_count = (uint8_t)count;
    }
    NodeId *stored = graph_operands(graph, node);
    for (uint32_t i = 0; i < count; i++)
        stored[i] = graph_retain(graph, operands[i]);
    return node;
}

NodeId graph_draft_constant(Graph *graph, Tensor *tensor)
{
    NodeId node = new_node(graph, OP_CONST);
    void *pointer = tensor;
    memcpy(graph->nodes[node].operands, &pointer, sizeof pointer);
    return node;
}

NodeId graph_draft_like(Graph *graph, NodeId node, const NodeId *operands, uint32_t count)
{
    NodeId draft = graph_draft(graph, graph_op(graph, node), operands, count);
    const NodeExtra *extra = graph_extra(graph, node);
    graph_set_attrs(graph, draft, extra->attrs, extra->attr_count);
    graph_set_output_count(graph, draft, graph_output_count(graph, node));
    if (signature_of(graph, node))
        graph->infos[draft].type = graph->infos[node].type;
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph_extra(graph, graph_output(graph, node, i))->omitted)
            graph_edit_extra(graph, graph_output(graph, draft, i))->omitted = true;
    return draft;
}

void graph_set_name(Graph *graph, NodeId value, Str name)
{
    graph->infos[value].name = name.length ? name.data : NULL;
    graph->infos[value].name_length = (uint32_t)name.length;
}

const Type *graph_scalar_type(Graph *graph, DType dtype)
{
    if (!graph->scalar_types)
        graph->scalar_types = arena_new(&graph->arena, const Type *, DTYPE_LIMIT);
    if (!graph->scalar_types[dtype])
        graph->scalar_types[dtype] = type_tensor(&graph->arena, dtype, 0, NULL);
    return graph->scalar_types[dtype];
}

const Type *graph_type_of_constant(Graph *graph, NodeId value)
{
    const Tensor *tensor = graph_constant(graph, value);
    return tensor->rank ? type_of_tensor(&graph->arena, tensor) : graph_scalar_type(graph, tensor->dtype);
}

void graph_set_type(Graph *graph, NodeId value, const Type *type)
{
    if (graph_op(graph, value) != OP_CONST)
        graph->infos[value].type = type;
    caches_note_type(graph, value);
}

NodeExtra *graph_edit_extra(Graph *graph, NodeId node)
{
    NodeExtra **extra = &graph->infos[node].extra;
    if (!*extra && graph->free_extras) {
        *extra = graph->free_extras;
        graph->free_extras = (NodeExtra *)(*extra)->source;
        **extra = (NodeExtra){0};
    } else if (!*extra) {
        *extra = arena_new(&graph->arena, NodeExtra, 1);
    }
    return *extra;
}

static bool adopt_region(Graph *graph, RegionId nested, void *node)
{
    Region *region = graph_region(graph, nested);
    if (!region->owner)
        region->owner = *(NodeId *)node;
    return true;
}

void graph_set_attrs(Graph *graph, NodeId node, const Attr *attrs, uint32_t count)
{
    if (!count && !graph_has(graph, node, NODE_ATTRS))
        return;
    NodeExtra *extra = graph_edit_extra(graph, node);
    extra->attrs = attrs;
    extra->attr_count = count;
    unsigned flags = 0;
    for (uint32_t i = 0; i < count; i++) {
        flags |= NODE_ATTRS;
        Val list = val_as_list(&attrs[i].value);
        for (uint32_t j = 0; j < list.count; j++)
            if (list.items[j].kind == VAL_REGION)
                flags |= NODE_REGIONS;
    }
    graph->nodes[node].flags = (uint8_t)((graph->nodes[node].flags & ~(NODE_ATTRS | NODE_REGIONS)) | flags);
    graph_each_nested(graph, node, adopt_region, &node);
}

void graph_set_output_count(Graph *graph, NodeId node, uint32_t count)
{
    uint32_t had = graph_output_count(graph, node);
    assert(count <= had || graph_op(graph, node) != OP_OUTPUT);
    if (count <= had)
        return;
    NodeId *outputs = arena_new(&graph->arena, NodeId, count);
    for (uint32_t i = 0; i < had; i++)
        outputs[i] = graph_output(graph, node, i);
    for (uint32_t i = had; i < count; i++) {
        outputs[i] = new_node(graph, OP_OUTPUT);
        graph->nodes[outputs[i]] = (Node){OP_OUTPUT, graph->nodes[node].flags & NODE_ATTACHED, .operands = {node, i}};
        graph->infos[outputs[i]].region = graph->infos[node].region;
        if (graph->links && graph_has(graph, node, NODE_ATTACHED))
            graph->links[outputs[i]].serial = ++graph->serials;
    }
    NodeExtra *extra = graph_edit_extra(graph, node);
    extra->outputs = outputs;
    extra->output_count = count;
    graph->nodes[node].flags |= NODE_SEVERAL;
}
