#include "graph/fingerprint.h"

#include "base/hash.h"
#include "graph/equal.h"
#include "graph/operand.h"

enum { SHORT_CONSTANT = 64, DROPPED_BITS = 38 };

typedef struct Hasher {
    Graph *graph;
    FingerprintCut *cut;
    const void *context;
    bool is_loose;
    Arena scratch;
    IntMap done; /* from a node to its place in `hashes`, counted from 1 */
    Vec(uint64_t) hashes;
    IdVec pending;
    uint64_t weight;
} Hasher;

static uint64_t hash_real(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* To about four digits, so that rounding in another order seldom shows. */
static uint64_t hash_roughly(double number)
{
    return (hash_real(number) + (UINT64_C(1) << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS;
}

static uint64_t hash_tensor(Hasher *hasher, Tensor *tensor)
{
    hasher->weight += tensor->count;
    if (!hasher->is_loose || tensor->count > SHORT_CONSTANT)
        return tensor_hash(tensor);
    uint64_t hash = hash_bytes(tensor->dims, tensor->rank * sizeof *tensor->dims);
    for (size_t i = 0; i < tensor->count; i++) {
        Val element = val_of_element(tensor, i);
        if (!val_is_number(element))
            return tensor_hash(tensor);
        if (element.kind == VAL_FLOAT)
            hash = hash_mix(hash, hash_roughly(element.real));
        else
            hash = hash_mix(hash, hash_real(val_real(element)));
    }
    return hash;
}

/* The hash of what a node reads. If that is not known yet it is put on the stack, and the node is hashed again. */
static uint64_t hash_part(Hasher *hasher, NodeId part)
{
    uint32_t place = intmap_get(&hasher->done, part);
    if (!place && part)
        vec_push(hasher->graph->heap, &hasher->pending, part);
    assert(!place || hasher->hashes.items);
    return place ? hasher->hashes.items[place - 1] : 0;
}

static uint64_t hash_attribute(Hasher *hasher, Val value)
{
    uint64_t hash = 1;
    switch (value.kind) {
    case VAL_LIST:
        hasher->weight += value.count;
        for (uint32_t i = 0; i < value.count; i++)
            hash = hash_mix(hash, hash_attribute(hasher, value.items[i]));
        return hash;
    case VAL_TENSOR: return hash_tensor(hasher, value.tensor);
    case VAL_STRING:
    case VAL_PARAMETER: return hash_bytes(value.text, value.count);
    case VAL_BOOL:
    case VAL_INT:
    case VAL_UINT:
    case VAL_DTYPE: return (uint64_t)value.integer;
    case VAL_FLOAT: return hasher->is_loose ? hash_roughly(value.real) : hash_real(value.real);
    case VAL_OP:
    case VAL_BLOCK: return value.id;
    case VAL_TYPE: return value.type && value.type->spelling ? hash_attribute(hasher, val_spelt(value)) : VAL_TYPE;
    case VAL_REGION: return hash_part(hasher, graph_region(hasher->graph, value.id)->result);
    default: return value.kind;
    }
}

static uint64_t hash_attributes(Hasher *hasher, NodeId node)
{
    const NodeExtra *extra = graph_extra(hasher->graph, node);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < extra->attr_count; i++) {
        const Attr *attr = &extra->attrs[i];
        if (!operand_at_default(hasher->graph, &hasher->scratch, node, attr))
            sum += hash_mix(hash_bytes(attr->name, strlen(attr->name)), hash_attribute(hasher, attr->value));
    }
    arena_rewind(&hasher->scratch, (ArenaMark){0});
    return sum;
}

static uint64_t hash_node(Hasher *hasher, NodeId node)
{
    Graph *graph = hasher->graph;
    Str name = graph_name(graph, node);
    switch (graph_op(graph, node)) {
    case OP_INPUT:
    case OP_BLOCK:
    case OP_ARGUMENT:
    case OP_OPAQUE: return hash_bytes(name.data, name.length);
    case OP_CONST: return hash_tensor(hasher, graph_constant(graph, node));
    case OP_CAPTURE: return hash_part(hasher, graph_uncaptured(graph, node));
    case OP_OUTPUT: return hash_mix(hash_part(hasher, graph_producer(graph, node)), graph_output_index(graph, node));
    default: break;
    }
    if (hasher->cut && hasher->cut(hasher->context, graph, node))
        return hash_mix(1, graph->infos[node].origin);
    bool commutes = hasher->is_loose && graph_op_of(graph, node)->flags & OP_COMMUTATIVE;
    uint32_t arity = equal_arity(graph, node);
    uint64_t operands = 0;
    for (uint32_t i = 0; i < arity; i++)
        operands += hash_mix(hash_mix(1, commutes ? 0 : i + 2), hash_part(hasher, graph_operand(graph, node, i)));
    hasher->weight += 1 + arity;
    return hash_mix(hash_mix(hash_mix(0, graph_op(graph, node)), operands), hash_attributes(hasher, node));
}

static void keep(Hasher *hasher, NodeId node, uint64_t hash)
{
    vec_push(hasher->graph->heap, &hasher->hashes, hash);
    *intmap_at(hasher->graph->heap, &hasher->done, node) = (uint32_t)hasher->hashes.count;
}

static uint64_t hash_term(Hasher *hasher, NodeId value)
{
    for (hash_part(hasher, value); hasher->pending.count;) {
        NodeId node = vec_last(&hasher->pending);
        if (intmap_get(&hasher->done, node)) {
            hasher->pending.count--;
            continue;
        }
        size_t waiting = hasher->pending.count;
        uint64_t weight = hasher->weight, hash = hash_node(hasher, node);
        if (hasher->pending.count > waiting) {
            hasher->weight = weight;
            continue;
        }
        keep(hasher, node, hash);
    }
    return hash_part(hasher, value);
}

static void close_hasher(Hasher *hasher)
{
    Heap *heap = hasher->graph->heap;
    arena_free(&hasher->scratch);
    intmap_free(heap, &hasher->done);
    vec_free(heap, &hasher->hashes);
    vec_free(heap, &hasher->pending);
}

Fingerprint fingerprint_term(Graph *graph, NodeId value, FingerprintCut *cut, const void *context)
{
    Hasher hasher = {graph, cut, context, .scratch.heap = graph->heap};
    uint64_t hash = hash_term(&hasher, value);
    close_hasher(&hasher);
    return (Fingerprint){hash, hasher.weight};
}

static uint64_t hash_type(const Type *type)
{
    uint64_t hash = 0;
    for (; type; type = type->element) {
        hash = hash_mix(hash_mix(hash_mix(hash, type->kind), type->dtype), (uint64_t)type->rank);
        if (type_rank(type) > 0)
            hash = hash_mix(hash, hash_bytes(type->dims, (size_t)type->rank * sizeof *type->dims));
        if (type->contents && type_count(type) > 0)
            hash = hash_mix(hash, hash_bytes(type->contents, (size_t)type_count(type) * sizeof *type->contents));
    }
    return hash;
}

uint64_t fingerprint_attributes(Graph *graph, NodeId node)
{
    assert(!graph_has(graph, node, NODE_REGIONS));
    Hasher hasher = {graph, .scratch.heap = graph->heap};
    uint64_t hash = hash_attributes(&hasher, node);
    arena_free(&hasher.scratch);
    const Type *type = graph_type(graph, node);
    if (type && type->spelling)
        return hash_mix(hash, hash_bytes(type->spelling, strlen(type->spelling)));
    return hash_mix(hash, hash_type(type));
}

uint64_t fingerprint_graph(Graph *graph)
{
    Hasher hasher = {graph, .is_loose = true, .scratch.heap = graph->heap};
    uint64_t hash = 0;
    vec_each (region, &graph->regions)
        if ((*region)->kind == REGION_MAIN || (*region)->kind == REGION_FUNCTION)
            hash = hash_mix(hash, hash_term(&hasher, (*region)->result));
    for (RegionId region = 0; region < (graph->is_ir ? graph->regions.count : 1); region++)
        graph_each_node (node, graph, region)
            if (graph_is_effect(graph, node))
                hash = hash_mix(hash, hash_term(&hasher, node));
    close_hasher(&hasher);
    return hash;
}

/* Of one node, once those that it may read stand for their places. */
static uint64_t hash_in_place(Hasher *hasher, NodeId node)
{
    Graph *graph = hasher->graph;
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        hash_term(hasher, graph_operand(graph, node, i));
    Str node_name = graph_extra(graph, node)->node_name;
    uint64_t hash = hash_mix(hash_node(hasher, node), hash_bytes(node_name.data, node_name.length));
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++) {
        NodeId value = graph_output(graph, node, i);
        Str name = graph_name(graph, value);
        hash = hash_mix(hash_mix(hash, hash_bytes(name.data, name.length)), hash_type(graph_type(graph, value)));
    }
    return hash;
}

uint64_t fingerprint_layout(Graph *graph, const uint64_t *notes)
{
    Hasher hasher = {graph, .scratch.heap = graph->heap};
    IdVec nodes = {0};
    for (RegionId id = 0; id < graph->regions.count; id++) {
        const Region *region = graph_region(graph, id);
        if (region->kind == REGION_FREED)
            continue;
        vec_each (input, &region->inputs)
            vec_push(graph->heap, &nodes, *input);
        graph_each_node (node, graph, id)
            vec_push(graph->heap, &nodes, node);
        vec_push(graph->heap, &nodes, region->result);
    }
    for (size_t i = 0; i < nodes.count; i++)
        keep(&hasher, nodes.items[i], hash_mix(1, i));
    uint64_t hash = 0;
    vec_each (node, &nodes)
        hash = hash_mix(hash_mix(hash, hash_in_place(&hasher, *node)), notes[*node]);
    vec_free(graph->heap, &nodes);
    close_hasher(&hasher);
    return hash;
}
