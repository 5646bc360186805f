#include "graph/ir.h"

#include "graph/operand.h"
#include "graph/signature.h"
#include "graph/uses.h"

enum { MAX_FILLED_ELEMENTS = 1 << 20 };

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

void ir_learn_operators(Graph *graph)
{
    bool *changes_type = heap_new(graph->heap, bool, graph->ops.ops.count);
    for (NodeId node = 1; node < graph->node_count; node++) {
        OpId op = graph_op(graph, node);
        if (!graph_has(graph, node, NODE_ATTACHED) || (op < OP_FIRST && op != OP_RETURN))
            continue;
        note_outer_reads(graph, node);
        const Type *type = graph_type(graph, node);
        changes_type[op] |= !type || !type_equal(type, graph_type(graph, graph_operand(graph, node, 0)));
        graph->ops.ops.items[op].flags |= OP_KEEPS_TYPE;
    }
    for (size_t op = 0; op < graph->ops.ops.count; op++)
        if (changes_type[op])
            graph->ops.ops.items[op].flags &= ~(uint32_t)OP_KEEPS_TYPE;
    heap_free(graph->heap, changes_type);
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
        uint32_t flags = has_arity ? op.flags & (OP_PROPERTIES | OP_BRANCH | OP_RETURNS | OP_ISOLATED) : IR_UNDECLARED;
        *namesake = (OpId)graph->ops.ops.count;
        vec_push(graph->heap, &graph->ops.ops,
                 (Op){op.name, flags, has_arity ? op.min_inputs : 0, ANY_COUNT, ANY_COUNT, .defaults = op.defaults,
                      .default_count = op.default_count});
    }
    return *namesake;
}

/* Building */

/* A constant draft of the type, whose every element is the number; or NO_NODE. */
static NodeId fill(Graph *graph, Val number, const Type *type)
{
    int64_t count = type_count(type);
    if (!dtype_is_numeric(type_dtype(type)) || count < 0 || count > MAX_FILLED_ELEMENTS)
        return NO_NODE;
    if (dtype_is_integer(type->dtype) && number.kind != VAL_FLOAT && signature_literal_fits(number, type->dtype))
        number = val_wrapped((uint64_t)number.integer, type->dtype);
    Tensor *tensor = tensor_new(graph->heap, type->dtype, (uint32_t)type->rank, type->dims);
    NodeId constant = graph_draft_constant(graph, tensor);
    graph->infos[constant].type = type;
    for (size_t i = 0; i < tensor->count; i++) {
        if (!val_store(tensor, i, number)) {
            graph_release(graph, constant);
            return NO_NODE;
        }
    }
    return constant;
}

/* The type of the nearest input that has one, looking back first; `otherwise` if none does. */
static const Type *type_beside(Graph *graph, const NodeSpec *spec, uint32_t index, const Type *otherwise)
{
    for (uint32_t i = 1; i < spec->input_count; i++) {
        Val input = spec->inputs[i <= index ? index - i : i];
        if (input.kind == VAL_NODE && graph_type(graph, input.id))
            return graph_type(graph, input.id);
    }
    return otherwise;
}

/* Graph text may leave the rank of a scalar out. */
static const Type *exact(Graph *graph, const Type *type)
{
    if (type_dtype(type) && type->rank == RANK_UNKNOWN && !type->spelling)
        return graph_scalar_type(graph, type->dtype);
    return type;
}

static const char *type_literals(Graph *graph, Arena *scratch, NodeId draft, const NodeSpec *spec)
{
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        const Type *type = NULL;
        if (val_is_number(spec->inputs[i]))
            type = exact(graph, type_beside(graph, spec, i, graph->infos[draft].type));
        NodeId constant = type ? fill(graph, spec->inputs[i], type) : NO_NODE;
        if (type && !constant && !spec->lenient)
            return arena_printf(scratch,
                                "input %u of `%s` cannot have the type of its neighbour; write it with `tensor`", i + 1,
                                graph_op_of(graph, draft)->name.data);
        if (constant)
            graph_set_operand(graph, draft, i, constant);
        graph_release(graph, constant);
    }
    return NULL;
}

/* Takes `to` out of the attributes, if it is a type that a rule has given. */
static const Type *take_result_type(Graph *graph, Arena *scratch, NodeSpec *spec)
{
    const Type *type = NULL;
    Attr *attrs = arena_new(scratch, Attr, spec->attr_count);
    uint32_t count = 0;
    for (const Attr *attr = spec->attrs; attr && attr < spec->attrs + spec->attr_count; attr++) {
        bool is_key = !spec->lenient && !attr->source && strcmp(attr->name, RESULT_TYPE_KEY) == 0;
        if (is_key && attr->value.kind == VAL_DTYPE)
            type = graph_scalar_type(graph, (DType)attr->value.integer);
        else if (is_key && attr->value.kind == VAL_TYPE)
            type = type_copy(&graph->arena, attr->value.type);
        else
            attrs[count++] = *attr;
    }
    spec->attrs = attrs;
    spec->attr_count = count;
    return type;
}

NodeId ir_build(Graph *graph, Arena *scratch, const NodeSpec *spec, const char **why)
{
    NodeSpec rest = *spec;
    const Type *type = take_result_type(graph, scratch, &rest);
    NodeId draft = operand_build_plain(graph, scratch, &rest, why);
    if (!draft)
        return NO_NODE;
    graph->infos[draft].type = type;
    *why = type_literals(graph, scratch, draft, spec);
    if (*why) {
        graph_release(graph, draft);
        return NO_NODE;
    }
    if (!type && !spec->lenient && graph_op_of(graph, draft)->flags & OP_KEEPS_TYPE)
        graph->infos[draft].type = graph_type(graph, graph_operand(graph, draft, 0));
    return draft;
}
