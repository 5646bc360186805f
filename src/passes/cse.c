/* Merging equal nodes and equal constants. The table remembers nodes by a hash and is never told of changes: every
 * entry is compared with the graph as it is now, and a node whose inputs change is visited again. */
#include "base/hash.h"
#include "exec/vm/vm.h"
#include "graph/blocks.h"
#include "graph/equal.h"
#include "graph/fingerprint.h"
#include "passes/rules.h"

enum { SAMPLE_BYTES = 64 };

/* Of a large tensor only both ends are read, so that weights stay on disk unless two of them tie. */
static uint64_t hash_constant(Tensor *tensor)
{
    uint64_t hash = hash_mix(hash_mix(tensor->dtype, tensor->rank), tensor->size);
    if (tensor->dtype == DTYPE_STRING)
        return hash_mix(hash, tensor_hash(tensor));
    size_t sample = MIN(tensor->size, SAMPLE_BYTES);
    hash = hash_mix(hash, hash_bytes(tensor->data, sample));
    if (sample == tensor->size)
        return hash;
    return hash_mix(hash, hash_bytes((char *)tensor->data + tensor->size - sample, sample));
}

static uint64_t hash_node(Graph *graph, NodeId node)
{
    uint64_t hash = graph_op(graph, node), unordered = 0;
    if (graph_op(graph, node) == OP_CONST)
        return hash_mix(hash, hash_constant(graph_constant(graph, node)));
    if (graph->is_ir) /* nodes without inputs, such as the addresses of globals, differ only here */
        hash = hash_mix(hash, fingerprint_attributes(graph, node));
    bool commutes = graph_op_of(graph, node)->flags & OP_COMMUTATIVE;
    for (uint32_t i = 0; i < equal_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        Tensor *tensor = graph_constant(graph, operand);
        unordered += hash_mix(commutes ? 1 : i + 1,
                              tensor ? hash_constant(tensor) : (uint64_t)graph_uncaptured(graph, operand) << 20);
    }
    return hash_mix(hash, unordered);
}

static bool same_value(Graph *graph, NodeId a, NodeId b)
{
    if (graph_uncaptured(graph, a) == graph_uncaptured(graph, b))
        return true;
    Tensor *left = graph_constant(graph, a), *right = graph_constant(graph, b);
    return left && right && left->size == right->size && tensor_hash(left) == tensor_hash(right) &&
           tensor_equal(left, right) && equal_in_type(graph, a, b);
}

static bool are_twins(Matcher *matcher, NodeId a, NodeId b)
{
    Graph *graph = matcher->graph;
    if (graph_op(graph, a) == OP_CONST)
        return same_value(graph, a, b);
    uint32_t arity = equal_arity(graph, a);
    bool straight = true, crossed = arity == 2 && graph_op_of(graph, a)->flags & OP_COMMUTATIVE;
    for (uint32_t i = 0; i < arity && (straight || crossed); i++) {
        straight = straight && same_value(graph, graph_operand(graph, a, i), graph_operand(graph, b, i));
        crossed = crossed && same_value(graph, graph_operand(graph, a, i), graph_operand(graph, b, 1 - i));
    }
    for (uint32_t i = 0; i < graph_output_count(graph, b); i++)
        if (graph_extra(graph, graph_output(graph, b, i))->omitted)
            return false;
    return (straight || crossed) && equal_heads(graph, &matcher->scratch, a, b) && graph_is_pure(graph, b);
}

/* An equal node of one region that the filter admits. If there is none in its own, the node is listed for those to
 * come. In compiler IR the twin must dominate it. Blocks are visited in preorder of their dominator tree, so one that
 * does not will not dominate a later node either, and gives up its entry. */
static NodeId find_twin_in(Matcher *matcher, NodeId node, RegionId region, uint64_t hash, NodeFilter filter)
{
    Graph *graph = matcher->graph;
    uint64_t key = hash_mix(hash, region) >> 1, vacant = 0;
    bool is_listed = false;
    for (NodeId other; (other = intmap_get(&matcher->twins, key)) != NO_NODE; key++) {
        is_listed |= other == node;
        if (!graph_has(graph, other, NODE_ATTACHED) || graph_op(graph, other) != graph_op(graph, node) ||
            graph->infos[other].region != region) {
            vacant = key;
        } else if (other != node && !are_twins(matcher, node, other)) {
            if (graph->is_ir && !graph_has(graph, other, NODE_REGIONS) &&
                hash_node(graph, other) != hash) /* its id has been used again */
                vacant = key;
        } else if (other != node) {
            if (graph->is_ir && !blocks_can_read(graph, other, node))
                vacant = key;
            else if (!filter.admits || filter.admits(filter.context, other))
                return other;
        }
    }
    if (!is_listed && region == graph->infos[node].region)
        *intmap_at(matcher->heap, &matcher->twins, vacant ? vacant : key) = node;
    return NO_NODE;
}

static NodeId find_twin(Matcher *matcher, NodeId node, NodeFilter filter)
{
    Graph *graph = matcher->graph;
    if (graph_op(graph, node) < OP_FIRST && graph_op(graph, node) != OP_CONST)
        return NO_NODE;
    if (graph_has(graph, node, NODE_REGIONS) || !graph_is_pure(graph, node))
        return NO_NODE;
    uint64_t hash = hash_node(graph, node);
    NodeId twin = find_twin_in(matcher, node, graph->infos[node].region, hash, filter);
    for (NodeId owner = graph_region_of(graph, node)->owner;
         graph->is_ir && !twin && owner && !(graph_op_of(graph, owner)->flags & OP_ISOLATED);
         owner = graph_region_of(graph, owner)->owner)
        twin = find_twin_in(matcher, node, graph->infos[owner].region, hash, filter);
    return twin;
}

bool native_may_merge(Matcher *matcher, NodeId node)
{
    return find_twin(matcher, node, (NodeFilter){0}) != NO_NODE;
}

/* A node is listed before the `where` of a step is asked about it, so that is asked about the twin too. */
Val native_cse(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    NodeId twin = find_twin(matcher, node, matcher->scope);
    if (!twin)
        return UNKNOWN;
    Val outputs = val_list(NULL, 0);
    for (uint32_t i = 0; i < graph_output_count(graph, twin); i++)
        vm_append(matcher, &outputs, val_node(graph_output(graph, twin, i)), false);
    return outputs;
}
