/* Identical pure terms are built once in an attempt. The compiler sees to that for terms that are written twice;
 * this is for those that loops, branches and functions come upon again. */
#include <math.h>

#include "base/hash.h"
#include "exec/vm/vm.h"
#include "graph/equal.h"

/* Each literal becomes a constant of its own, so small constants count by their contents. Those of the graph are no
 * literals, and nor are those of a normal form. */
enum { MAX_LITERAL_BYTES = 1024 };

static Tensor *literal_at(const Graph *graph, NodeId value)
{
    Tensor *tensor = graph_has(graph, value, NODE_ATTACHED | NODE_NORMAL) ? NULL : graph_constant(graph, value);
    return tensor && tensor->size <= MAX_LITERAL_BYTES ? tensor : NULL;
}

static uint64_t hash_attribute(Val value)
{
    if (value.kind == VAL_STRING)
        return hash_bytes(value.text, value.count);
    if (value.kind == VAL_TENSOR)
        return tensor_hash(value.tensor);
    uint64_t hash = value.kind;
    if (val_is_number(value) && !isnan(val_real(value)))
        hash = hash_mix(hash, (uint64_t)value.integer);
    for (uint32_t i = 0; value.kind == VAL_LIST && i < value.count; i++)
        hash = hash_mix(hash, hash_attribute(value.items[i]));
    return hash;
}

static uint64_t hash_draft(const Graph *graph, NodeId draft)
{
    uint64_t hash = graph_op(graph, draft);
    for (uint32_t i = 0; i < graph_arity(graph, draft); i++) {
        NodeId operand = graph_operand(graph, draft, i);
        hash = hash_mix(hash, literal_at(graph, operand) ? tensor_hash(literal_at(graph, operand)) : operand);
    }
    const NodeExtra *extra = graph_extra(graph, draft);
    for (uint32_t i = 0; i < extra->attr_count; i++)
        hash += hash_attribute(extra->attrs[i].value);
    return hash;
}

/* `b` is the earlier one, whose literals `normal()` may have come upon since. */
static bool are_identical(Matcher *matcher, NodeId a, NodeId b)
{
    Graph *graph = matcher->graph;
    bool same = graph_extra(graph, a)->attr_count == graph_extra(graph, b)->attr_count &&
                equal_heads(graph, &matcher->scratch, a, b);
    for (uint32_t i = 0; same && i < graph_arity(graph, a); i++) {
        NodeId left = graph_operand(graph, a, i), right = graph_operand(graph, b, i);
        same = left == right || (literal_at(graph, left) && graph_constant(graph, right) &&
                                 tensor_equal(literal_at(graph, left), graph_constant(graph, right)));
    }
    return same;
}

Val vm_share(Matcher *matcher, NodeId draft)
{
    Graph *graph = matcher->graph;
    const Attempt *attempt = vm_attempt(matcher);
    if (!attempt->rule || !(matcher->compiled->rules[attempt->rule->def.index].reads & MAY_REPEAT) ||
        graph_op(graph, draft) < OP_FIRST || !graph_is_pure(graph, draft))
        return vm_hold(matcher, draft);
    /* An entry may have outlived its attempt, so it only says where to look. Drafts of one hash have successive keys.
     */
    for (uint64_t key = hash_mix(hash_draft(graph, draft), matcher->attempts.count) >> 1;; key++) {
        uint32_t *place = intmap_at(matcher->heap, &matcher->drafts, key);
        if (*place <= attempt->start.held || *place > matcher->held.count) {
            *place = (uint32_t)matcher->held.count + 1;
            return vm_hold(matcher, draft);
        }
        NodeId earlier = matcher->held.items[*place - 1];
        if (earlier && !graph_has(graph, earlier, NODE_ATTACHED) && are_identical(matcher, draft, earlier)) {
            graph_release(graph, draft);
            return val_node(earlier);
        }
        matcher->call.work++;
    }
}
