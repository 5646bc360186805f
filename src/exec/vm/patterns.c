/* The instructions of patterns. */
#include "exec/vm/vm.h"
#include "graph/equal.h"
#include "graph/lists.h"
#include "graph/operand.h"

enum { MAX_TRIED_BINDINGS = 32 };

static const char *key_at(const Matcher *matcher, uint32_t constant)
{
    return matcher->compiled->constants.items[constant].text;
}

/* Has a later failure run the same instruction again. */
static void retry(Matcher *matcher, const uint32_t *at, uint32_t state)
{
    vec_push(matcher->heap, &matcher->choices, (Choice){(uint32_t)(at - matcher->compiled->code.items), state});
}

static bool match_node(Matcher *matcher, Val value, OpId op)
{
    if (value.kind != VAL_NODE)
        return false;
    Graph *graph = matcher->graph;
    if (op ? graph_op(graph, value.id) != op : graph_op(graph, value.id) < OP_FIRST)
        return false;
    call_note_opened(&matcher->call, value.id);
    bool may_be_impure = graph_op_of(graph, value.id)->flags & (OP_IMPURE | OP_SOMETIMES_IMPURE) ||
                         graph_has(graph, value.id, NODE_REGIONS);
    if (may_be_impure && !graph_is_pure(graph, value.id))
        vec_push(matcher->heap, &matcher->impure, value.id);
    return true;
}

static bool commutes(const Matcher *matcher, NodeId node)
{
    return graph_op_of(matcher->graph, node)->flags & OP_COMMUTATIVE;
}

static bool swap(Matcher *matcher, const uint32_t *at, Val *registers, uint32_t state)
{
    NodeId node = registers[at[2]].id;
    NodeId first = graph_operand(matcher->graph, node, state), second = graph_operand(matcher->graph, node, !state);
    if (!first || !second)
        return false;
    if (!state && first != second && commutes(matcher, node))
        retry(matcher, at, 1);
    registers[at[1]] = val_node(first);
    registers[at[1] + 1] = val_node(second);
    return true;
}

static Val list_of_inputs(Matcher *matcher, NodeId node)
{
    uint32_t count = equal_arity(matcher->graph, node);
    const Val *kept = lists_of_inputs(matcher->graph, node);
    if (kept)
        return val_list(kept, count);
    Val *items = call_items(&matcher->call, count);
    if (!items)
        return val_list(NULL, 0);
    for (uint32_t i = 0; i < count; i++)
        items[i] = val_node(graph_operand(matcher->graph, node, i));
    return val_list(items, count);
}

/* `none` is the effective value of an attribute that the operator is known to have, if it has no default. */
static bool match_key(Matcher *matcher, const uint32_t *at, Val *registers)
{
    NodeId node = registers[at[2]].id;
    Operand operand = operand_get(matcher->graph, &matcher->scratch, node, key_at(matcher, at[3]));
    registers[at[1]] = operand.value;
    registers[at[1] + 1] = operand.is_axis && operand.axis_rank > 0 ? val_int(operand.axis_rank) : NONE;
    if (operand.value.kind == VAL_NONE)
        return at[4] || graph_op_of(matcher->graph, node)->flags & (OP_IN_DIALECT | OP_DECLARED);
    return operand.value.kind != VAL_UNKNOWN;
}

/* To the attribute of that name or, for NULL, to an input. */
static bool object(Matcher *matcher, const uint32_t *at, NodeId node, const char *name)
{
    if (at[4] & REST_QUIET || vm_attempt(matcher)->guards)
        return false;
    const char *op = graph_op_of(matcher->graph, node)->name.data;
    if (name)
        vm_refuse(matcher,
                  "`%s` has an attribute `%s` that the pattern does not mention; `..attrs` binds it, `..` drops it", op,
                  name);
    else
        vm_refuse(matcher, "`%s` has an input that the pattern does not mention", op);
    return false;
}

static bool is_named(Matcher *matcher, const uint32_t *at, NodeId node, const Attr *attr, uint32_t input)
{
    for (uint32_t i = 5; i < at[0] >> OPCODE_BITS; i++)
        if (attr && attr->name[0] == key_at(matcher, at[i])[0] && strcmp(attr->name, key_at(matcher, at[i])) == 0)
            return true;
    /* Only a dialect has other names for its operands. */
    for (uint32_t i = 5; matcher->graph->dialect && i < at[0] >> OPCODE_BITS; i++) {
        Operand operand = operand_get(matcher->graph, &matcher->scratch, node, key_at(matcher, at[i]));
        if (attr ? operand.attr == attr : operand.input == input + 1)
            return true;
    }
    return false;
}

/* An attribute that the node does not store, but that the pattern must cover; it has no name if there is none. */
static Attr implied_attr(Matcher *matcher, NodeId node)
{
    Graph *graph = matcher->graph;
    if (!graph_has(graph, node, NODE_SEVERAL) || !graph->dialect || !(graph_op_of(graph, node)->flags & OP_IN_DIALECT))
        return (Attr){0};
    const char *name = graph->dialect->implied(graph, &matcher->scratch, node);
    if (!name)
        return (Attr){0};
    return (Attr){name, operand_get(graph, &matcher->scratch, node, name).value, NULL};
}

/* The check of types sees to it that this one is not dropped. */
static bool is_result_type(const Graph *graph, NodeId node, const Attr *attr)
{
    const Signature *signature = signature_of(graph, node);
    return signature && signature->has_result_key && strcmp(attr->name, RESULT_TYPE_KEY) == 0;
}

/* The attributes that `..attrs` binds are followed by one more entry, which tells I_BUILD what node they are from. */
static bool match_rest(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Graph *graph = matcher->graph;
    NodeId node = registers[at[2]].id;
    for (uint32_t input = at[3]; input < graph_arity(graph, node); input++)
        if (graph_operand(graph, node, input) && !is_named(matcher, at, node, NULL, input))
            return object(matcher, at, node, NULL);
    Attr implied = implied_attr(matcher, node);
    bool has_implied = implied.name && !is_named(matcher, at, node, &implied, 0);
    if (has_implied && !(at[4] & REST_OPEN))
        return object(matcher, at, node, implied.name);
    if (at[4] & REST_OPEN ? !(at[4] & REST_BINDS) : !graph_has(graph, node, NODE_ATTRS))
        return true;
    const NodeExtra *extra = graph_extra(graph, node);
    Attr *others = arena_new(&matcher->scratch, Attr, extra->attr_count + 2);
    uint32_t count = 0;
    for (const Attr *attr = extra->attrs; count < extra->attr_count && attr < extra->attrs + extra->attr_count;
         attr++) {
        if (is_named(matcher, at, node, attr, 0) || is_result_type(graph, node, attr))
            continue;
        if (!(at[4] & REST_OPEN) && !operand_at_default(graph, &matcher->scratch, node, attr))
            return object(matcher, at, node, attr->name);
        others[count++] = *attr;
    }
    if (has_implied)
        others[count++] = implied;
    others[count].value = val_node(node);
    registers[at[1]] = (Val){VAL_ATTRS, count, .attrs = others};
    return true;
}

static bool may_share(Matcher *matcher, Val term)
{
    Graph *graph = matcher->graph;
    if (graph->dialect && term.kind == VAL_NODE && graph_op(graph, term.id) >= OP_FIRST &&
        !graph_has(graph, term.id, NODE_ATTACHED) && !graph_is_pure(graph, term.id))
        vm_refuse(matcher, "two new impure nodes would be merged: the rules need `use %s`", graph->dialect->name);
    if (graph->is_ir && term.kind == VAL_NODE && !graph_has(graph, term.id, NODE_ATTACHED) &&
        !graph_is_pure(graph, term.id))
        vm_refuse(matcher, "two new effects would be merged: declare `%s` with `op`",
                  graph_op_of(graph, term.id)->name.data);
    return !matcher->call.fault;
}

static bool as_list(Matcher *matcher, Val *list)
{
    const Tensor *tensor = call_tensor(&matcher->call, *list);
    return (list->kind == VAL_LIST || (tensor && tensor->rank == 1)) && call_list(&matcher->call, list);
}

static Val drop(Val list, uint32_t count)
{
    return val_list(count ? list.items + count : list.items, list.count - count);
}

static bool take(const uint32_t *at, Val *registers)
{
    Val list = registers[at[2]];
    registers[at[1]] = list.count ? list.items[0] : NONE;
    registers[at[1] + 1] = drop(list, list.count > 0);
    return at[3] || (list.count && list.items[0].kind != VAL_NONE);
}

static bool each(Matcher *matcher, const uint32_t *at, Val *registers, uint32_t index)
{
    Val list = registers[at[2]];
    if (index >= list.count)
        return false;
    if (index + 1 < list.count)
        retry(matcher, at, index + 1);
    registers[at[1]] = list.items[index];
    return true;
}

/* An index from the end is negative. */
static bool pick_only(Matcher *matcher, const uint32_t *at, Val *registers, int32_t place)
{
    Val list = registers[at[2]];
    uint32_t index = place < 0 ? list.count + (uint32_t)place : (uint32_t)place;
    assert(index < list.count);
    Val *others = call_items(&matcher->call, list.count - 1);
    for (uint32_t i = 0; others && i < list.count - 1; i++)
        others[i] = list.items[i + (i >= index)];
    registers[at[1]] = list.items[index];
    registers[at[1] + 1] = val_list(others, list.count - 1);
    return others && list.items[index].kind != VAL_NONE;
}

static bool pick(Matcher *matcher, const uint32_t *at, Val *registers, uint32_t index)
{
    if (at[3] != NO_REG && !commutes(matcher, registers[at[3]].id))
        return pick_only(matcher, at, registers, (int32_t)at[4]);
    if (!each(matcher, at, registers, index))
        return false;
    if (index == 0)
        return pick_only(matcher, at, registers, 0);
    /* The others of the last try are of no more use, and differ from these in one place. */
    Val *others = (Val *)registers[at[1] + 1].items;
    others[index - 1] = registers[at[2]].items[index - 1];
    return registers[at[1]].kind != VAL_NONE;
}

/* Cheap, and false in doubt. */
static bool is_identical(Matcher *matcher, Val a, Val b)
{
    if (a.kind != b.kind || a.count != b.count)
        return false;
    return a.kind == VAL_ATTRS ? vm_same(matcher, a, b) : val_same(a, b);
}

static bool is_untried(Matcher *matcher, const uint32_t *at, Val *registers)
{
    Val read = matcher->compiled->constants.items[at[2]], *tried = &registers[at[1]];
    for (const Val *old = tried->items; old && old < tried->items + tried->count; old++) {
        uint32_t same = 0;
        while (same < read.count && is_identical(matcher, old->items[same], registers[read.items[same].integer]))
            same++;
        if (same == read.count)
            return false;
    }
    if (tried->count < MAX_TRIED_BINDINGS) {
        Val *values = arena_new(&matcher->scratch, Val, read.count);
        for (uint32_t i = 0; i < read.count; i++)
            values[i] = registers[read.items[i].integer];
        vm_append(matcher, tried, val_list(values, read.count), false);
    }
    return true;
}

static bool run(Matcher *matcher, const uint32_t *at, Val *registers, uint32_t length)
{
    Val list = registers[at[2]];
    if (list.count < at[3])
        return false;
    if ((uint8_t)at[0] == I_LAST_RUN)
        length = list.count - at[3];
    else if (length < list.count - at[3])
        retry(matcher, at, length + 1);
    registers[at[1]] = val_list(list.items, length);
    registers[at[1] + 1] = drop(list, length);
    return true;
}

bool vm_match(Matcher *matcher, const uint32_t *at, Val *registers, uint32_t state)
{
    Graph *graph = matcher->graph;
    Val *first = &registers[at[1]];
    switch ((Opcode)(uint8_t)at[0]) {
    case I_NODE: return match_node(matcher, *first, at[2]);
    case I_OPERAND:
    case I_OPTIONAL:
        *first = val_node(graph_operand(graph, registers[at[2]].id, at[3]));
        return first->kind == VAL_NODE || (uint8_t)at[0] == I_OPTIONAL;
    case I_OUTPUT:
        if (registers[at[2]].kind != VAL_NODE ||
            (at[3] != ANY_COUNT && graph_output_index(graph, registers[at[2]].id) != at[3]))
            return false;
        *first = val_node(graph_producer(graph, registers[at[2]].id));
        return true;
    case I_SWAP: return swap(matcher, at, registers, state);
    case I_INPUTS: *first = list_of_inputs(matcher, registers[at[2]].id); return true;
    case I_KEY: return match_key(matcher, at, registers);
    case I_REST: return match_rest(matcher, at, registers);
    case I_LITERAL:
        return vm_match_literal(matcher, *first, matcher->compiled->constants.items[at[2]],
                                at[3] == NO_REG ? NONE : registers[at[3]], at[4]);
    case I_SHARE: return may_share(matcher, *first);
    case I_CONST: return call_tensor(&matcher->call, *first) != NULL;
    case I_SAME: return vm_same(matcher, *first, registers[at[2]]);
    case I_DISTINCT: return vm_search_admits(matcher, first, registers[at[2]], registers[at[3]]);
    case I_FOUND: return vm_search_found(matcher, *first, registers[at[2]], registers[at[3]]);
    case I_AS_LIST: *first = registers[at[2]]; return as_list(matcher, first);
    case I_TAKE: return take(at, registers);
    case I_PICK: return pick(matcher, at, registers, state);
    case I_EACH: return each(matcher, at, registers, state);
    case I_UNTRIED: return is_untried(matcher, at, registers);
    case I_RUN:
    case I_LAST_RUN: return run(matcher, at, registers, state);
    case I_LENGTH: return first->count >= at[2] && first->count <= at[3];
    case I_CHAIN:
        *first = registers[at[2]].kind == VAL_NODE ? vm_chain_leaves(matcher, registers[at[2]].id, at[3]) : NONE;
        return first->kind == VAL_LIST;
    default: vm_search(matcher, at, registers); return true;
    }
}
