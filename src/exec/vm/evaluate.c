/* Computing terms of constants: by the dialect, or by the meaning that an `op` declares. */
#include <inttypes.h>
#include <stdio.h>

#include "exec/vm/vm.h"
#include "graph/operand.h"
#include "lang/builtin/integers.h"

/* A rule may compute constants a few times as large as those that it starts from, as a cast to a wider dtype does,
 * and small ones from nothing. */
enum { EVAL_GROWTH = 4, EVAL_FREE_BYTES = 256 * 1024 };
/* Opening an attempt and building its constant take as long as so many steps. */
enum { WORK_PER_MEANING = 32 };

size_t vm_fold_limit(const Matcher *matcher)
{
    Val limit = matcher->options[OPTION_FOLD_LIMIT];
    return limit.kind == VAL_INT && limit.integer > 0 ? (size_t)limit.integer : 0;
}

static Val by_dialect(Matcher *matcher, NodeId node, const NodeId *inputs, size_t max_bytes)
{
    Graph *graph = matcher->graph;
    uint32_t arity = graph_arity(graph, node), count = graph_output_count(graph, node);
    Tensor **tensors = arena_alloc(&matcher->scratch, (size_t)arity + count, sizeof(void *)),
           **outputs = tensors + arity;
    for (uint32_t i = 0; i < arity; i++)
        tensors[i] = graph_constant(graph, inputs[i]);
    if (!graph->dialect->evaluate || !graph->dialect->evaluate(graph, node, tensors, outputs, max_bytes))
        return UNKNOWN;
    Val *items = arena_new(&matcher->scratch, Val, count);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = NONE;
        if (!outputs[i])
            continue;
        matcher->budget->work += outputs[i]->size / 64;
        items[i] = vm_hold(matcher, graph_draft_constant(graph, outputs[i]));
    }
    return val_list(items, count);
}

/* An operand that has no constant among the inputs is poison. */
static Val input_at(const Graph *graph, NodeId node, const NodeId *inputs, uint32_t index)
{
    if (!graph_operand(graph, node, index))
        return NONE;
    return inputs[index] ? val_node(inputs[index]) : UNKNOWN;
}

static Val meaning_arguments(Matcher *matcher, const RuleIR *meaning, NodeId node, const NodeId *inputs)
{
    Graph *graph = matcher->graph;
    const Signature *signature = graph_op_of(graph, node)->signature;
    uint32_t arity = graph_arity(graph, node), next = 0, types = signature ? signature->variable_count : 0;
    Val arguments = val_list(NULL, 0);
    IrList written = {meaning->parameters.items, meaning->parameters.count - types};
    ir_each (parameter, written) {
        Val argument = val_list(NULL, 0);
        if (parameter->kind == PATTERN_KEY)
            argument =
                operand_get(graph, &matcher->scratch, node, arena_str(&matcher->scratch, parameter->name).data).value;
        else if (parameter->kind != PATTERN_RUN)
            argument = input_at(graph, node, inputs, next++);
        while (parameter->kind == PATTERN_RUN && next < arity)
            vm_append(matcher, &argument, input_at(graph, node, inputs, next++), false);
        vm_append(matcher, &arguments, argument, false);
    }
    TypeChoice choice = signature_of(graph, node) ? signature_choice_of(graph, node) : (TypeChoice){0};
    for (uint32_t i = 0; i < types; i++)
        vm_append(matcher, &arguments, val_dtype(choice.dtypes[i]), false);
    return arguments;
}

DType vm_dtype_of_result(DType input, Val result)
{
    bool is_alike =
        (result.kind == VAL_FLOAT && dtype_is_float(input)) || (result.kind == VAL_INT && dtype_is_integer(input));
    return is_alike ? input : DTYPE_UNKNOWN;
}

/* A number keeps the dtype of the node, or else of the first input if that is of its kind. An integer that only u64
 * can hold has that dtype for want of another, so it neither gives nor takes one. */
static DType meaning_dtype(Matcher *matcher, NodeId node, const NodeId *inputs, Val result)
{
    Graph *graph = matcher->graph;
    DType declared = type_dtype(graph_type(graph, node));
    uint32_t first = 0, arity = graph_arity(graph, node);
    while (first < arity && call_scalar(&matcher->call, val_node(inputs[first])).kind == VAL_UINT)
        first++;
    if (declared || first == arity)
        return declared;
    return vm_dtype_of_result(type_dtype(graph_type(graph, inputs[first])), result);
}

/* The result of a typed operator wraps, or is rounded. */
static NodeId typed_result(Matcher *matcher, Val result, DType dtype)
{
    result = call_scalar(&matcher->call, result);
    if (result.kind == VAL_WIDE && dtype_is_integer(dtype))
        result = val_wrapped(integers_low_bits(result), dtype);
    NodeId constant = signature_constant(matcher->graph, result, dtype);
    if (!constant)
        call_fail(&matcher->call, "%s is no %s", val_kind_name(result.kind), dtype_name(dtype));
    return constant ? vm_hold(matcher, constant).id : NO_NODE;
}

static NodeId meaning_result(Matcher *matcher, NodeId node, const NodeId *inputs)
{
    const Signature *signature = signature_of(matcher->graph, node);
    Val result = vm_attempt(matcher)->value;
    DType declared = type_dtype(graph_type(matcher->graph, node));
    if (vm_settle(matcher, result, declared))
        result = vm_evaluate(matcher, result);
    if (matcher->call.fault || result.kind == VAL_UNKNOWN)
        return NO_NODE;
    if (signature && signature->result != UNTYPED)
        return typed_result(matcher, result, declared);
    DType dtype = meaning_dtype(matcher, node, inputs, result);
    if (result.kind == VAL_INT && dtype_is_integer(dtype) && !dtype_holds(dtype, result.integer))
        return call_fail(&matcher->call, "%" PRId64 " does not fit in %s", result.integer, dtype_name(dtype)).id;
    return vm_to_node(matcher, result, dtype);
}

/* A refusal comes from another meaning that this one needs, and that has said how it ended. */
static void note_failure(Matcher *matcher)
{
    const Attempt *attempt = vm_attempt(matcher);
    if (attempt->outcome == OUTCOME_REFUSED && matcher->meaning_end != MEANING_DONE)
        return;
    matcher->meaning_end = attempt->reason && attempt->outcome != OUTCOME_REFUSED ? MEANING_UNDEFINED : MEANING_POISON;
    snprintf(matcher->meaning_fault, sizeof matcher->meaning_fault, "%s",
             attempt->reason ? attempt->reason : "the result is poison");
}

static Val run_meaning(Matcher *matcher, const Def *def, NodeId node, const NodeId *inputs)
{
    Graph *graph = matcher->graph;
    matcher->meaning_end = MEANING_TOO_LONG;
    if (!def->ir->results.count || graph_output_count(graph, node) > 1 || !vm_may_nest(matcher) ||
        matcher->call.work > matcher->last_meaning_work)
        return UNKNOWN;
    Val arguments = meaning_arguments(matcher, def->ir, node, inputs);
    bool followed_ieee = matcher->call.follows_ieee;
    matcher->call.follows_ieee = signature_of(graph, node) != NULL;
    matcher->meaning_end = MEANING_DONE;
    matcher->nesting++;
    vm_open(matcher, NULL, &matcher->compiled->callables[def->index], arguments.items, arguments.count);
    vm_finish(matcher);
    NodeId constant = meaning_result(matcher, node, inputs);
    if (matcher->call.fault)
        vm_settle_fault(matcher);
    if (constant)
        matcher->meaning_end = MEANING_DONE;
    else
        note_failure(matcher);
    graph_retain(graph, constant);
    matcher_end(matcher);
    matcher->nesting--;
    matcher->call.follows_ieee = followed_ieee;
    if (!constant)
        return UNKNOWN;
    Val result = vm_hold(matcher, constant);
    return val_list(arena_copy(&matcher->scratch, &result, 1, sizeof result), 1);
}

/* A meaning and those that it needs share the steps of one try. */
static Val by_meaning(Matcher *matcher, const Def *def, NodeId node, const NodeId *inputs)
{
    if (matcher->last_meaning_work) {
        matcher->last_meaning_work = MAX(matcher->last_meaning_work, WORK_PER_MEANING + 1) - WORK_PER_MEANING;
        return run_meaning(matcher, def, node, inputs);
    }
    matcher->last_meaning_work = matcher->call.work + MAX_ATTEMPT_WORK;
    matcher->is_too_deep = false;
    Val outputs = run_meaning(matcher, def, node, inputs);
    bool is_too_deep = matcher->is_too_deep, is_too_long = matcher->call.work > matcher->last_meaning_work;
    matcher->last_meaning_work = 0;
    matcher->is_too_deep = false;
    if (is_too_deep)
        diag_warning(matcher->diags, def->decl->span,
                     "`%s` is not computed: meanings and `normal` nest more than %d deep", def->name.data,
                     MAX_VM_NESTING);
    else if (is_too_long)
        diag_warning(matcher->diags, def->decl->span, "`%s` is not computed: its meaning takes more than %d steps",
                     def->name.data, MAX_ATTEMPT_WORK);
    else
        return outputs;
    matcher->meaning_end = MEANING_TOO_LONG;
    return UNKNOWN;
}

static const Def *declaration_of(const Matcher *matcher, OpId op)
{
    return program_declaration(matcher->compiled->program, op);
}

const Def *vm_meaning_of(const Matcher *matcher, OpId op)
{
    uint32_t flags = matcher->graph->ops.ops.items[op].flags;
    if (!(flags & OP_DECLARED) || flags & (OP_NOFOLD | OP_IMPURE))
        return NULL;
    const Def *declaration = declaration_of(matcher, op);
    return declaration->ir->results.count ? declaration : NULL;
}

MeaningEnd matcher_meaning(Matcher *matcher, NodeId node, Tensor *const *inputs, Tensor **result)
{
    Graph *graph = matcher->graph;
    Budget budget = *matcher->budget;
    Call call = matcher->call;
    size_t held = matcher->held.count;
    ArenaMark mark = arena_mark(&matcher->scratch);
    NodeId *constants = arena_new(&matcher->scratch, NodeId, graph_arity(graph, node));
    for (uint32_t i = 0; i < graph_arity(graph, node); i++)
        if (inputs[i])
            constants[i] = vm_hold(matcher, graph_draft_constant(graph, tensor_retain(inputs[i]))).id;
    matcher->call.read_set = NULL;
    Val outputs = by_meaning(matcher, declaration_of(matcher, graph_op(graph, node)), node, constants);
    *result = outputs.kind == VAL_LIST ? tensor_retain(graph_constant(graph, outputs.items[0].id)) : NULL;
    while (matcher->held.count > held)
        graph_release(graph, vec_pop(&matcher->held));
    arena_rewind(&matcher->scratch, mark);
    matcher->call = call;
    *matcher->budget = budget;
    return matcher->meaning_end;
}

Val vm_evaluate_node(Matcher *matcher, NodeId node, const NodeId *inputs, size_t max_bytes)
{
    Graph *graph = matcher->graph;
    uint32_t flags = graph_op_of(graph, node)->flags;
    matcher->meaning_end = MEANING_DONE;
    if (flags & OP_NOFOLD || graph_has(graph, node, NODE_REGIONS) || !graph_is_pure(graph, node))
        return UNKNOWN;
    if (flags & OP_DECLARED)
        return by_meaning(matcher, declaration_of(matcher, graph_op(graph, node)), node, inputs);
    if (graph->dialect && flags & OP_IN_DIALECT)
        return by_dialect(matcher, node, inputs, max_bytes);
    return UNKNOWN;
}

bool vm_refuse_for_meaning(Matcher *matcher, NodeId node)
{
    bool has_failed = matcher->meaning_end == MEANING_POISON || matcher->meaning_end == MEANING_UNDEFINED;
    if (has_failed)
        vm_refuse(matcher, "`%s` is not computed: %s", graph_op_of(matcher->graph, node)->name.data,
                  matcher->meaning_fault);
    return has_failed;
}

static NodeId constant_for(const Graph *graph, const IntMap *values, NodeId value)
{
    return graph_constant(graph, value) ? value : intmap_get(values, value);
}

/* Computes a node if its inputs are done, and else pushes those that are not. */
static void advance(Matcher *matcher, IntMap *values, IdVec *pending)
{
    Graph *graph = matcher->graph;
    NodeId node = graph_producer(graph, vec_last(pending));
    if (graph_op(graph, node) < OP_FIRST) {
        call_fail(&matcher->call, "`eval` needs constants");
        return;
    }
    size_t waiting = pending->count, bytes = 0;
    NodeId *inputs = arena_new(&matcher->scratch, NodeId, graph_arity(graph, node));
    for (uint32_t i = 0; i < graph_arity(graph, node); i++) {
        NodeId operand = graph_operand(graph, node, i);
        if (operand && !(inputs[i] = constant_for(graph, values, operand)))
            vec_push(matcher->heap, pending, operand);
        if (inputs[i])
            bytes += graph_constant(graph, inputs[i])->size;
    }
    if (pending->count > waiting)
        return;
    Val outputs =
        vm_evaluate_node(matcher, node, inputs, bytes * EVAL_GROWTH + MAX(vm_fold_limit(matcher), EVAL_FREE_BYTES));
    for (uint32_t i = 0; outputs.kind == VAL_LIST && i < outputs.count; i++)
        *intmap_at(matcher->heap, values, graph_output(graph, node, i)) = outputs.items[i].id;
    if (!constant_for(graph, values, vec_last(pending)) && !vm_refuse_for_meaning(matcher, node))
        vm_refuse(matcher, "`%s` cannot be folded, or its result would bloat the file",
                  graph_op_of(graph, node)->name.data);
}

Val vm_evaluate(Matcher *matcher, Val term)
{
    if (term.kind == VAL_OP)
        term = val_node(vm_to_node(matcher, term, DTYPE_UNKNOWN));
    if (term.kind != VAL_NODE)
        return term;
    if (!vm_settle(matcher, term, DTYPE_UNKNOWN))
        return UNKNOWN;
    IntMap values = {0};
    IdVec pending = {0};
    vec_push(matcher->heap, &pending, term.id);
    while (pending.count && !matcher->call.fault) {
        if (constant_for(matcher->graph, &values, vec_last(&pending)))
            pending.count--;
        else
            advance(matcher, &values, &pending);
    }
    Val result = matcher->call.fault ? UNKNOWN : val_node(constant_for(matcher->graph, &values, term.id));
    intmap_free(matcher->heap, &values);
    vec_free(matcher->heap, &pending);
    return result;
}
