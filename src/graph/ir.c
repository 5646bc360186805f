#include "graph/ir.h"

#include "graph/signature.h"

void ir_enable(Graph *graph)
{
    assert(!graph->dialect);
    graph->is_ir = true;
    for (size_t op = OP_FIRST; op < graph->ops.ops.count; op++)
        if (!(graph->ops.ops.items[op].flags & OP_DECLARED))
            graph->ops.ops.items[op].flags |= IR_UNDECLARED;
}

static void note_outer_reads(Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        for (NodeId inner = node; operand && graph->infos[inner].region != graph->infos[operand].region;) {
            inner = graph_region_of(graph, inner)->owner;
            assert(inner);
            graph->ops.ops.items[graph_op(graph, inner)].flags &= ~(uint32_t)OP_ISOLATED;
        }
    }
}

static uint64_t typed_key(OpId op, const Type *type)
{
    return (uint64_t)op << 48 | (uint64_t)type->dtype << 32 | (uint32_t)type->rank;
}

/* The body of a module, which stands at the top and has no inputs, needs no terminator. */
static bool ends_block(const Graph *graph, NodeId node)
{
    const Region *region = graph_region_of(graph, node);
    NodeId next = graph->infos[node].next;
    if (next ? graph_op(graph, next) != OP_BLOCK : region->kind != REGION_NESTED)
        return false;
    return !graph_has(graph, node, NODE_REGIONS) && (region->parent != MAIN_REGION || region->inputs.count);
}

static uint32_t traits_of(Graph *graph, NodeId node)
{
    const Type *type = graph_type(graph, node);
    if (type)
        return type_equal(type, graph_type(graph, graph_operand(graph, node, 0))) ? OP_KEEPS_TYPE : 0;
    if (graph->nodes[node].refs > 1 || graph_has(graph, node, NODE_SEVERAL))
        return 0;
    return ends_block(graph, node) ? OP_NO_RESULT | OP_ENDS_BLOCKS : OP_NO_RESULT;
}

void ir_learn_operators(Graph *graph)
{
    enum { TRAITS = OP_KEEPS_TYPE | OP_NO_RESULT | OP_ENDS_BLOCKS };
    bool *is_seen = heap_new(graph->heap, bool, graph->ops.ops.count);
    for (NodeId node = 1; node < graph->node_count; node++) {
        OpId op = graph_op(graph, node);
        if (!graph_has(graph, node, NODE_ATTACHED) || (op < OP_FIRST && op != OP_RETURN))
            continue;
        note_outer_reads(graph, node);
        uint32_t traits = op == OP_RETURN ? 0 : traits_of(graph, node), *flags = &graph->ops.ops.items[op].flags;
        *flags = is_seen[op] ? *flags & (traits | ~(uint32_t)TRAITS) : *flags | traits;
        is_seen[op] = true;
        if (*flags & OP_KEEPS_TYPE && !graph->ops.ops.items[op].signature)
            *intmap_at(graph->heap, &graph->kept_types, typed_key(op, graph_type(graph, node))) = 1;
    }
    heap_free(graph->heap, is_seen);
}

bool ir_keeps_type(const Graph *graph, OpId op, const Type *type)
{
    return type && graph->ops.ops.items[op].flags & OP_KEEPS_TYPE &&
           intmap_get(&graph->kept_types, typed_key(op, type));
}

bool ir_reads_outside(Graph *graph, NodeId node)
{
    size_t base = graph->walk.count;
    graph_push_outer_reads(graph, node, &graph->walk);
    bool has_any = graph->walk.count > base;
    graph->walk.count = base;
    return has_any;
}

void ir_note_new_node(Graph *graph, NodeId node, NodeId root)
{
    if (!graph_extra(graph, node)->metadata)
        graph_edit_extra(graph, node)->metadata = graph_extra(graph, root)->metadata;
    if (ir_reads_outside(graph, node))
        graph->ops.ops.items[graph_op(graph, node)].flags &= ~(uint32_t)OP_ISOLATED;
}

/* Reading */

/* An opaque value fits any place: it is no constant and has no width, so only the structure around it can match. */
static bool fits_place(const Signature *signature, TypeChoice *choice, uint8_t place, const Type *type)
{
    if (place == UNTYPED || !type || type->kind == TYPE_OPAQUE)
        return true;
    return type->rank <= 0 && !type->spelling && signature_bind(signature, choice, place, type_dtype(type));
}

static bool fits_signature(const Signature *signature, const Type *const *inputs, uint32_t count, const Type *result)
{
    TypeChoice choice = {0}, complete;
    bool fits = fits_place(signature, &choice, signature->result, result);
    for (uint32_t i = 0; fits && i < count; i++)
        fits = fits_place(signature, &choice, signature_place(signature, i), inputs[i]);
    return fits && signature_next_choice(signature, &choice, &(uint32_t){0}, &complete);
}

OpId ir_fitting_operator(Graph *graph, IntMap *namesakes, OpId id, const Type *const *inputs, uint32_t input_count,
                         const Type *result)
{
    Op op = graph->ops.ops.items[id];
    bool has_arity = input_count >= op.min_inputs && input_count <= op.max_inputs && input_count != ANY_COUNT;
    if (has_arity && (!op.signature || fits_signature(op.signature, inputs, input_count, result)))
        return id;
    uint32_t *namesake = intmap_at(graph->heap, namesakes, (uint64_t)id << 1 | has_arity);
    if (!*namesake && graph->ops.ops.count < OP_LIMIT) {
        uint32_t flags = has_arity ? op.flags & (OP_PROPERTIES | OP_BRANCH | OP_RETURNS | OP_ISOLATED | OP_ADDRESSED)
                                   : IR_UNDECLARED;
        *namesake = (OpId)graph->ops.ops.count;
        vec_push(graph->heap, &graph->ops.ops,
                 (Op){op.name, flags, has_arity ? op.min_inputs : 0, ANY_COUNT, ANY_COUNT, .defaults = op.defaults,
                      .default_count = op.default_count});
    }
    return *namesake;
}
