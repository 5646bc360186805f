#include "verify/expected.h"

#include <math.h>

#include "formats/text/text.h"
#include "graph/blocks.h"
#include "graph/equal.h"
#include "graph/operand.h"

/* What is known of an expected value and an actual one. Twins are inputs, or impure nodes whose order matters, in
 * the same place. */
enum { PAIR_SEEN = 1, PAIR_TWINS = 2 };

typedef struct Comparison {
    Graph *expected, *actual;
    const IntMap *vague;
    Arena *arena;
    IntMap pairs;
    IntMap ordered; /* the expected nodes that only a twin equals */
    IdVec pending;  /* pairs, the expected value on top */
    const char *difference;
} Comparison;

static uint32_t *pair_state(Comparison *comparison, NodeId expected, NodeId actual)
{
    return intmap_at(comparison->arena->heap, &comparison->pairs, (uint64_t)expected << 32 | actual);
}

static void push_pair(Comparison *comparison, NodeId expected, NodeId actual)
{
    vec_push(comparison->arena->heap, &comparison->pending, actual);
    vec_push(comparison->arena->heap, &comparison->pending, expected);
}

static bool differ(Comparison *comparison, const char *difference)
{
    if (!comparison->difference)
        comparison->difference = difference;
    return false;
}

static bool counts_agree(Comparison *comparison, const char *what, size_t expected, size_t actual)
{
    return expected == actual || differ(comparison, arena_printf(comparison->arena, "the number of %s is %zu, not %zu",
                                                                 what, actual, expected));
}

/* A node by its operator, a constant by its contents. */
static const char *glimpse(Comparison *comparison, Graph *graph, Val value)
{
    Writer text = writer_to_memory(comparison->arena->heap);
    if (value.kind == VAL_NODE && graph_constant(graph, value.id))
        value = (Val){VAL_TENSOR, .tensor = graph_constant(graph, value.id)};
    else if (value.kind == VAL_NODE && graph_op(graph, value.id) >= OP_FIRST)
        value = val_id(VAL_OP, graph_op(graph, value.id));
    text_write_value(graph, NULL, &text, value);
    return writer_take(&text, comparison->arena).data;
}

static bool mismatch(Comparison *comparison, const char *what, Val expected, Val actual)
{
    return differ(comparison, arena_printf(comparison->arena, "%s `%s` where `%s` was expected", what,
                                           glimpse(comparison, comparison->actual, actual),
                                           glimpse(comparison, comparison->expected, expected)));
}

/* Values */

static double tolerance_of(Val number)
{
    if (number.kind == VAL_FLOAT && number.count == DTYPE_BF16)
        return 1e-2;
    if (number.kind == VAL_FLOAT && number.count == DTYPE_F16)
        return 2e-3;
    return 1e-5;
}

static bool numbers_agree(Val expected, Val actual)
{
    if (expected.kind != VAL_FLOAT && actual.kind != VAL_FLOAT)
        return val_numbers_equal(expected, actual);
    double a = val_real(expected), b = val_real(actual);
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= fmax(tolerance_of(expected), tolerance_of(actual)) * fmax(fabs(a), fabs(b));
}

static bool tensors_agree(const Tensor *expected, const Tensor *actual, Vagueness vagueness)
{
    if (tensor_equal(expected, actual))
        return true;
    bool spreads = vagueness == VAGUE_DTYPE_AND_SHAPE && actual->count;
    if ((!vagueness && expected->dtype != actual->dtype) || (!spreads && expected->rank != actual->rank))
        return false;
    for (uint32_t i = 0; !spreads && i < expected->rank; i++)
        if (expected->dims[i] != actual->dims[i])
            return false;
    for (size_t i = 0; i < actual->count; i++) {
        Val a = val_of_element(expected, spreads ? 0 : i), b = val_of_element(actual, i);
        if (!val_is_number(a) || !val_is_number(b) || !numbers_agree(a, b))
            return false;
    }
    return true;
}

static Str op_name(const Graph *graph, OpId op)
{
    return graph->ops.ops.items[op].name;
}

static bool regions_agree(Comparison *comparison, RegionId expected, RegionId actual);

static bool values_agree(Comparison *comparison, Val expected, Val actual)
{
    if (val_is_number(expected) && val_is_number(actual))
        return numbers_agree(expected, actual);
    if (expected.kind != actual.kind)
        return val_same(expected, actual);
    switch (expected.kind) {
    case VAL_TENSOR: return tensors_agree(expected.tensor, actual.tensor, VAGUE_NOT);
    case VAL_OP: return str_equal(op_name(comparison->expected, expected.id), op_name(comparison->actual, actual.id));
    case VAL_REGION: return regions_agree(comparison, expected.id, actual.id);
    case VAL_BLOCK:
        return *pair_state(comparison, blocks_at(comparison->expected, expected.id)->label,
                           blocks_at(comparison->actual, actual.id)->label) &
               PAIR_TWINS;
    case VAL_LIST:
        for (uint32_t i = 0; expected.count == actual.count && i < expected.count; i++)
            if (!values_agree(comparison, expected.items[i], actual.items[i]))
                return false;
        return expected.count == actual.count;
    default: return val_same(expected, actual);
    }
}

/* Nodes */

static bool attribute_agrees(Comparison *comparison, NodeId expected, NodeId actual, const char *key)
{
    const Attr *wanted = graph_attr(comparison->expected, expected, key);
    const Attr *found = graph_attr(comparison->actual, actual, key);
    if ((!found && operand_at_default(comparison->expected, comparison->arena, expected, wanted)) ||
        (!wanted && operand_at_default(comparison->actual, comparison->arena, actual, found)) ||
        (wanted && found && values_agree(comparison, wanted->value, found->value)))
        return true;
    const char *what = arena_printf(comparison->arena, "the attribute `%s` of `%s` is", key,
                                    graph_op_of(comparison->actual, actual)->name.data);
    return mismatch(comparison, what, wanted ? wanted->value : NONE, found ? found->value : NONE);
}

static bool attributes_agree(Comparison *comparison, NodeId expected, NodeId actual)
{
    const NodeExtra *wanted = graph_extra(comparison->expected, expected);
    const NodeExtra *found = graph_extra(comparison->actual, actual);
    for (uint32_t i = 0; i < wanted->attr_count; i++)
        if (!attribute_agrees(comparison, expected, actual, wanted->attrs[i].name))
            return false;
    for (uint32_t i = 0; i < found->attr_count; i++)
        if (!graph_attr(comparison->expected, expected, found->attrs[i].name) &&
            !attribute_agrees(comparison, expected, actual, found->attrs[i].name))
            return false;
    return true;
}

/* Terms cannot say how many outputs a node has. */
static bool operators_agree(Comparison *comparison, NodeId expected, NodeId actual)
{
    Graph *wanted = comparison->expected, *found = comparison->actual;
    const char *name = graph_op_of(found, actual)->name.data;
    uint32_t arity = equal_arity(wanted, expected), outputs = graph_output_count(wanted, expected);
    if (arity != equal_arity(found, actual))
        return counts_agree(comparison, arena_printf(comparison->arena, "inputs of `%s`", name), arity,
                            equal_arity(found, actual));
    if (!wanted->is_terms && outputs != graph_output_count(found, actual))
        return counts_agree(comparison, arena_printf(comparison->arena, "outputs of `%s`", name), outputs,
                            graph_output_count(found, actual));
    for (uint32_t i = arity; i-- > 0;)
        push_pair(comparison, graph_operand(wanted, expected, i), graph_operand(found, actual, i));
    return attributes_agree(comparison, expected, actual);
}

static bool pair_agrees(Comparison *comparison, NodeId expected, NodeId actual)
{
    Graph *wanted = comparison->expected, *found = comparison->actual;
    uint32_t *state = pair_state(comparison, expected, actual), known = *state;
    *state |= PAIR_SEEN;
    if (known & PAIR_SEEN)
        return true;
    if (graph_output_index(wanted, expected) != graph_output_index(found, actual))
        return differ(comparison,
                      arena_printf(comparison->arena, "output %u of a node is read, not output %u",
                                   graph_output_index(found, actual), graph_output_index(wanted, expected)));
    OpId op = graph_op(wanted, expected);
    if (!str_equal(op_name(wanted, op), graph_op_of(found, actual)->name) ||
        (op == OP_INPUT && !(known & PAIR_TWINS)) ||
        (op == OP_CONST && !tensors_agree(graph_constant(wanted, expected), graph_constant(found, actual),
                                          (Vagueness)intmap_get(comparison->vague, expected))))
        return mismatch(comparison, "the result has", val_node(expected), val_node(actual));
    if (intmap_get(&comparison->ordered, expected) && !(known & PAIR_TWINS))
        return differ(comparison,
                      arena_printf(comparison->arena, "a `%s` is in a different place in the order of effects",
                                   op_name(wanted, op).data));
    if (op == OP_OUTPUT)
        push_pair(comparison, graph_producer(wanted, expected), graph_producer(found, actual));
    return op < OP_FIRST || operators_agree(comparison, expected, actual);
}

/* Regions */

static bool has_effects(Graph *graph, RegionId region)
{
    graph_each_node (node, graph, region)
        if (graph_is_effect(graph, node))
            return true;
    return false;
}

/* Labels and arguments keep their order too. */
static bool is_impure(Graph *graph, NodeId node)
{
    return !graph_is_pure(graph, node) || graph_op(graph, node) == OP_BLOCK || graph_op(graph, node) == OP_ARGUMENT;
}

static bool is_unread(Graph *graph, NodeId node)
{
    for (uint32_t i = 0; i < graph_output_count(graph, node); i++)
        if (graph->nodes[graph_output(graph, node, i)].refs > (i == 0 && graph_has(graph, node, NODE_PINNED)))
            return false;
    return true;
}

/* The first chosen node from `node` on. */
static NodeId seek(Graph *graph, NodeId node, bool (*is_chosen)(Graph *, NodeId))
{
    while (node && !is_chosen(graph, node))
        node = graph->infos[node].next;
    return node;
}

/* Pairs the chosen nodes of two lists in order. */
static bool lists_agree(Comparison *comparison, NodeId expected, NodeId actual, bool (*is_chosen)(Graph *, NodeId))
{
    Graph *wanted = comparison->expected, *found = comparison->actual;
    for (;; expected = wanted->infos[expected].next, actual = found->infos[actual].next) {
        expected = seek(wanted, expected, is_chosen);
        actual = seek(found, actual, is_chosen);
        if (!expected || !actual)
            break;
        push_pair(comparison, expected, actual);
        if (is_chosen == is_impure) {
            *pair_state(comparison, expected, actual) |= PAIR_TWINS;
            *intmap_at(comparison->arena->heap, &comparison->ordered, expected) = 1;
        }
    }
    const char *what = is_chosen == is_impure ? "impure node" : "unread value";
    if (expected)
        return differ(comparison, arena_printf(comparison->arena, "the %s `%s` is missing", what,
                                               glimpse(comparison, wanted, val_node(expected))));
    if (actual)
        return differ(comparison, arena_printf(comparison->arena, "the %s `%s` is not expected", what,
                                               glimpse(comparison, found, val_node(actual))));
    return true;
}

static void pair_inputs_by_name(Comparison *comparison, const Region *expected, const Region *actual)
{
    vec_each (wanted, &expected->inputs)
        vec_each (found, &actual->inputs)
            if (str_equal(graph_name(comparison->expected, *wanted), graph_name(comparison->actual, *found)))
                *pair_state(comparison, *wanted, *found) |= PAIR_TWINS;
}

static bool inputs_agree(Comparison *comparison, const Region *expected, const Region *actual)
{
    if (actual->kind == REGION_MAIN && comparison->actual->is_terms && !comparison->expected->is_terms) {
        pair_inputs_by_name(comparison, expected, actual);
        return true;
    }
    if (!counts_agree(comparison, "inputs", expected->inputs.count, actual->inputs.count))
        return false;
    for (size_t i = 0; i < expected->inputs.count; i++)
        *pair_state(comparison, expected->inputs.items[i], actual->inputs.items[i]) |= PAIR_TWINS;
    return true;
}

static bool regions_agree(Comparison *comparison, RegionId expected, RegionId actual)
{
    Graph *wanted = comparison->expected, *found = comparison->actual;
    const Region *a = graph_region(wanted, expected), *b = graph_region(found, actual);
    uint32_t count = graph_arity(wanted, a->result);
    bool is_ordered = has_effects(wanted, expected) || has_effects(found, actual);
    if (!inputs_agree(comparison, a, b) || !counts_agree(comparison, "outputs", count, graph_arity(found, b->result)) ||
        (is_ordered && !lists_agree(comparison, a->first, b->first, is_impure)) ||
        !lists_agree(comparison, a->first, b->first, is_unread))
        return false;
    for (uint32_t i = count; i-- > 0;)
        push_pair(comparison, graph_operand(wanted, a->result, i), graph_operand(found, b->result, i));
    return true;
}

const char *compare_graphs(Graph *expected, Graph *actual, const IntMap *vague, Arena *arena)
{
    Comparison comparison = {expected, actual, vague, .arena = arena};
    bool agrees = regions_agree(&comparison, MAIN_REGION, MAIN_REGION);
    while (agrees && comparison.pending.count) {
        NodeId wanted = graph_uncaptured(expected, vec_pop(&comparison.pending));
        agrees = pair_agrees(&comparison, wanted, graph_uncaptured(actual, vec_pop(&comparison.pending)));
    }
    intmap_free(arena->heap, &comparison.pairs);
    intmap_free(arena->heap, &comparison.ordered);
    vec_free(arena->heap, &comparison.pending);
    return comparison.difference;
}
