/* Building drafts. */
#include "exec/vm/vm.h"
#include "graph/clone.h"
#include "graph/equal.h"
#include "graph/operand.h"
#include "lang/builtin/integers.h"

enum { MAX_PLAIN_INPUTS = 8 };

/* Inside a literal list, a scalar constant is its number. */
static Val with_numbers(Matcher *matcher, Val value)
{
    if (value.kind != VAL_LIST)
        return value;
    Val *items = arena_new(&matcher->scratch, Val, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        items[i] = with_numbers(matcher, call_scalar(&matcher->call, value.items[i]));
    return val_list(items, value.count);
}

static bool can_run(Graph *graph, NodeId draft)
{
    return !graph->dialect || !graph->dialect->is_impossible || type_rank(graph_type(graph, draft)) != RANK_UNKNOWN ||
           !graph->dialect->is_impossible(graph, draft);
}

/* Asks, once for each rule, whether only the graph's version stands in the way of a spec. Of the rules that it holds
 * back at one node, only the first would have fired. */
static void note_needed_version(Matcher *matcher, const NodeSpec *spec)
{
    Graph *graph = matcher->graph;
    const Attempt *attempt = vm_attempt(matcher);
    if (!attempt->rule || attempt->purpose != FOR_GRAPH || !graph->dialect || !graph->dialect->version_needed ||
        graph->links[attempt->self].serial == matcher->last_held_back || !call_supports(&matcher->call, spec->op))
        return;
    uint32_t *needed = intmap_at(matcher->heap, &matcher->needed_versions, attempt->rule->def.index);
    if (!*needed)
        *needed = (uint32_t)graph->dialect->version_needed(graph, &matcher->scratch, spec);
    if (*needed)
        matcher->last_held_back = graph->links[attempt->self].serial;
}

Val vm_build_node(Matcher *matcher, const NodeSpec *spec)
{
    const Op *op = &matcher->graph->ops.ops.items[spec->op];
    if (op->flags & OP_DECLARED && (spec->input_count < op->min_inputs || spec->input_count > op->max_inputs))
        return vm_refuse(matcher, "`%s` cannot take %u input%s", op->name.data, spec->input_count,
                         plural_s(spec->input_count));
    Val *inputs = (Val *)spec->inputs;
    for (uint32_t i = 0; i < spec->input_count; i++) {
        if (inputs[i].kind == VAL_OP)
            inputs[i] = val_node(vm_to_node(matcher, inputs[i], DTYPE_UNKNOWN));
        if (inputs[i].kind == VAL_WIDE && op->signature && signature_place(op->signature, i) != UNTYPED)
            inputs[i] = val_unsigned(integers_low_bits(inputs[i]));
        inputs[i] = with_numbers(matcher, inputs[i]);
        if (matcher->call.fault || !val_is_known(inputs[i]))
            return vm_refuse(matcher, "an input of the new `%s` is not known", op->name.data);
    }
    const char *why = "it cannot be built";
    NodeId draft = operand_build(matcher->graph, &matcher->scratch, spec, &why);
    if (!draft) {
        note_needed_version(matcher, spec);
        return vm_refuse(matcher, "%s", why);
    }
    Val built = vm_share(matcher, draft);
    if (!can_run(matcher->graph, built.id))
        return vm_refuse(matcher, "the new `%s` does not fit the shapes of its inputs", op->name.data);
    return built;
}

bool vm_settle(Matcher *matcher, Val term, DType wanted)
{
    if (term.kind != VAL_NODE || !matcher->graph->ops.has_types)
        return true;
    const char *why = signature_settle(matcher->graph, &matcher->scratch, term.id, wanted, false);
    if (why)
        vm_refuse(matcher, "%s", why);
    return !why;
}

NodeId vm_to_node(Matcher *matcher, Val value, DType dtype)
{
    if (value.kind == VAL_OP)
        value = vm_build_node(matcher, &(NodeSpec){.op = value.id, .may_stay_open = true});
    if (value.kind == VAL_NODE)
        return vm_settle(matcher, value, dtype) ? value.id : NO_NODE;
    value = with_numbers(matcher, value);
    NodeId constant = val_is_known(value) ? operand_to_node(matcher->graph, value, dtype) : NO_NODE;
    if (constant)
        return vm_hold(matcher, constant).id;
    if (val_is_known(value))
        vm_refuse(matcher, "%s cannot be made a constant of the dtype that is needed", val_kind_name(value.kind));
    else
        vm_refuse(matcher, "the result is not known");
    return NO_NODE;
}

static bool has_attr(const Attr *attrs, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(attrs[i].name, name) == 0)
            return true;
    return false;
}

/* Named operands come as pairs of words. Explicit ones win over those that `..attrs` copies. */
static bool add_named_operands(Matcher *matcher, NodeSpec *spec, const uint32_t *pairs, const uint32_t *end,
                               const Val *registers)
{
    size_t max_count = 0;
    for (const uint32_t *pair = pairs; pair < end; pair += 2) {
        if (pair[0] == NO_KEY && registers[pair[1]].kind != VAL_ATTRS && registers[pair[1]].kind != VAL_NONE) {
            call_misuse(&matcher->call, "a set of attributes", registers[pair[1]]);
            return false;
        }
        max_count += pair[0] == NO_KEY ? registers[pair[1]].count : 1;
    }
    Attr *attrs = arena_new(&matcher->scratch, Attr, max_count);
    spec->attrs = attrs;
    for (const uint32_t *pair = pairs; pair < end; pair += 2)
        if (pair[0] != NO_KEY)
            attrs[spec->attr_count++] = (Attr){matcher->compiled->constants.items[pair[0]].text,
                                               with_numbers(matcher, registers[pair[1]]), NULL};
    bool only_copies = spec->attr_count == 0;
    for (const uint32_t *pair = pairs; pair < end; pair += 2) {
        Val copied = registers[pair[1]];
        if (pair[0] != NO_KEY || copied.kind == VAL_NONE)
            continue;
        for (uint32_t i = 0, earlier = spec->attr_count; i < copied.count; i++)
            if (!has_attr(attrs, earlier, copied.attrs[i].name))
                attrs[spec->attr_count++] = copied.attrs[i];
        /* The number of outputs can be part of what a node means. */
        NodeId source = copied.attrs[copied.count].value.id;
        if (only_copies && graph_op(matcher->graph, source) == spec->op &&
            graph_has(matcher->graph, source, NODE_SEVERAL))
            spec->output_count = graph_output_count(matcher->graph, source);
    }
    return true;
}

static size_t count_inputs(const uint32_t *at, const Val *registers)
{
    size_t count = 0;
    for (const uint32_t *item = at + 5; item < at + 5 + at[4]; item++)
        count += *item & 1 && registers[*item >> 1].kind == VAL_LIST ? registers[*item >> 1].count : 1;
    return count;
}

/* Whether an I_BUILD can only succeed: it applies an operator that no dialect builds to a few nodes and integers. */
static bool is_plain_build(const Graph *graph, const uint32_t *at, const Val *registers)
{
    const Op *op = &graph->ops.ops.items[at[2]];
    uint32_t count = at[4];
    if (graph->dialect || graph->ops.has_types || graph->is_ir || !at[2] || count > MAX_PLAIN_INPUTS ||
        at[0] >> OPCODE_BITS != 5 + count || count < op->min_inputs || count > op->max_inputs)
        return false;
    for (const uint32_t *item = at + 5; item < at + 5 + count; item++)
        if (*item & 1 || (registers[*item >> 1].kind != VAL_NODE && registers[*item >> 1].kind != VAL_INT))
            return false;
    return true;
}

static Val build_plain(Matcher *matcher, const uint32_t *at, const Val *registers)
{
    Graph *graph = matcher->graph;
    NodeId inputs[MAX_PLAIN_INPUTS] = {0};
    uint32_t count = at[4];
    for (uint32_t i = 0; i < count; i++) {
        Val input = registers[at[5 + i] >> 1];
        inputs[i] = input.kind == VAL_NODE ? graph_retain(graph, input.id) : operand_to_node(graph, input, DTYPE_I64);
    }
    NodeId draft = graph_draft(graph, at[2], inputs, count);
    for (uint32_t i = 0; i < count; i++)
        graph_release(graph, inputs[i]);
    matcher->call.work += count;
    return vm_share(matcher, draft);
}

Val vm_build(Matcher *matcher, const uint32_t *at, const Val *registers)
{
    if (is_plain_build(matcher->graph, at, registers))
        return build_plain(matcher, at, registers);
    Val op = at[2] ? val_id(VAL_OP, at[2]) : registers[at[3]];
    if (op.kind == VAL_UNKNOWN)
        return vm_refuse(matcher, "the operator is not known");
    if (op.kind != VAL_OP)
        return call_misuse(&matcher->call, "an operator", op);
    Val inputs = vm_gather(matcher, at + 5, at[4], registers);
    if (inputs.kind != VAL_LIST && vm_attempt(matcher)->rule && count_inputs(at, registers) > MAX_LIST_ITEMS) {
        matcher->budget->spent = true; /* such a node shows growth without end, not a failed match */
        budget_step(matcher->budget, vm_attempt(matcher)->rule);
    }
    if (inputs.kind != VAL_LIST)
        return vm_refuse(matcher, "the inputs of a new node are not known");
    NodeSpec spec = {.op = op.id, .inputs = inputs.items, .input_count = inputs.count, .may_stay_open = true};
    const uint32_t *pairs = at + 5 + at[4], *end = at + (at[0] >> OPCODE_BITS);
    if (pairs < end && !add_named_operands(matcher, &spec, pairs, end, registers))
        return UNKNOWN;
    return vm_build_node(matcher, &spec);
}

Val vm_select(Matcher *matcher, Val value, uint32_t index)
{
    Graph *graph = matcher->graph;
    if (!call_node(&matcher->call, &value))
        return UNKNOWN;
    NodeId node = graph_producer(graph, value.id);
    if (index < graph_output_count(graph, node))
        return val_node(graph_output(graph, node, index));
    if (graph_has(graph, node, NODE_ATTACHED) || index >= graph_op_of(graph, node)->max_outputs)
        return call_fail(&matcher->call, "`%s` has no output %u", graph_op_of(graph, node)->name.data, index);
    matcher->call.work += index;
    graph_set_output_count(graph, node, index + 1);
    for (uint32_t i = 0; i < index; i++)
        graph_set_type(graph, graph_output(graph, node, i), NULL);
    if (graph->dialect && graph->dialect->infer)
        graph->dialect->infer(graph, node);
    return val_node(graph_output(graph, node, index));
}

Val vm_widen(Matcher *matcher, Val node, uint32_t count)
{
    if (node.kind == VAL_NODE && !graph_has(matcher->graph, node.id, NODE_ATTACHED | NODE_SEVERAL) &&
        graph_op(matcher->graph, node.id) >= OP_FIRST)
        vm_select(matcher, node, count - 1);
    return node;
}

/* The graph of the model that a nested graph is, or that it lies in a copy of. */
static RegionId source_of(const Matcher *matcher, RegionId id)
{
    const Region *region = graph_region(matcher->graph, id);
    vec_each (copy, &matcher->copies)
        if (copy->node == region->owner)
            return copy->source;
    return region->original && !graph_has(matcher->graph, region->owner, NODE_ATTACHED) ? region->original : id;
}

static void note_impure_copies(Matcher *matcher, RegionId id, uint32_t first_place)
{
    RegionId source = source_of(matcher, id);
    for (uint32_t place = first_place; place < matcher->held.count; place++)
        if (!graph_is_pure(matcher->graph, matcher->held.items[place]))
            vec_push(matcher->heap, &matcher->copies, (ImpureCopy){matcher->held.items[place], source, first_place});
}

Val vm_inline(Matcher *matcher, RegionId id, NodeId call, Val arguments)
{
    Graph *graph = matcher->graph;
    const Region *region = graph_region(graph, id);
    if (arguments.kind != VAL_LIST || arguments.count > region->inputs.count ||
        (!call && arguments.count < region->inputs.count))
        return vm_refuse(matcher, "the graph to inline needs %zu argument%s", region->inputs.count,
                         plural_s(region->inputs.count));
    NodeId *values = arena_new(&matcher->scratch, NodeId, region->inputs.count);
    for (uint32_t i = 0; i < arguments.count; i++)
        if (arguments.items[i].kind != VAL_NONE)
            values[i] = vm_to_node(matcher, arguments.items[i], type_dtype(graph_type(graph, region->inputs.items[i])));
    for (uint32_t i = 0; i < arguments.count; i++)
        if (!equal_in_type(graph, values[i], region->inputs.items[i]))
            return vm_refuse(matcher, "argument %u does not have the type of the graph's input", i + 1);
    graph_each_node (node, graph, id)
        if (graph_is_effect(graph, node))
            return vm_refuse(matcher, "the graph to inline has effects");
    IdVec outputs = {0};
    size_t held = matcher->held.count;
    bool copied = !matcher->call.fault && clone_body(graph, id, call, values, &matcher->held, &outputs);
    matcher->call.work += matcher->held.count - held;
    if (!call)
        note_impure_copies(matcher, id, (uint32_t)held);
    Val *items = arena_new(&matcher->scratch, Val, outputs.count), list = val_list(items, outputs.count);
    for (size_t i = 0; i < outputs.count; i++)
        items[i] = val_node(outputs.items[i]);
    vec_free(matcher->heap, &outputs);
    if (!copied)
        return vm_refuse(matcher, "the graph cannot be inlined");
    return list.count == 1 ? items[0] : list;
}
