/* The heads of e-nodes: an operator with its attributes and its number of operands, or a constant. */
#include "base/hash.h"
#include "graph/equal.h"
#include "graph/operand.h"
#include "graph/signature.h"
#include "saturate/state.h"

/* Of a larger tensor only both ends are read, so that weights stay on disk unless two of them tie. */
enum { SAMPLE_BYTES = 256 };

static uint64_t hash_tensor(Tensor *tensor)
{
    if (tensor->dtype == DTYPE_STRING || tensor->size <= SAMPLE_BYTES)
        return tensor_hash(tensor);
    const char *bytes = tensor->data;
    return hash_mix(hash_mix(tensor->size, hash_bytes(bytes, SAMPLE_BYTES)),
                    hash_bytes(bytes + tensor->size - SAMPLE_BYTES, SAMPLE_BYTES));
}

static uint64_t hash_type(const Type *type)
{
    return type && type->spelling ? hash_bytes(type->spelling, strlen(type->spelling)) : type_dtype(type);
}

static uint64_t hash_value(Val value)
{
    switch (value.kind) {
    case VAL_STRING: return hash_bytes(value.text, value.count);
    case VAL_TENSOR: return hash_tensor(value.tensor);
    case VAL_TYPE: return hash_type(value.type);
    case VAL_OPAQUE: return (uintptr_t)value.opaque;
    case VAL_INT:
    case VAL_UINT:
    case VAL_FLOAT: return (uint64_t)value.integer;
    default: break;
    }
    uint64_t hash = value.kind;
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        hash = hash_mix(hash, hash_value(value.items[i]));
    return hash;
}

static uint64_t hash_head(const Head *head, uint32_t arity)
{
    uint64_t hash = hash_mix(hash_mix(head->op, arity), hash_type(head->type));
    for (uint32_t i = 0; i < head->attr_count; i++)
        hash +=
            hash_mix(hash_bytes(head->attrs[i].name, strlen(head->attrs[i].name)), hash_value(head->attrs[i].value));
    return head->tensor ? hash_mix(hash, hash_tensor(head->tensor)) : hash;
}

/* `1 : i32` and `1 : i64` are one value. A new attribute may come to be spelt either way. */
static bool are_spelt_alike(const Attr *a, const Attr *b)
{
    if (!a->source || !b->source)
        return a->source == b->source;
    return str_equal(*(const Str *)a->source, *(const Str *)b->source);
}

static bool has_attr(const Graph *graph, const Head *head, const Attr *wanted)
{
    for (uint32_t i = 0; i < head->attr_count; i++)
        if (strcmp(head->attrs[i].name, wanted->name) == 0)
            return val_identical(head->attrs[i].value, wanted->value) &&
                   (!graph->is_ir || are_spelt_alike(&head->attrs[i], wanted));
    return false;
}

static bool are_equal(const Graph *graph, const Head *a, const Head *b)
{
    if (a->op != b->op || a->attr_count != b->attr_count || a->has_gaps != b->has_gaps || !type_equal(a->type, b->type))
        return false;
    for (uint32_t i = 0; i < a->attr_count; i++)
        if (!has_attr(graph, b, &a->attrs[i]))
            return false;
    return a->tensor == b->tensor || tensor_equal(a->tensor, b->tensor);
}

uint32_t heads_add(Saturation *saturation, Head head, EHead shape)
{
    shape.op = (uint16_t)head.op;
    vec_push(saturation->heap, &saturation->heads, head);
    if (head.tensor)
        saturation->constant_bytes += tensor_retain(head.tensor)->size;
    return egraph_add_head(saturation->egraph, shape);
}

/* Heads of one hash have successive keys. */
static uint32_t intern(Saturation *saturation, Head head, uint32_t arity)
{
    for (uint64_t key = hash_head(&head, arity) >> 1;; key++) {
        uint32_t *number = intmap_at(saturation->heap, &saturation->head_index, key);
        if (!*number)
            return *number = heads_add(saturation, head, (EHead){.arity = arity});
        if (saturation->egraph->heads.items[*number].arity == arity &&
            are_equal(saturation->graph, &saturation->heads.items[*number], &head))
            return *number;
    }
}

uint32_t heads_of_operator(Saturation *saturation, OpId op, uint32_t arity)
{
    return intern(saturation, (Head){.op = op}, arity);
}

/* In a dialect, a default may depend on the operands, so there an attribute stays. */
static void drop_defaults(Saturation *saturation, NodeId node, Head *head)
{
    Graph *graph = saturation->graph;
    if (graph->dialect || !graph_op_of(graph, node)->default_count || !head->attr_count)
        return;
    Attr *kept = arena_new(&graph->arena, Attr, head->attr_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < head->attr_count; i++)
        if (!operand_at_default(graph, &saturation->arena, node, &head->attrs[i]))
            kept[count++] = head->attrs[i];
    head->attrs = kept;
    head->attr_count = count;
}

uint32_t heads_of_node(Saturation *saturation, NodeId node)
{
    Graph *graph = saturation->graph;
    if (graph_constant(graph, node))
        return intern(saturation,
                      (Head){OP_CONST, .type = graph->is_ir ? graph_type(graph, node) : NULL,
                             .tensor = graph_constant(graph, node)},
                      0);
    const NodeExtra *extra = graph_extra(graph, node);
    Head head = {graph_op(graph, node), extra->attrs, .attr_count = extra->attr_count};
    drop_defaults(saturation, node, &head);
    if (graph->is_ir || (!graph->dialect && !signature_of(graph, node)))
        head.type = graph_type(graph, node);
    uint32_t arity = equal_arity(graph, node);
    for (uint32_t i = 0; i < arity; i++)
        head.has_gaps |= !graph_operand(graph, node, i);
    return intern(saturation, head, arity);
}

NodeId heads_draft(Saturation *saturation, uint32_t number, const NodeId *operands)
{
    Graph *graph = saturation->graph;
    const Head *head = &saturation->heads.items[number];
    assert(head->tensor || head->op >= OP_FIRST);
    NodeId draft;
    if (head->tensor)
        draft = graph_draft_constant(graph, tensor_retain(head->tensor));
    else
        draft = graph_draft(graph, head->op, operands, saturation->egraph->heads.items[number].arity);
    graph_set_attrs(graph, draft, head->attrs, head->attr_count);
    graph->infos[draft].type = head->type;
    return draft;
}

void heads_release(Saturation *saturation)
{
    vec_each (head, &saturation->heads) {
        if (head->tensor)
            graph_release(saturation->graph, head->value);
        tensor_release(saturation->graph->heap, head->tensor);
    }
}
