/* Expressions, in the order in which the engine computes them. */
#include "prove/symbolic/symbolic.h"

typedef struct Items {
    Sym *items;
    uint32_t count, capacity;
    Term unknown;
    const char *obstacle;
} Items;

static void push(Explorer *explorer, Items *list, Sym item)
{
    explore_step(explorer);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        Sym *items = arena_new(&explorer->arena, Sym, list->capacity);
        for (uint32_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
}

/* Whether it is a list that can be gone through. If not, `result` says why. */
static bool take_list(Explorer *explorer, Sym list, Items *result)
{
    result->unknown = smt_or(&explorer->smt, result->unknown, list.unknown);
    if (list.kind != SYM_LIST && list.unknown != ALWAYS)
        result->obstacle = list.kind == SYM_OPAQUE ? list.obstacle : "a tensor as a list is not translated";
    return list.kind == SYM_LIST;
}

static void add_item(Explorer *explorer, Items *list, const Ir *item)
{
    if (item->kind != IR_SPLICE) {
        push(explorer, list, sym_evaluate(explorer, item));
        return;
    }
    Sym spliced = sym_evaluate(explorer, ir_part(item, 0));
    for (uint32_t i = 0; take_list(explorer, spliced, list) && i < spliced.count; i++)
        push(explorer, list, spliced.items[i]);
}

static Sym finish_list(Explorer *explorer, const Items *list)
{
    if (list->obstacle)
        return explore_opaque(explorer, list->obstacle);
    return sym_or_unknown(explorer, sym_list(list->items, list->count), list->unknown);
}

Sym sym_evaluate_list(Explorer *explorer, IrList items)
{
    Items list = {0};
    ir_each (item, items)
        add_item(explorer, &list, item);
    return finish_list(explorer, &list);
}

static Sym evaluate_condition(Explorer *explorer, const Ir *condition)
{
    if (ir_binds(condition))
        return match_condition(explorer, condition);
    return sym_as_truth(explorer, sym_evaluate(explorer, condition));
}

static void bind_item(Explorer *explorer, IrList variables, Sym item)
{
    if (variables.count > 1 && (item.kind != SYM_LIST || item.count != variables.count || item.unknown))
        explore_unsupported(explorer, "an item that `for` cannot take apart is not translated");
    for (uint32_t i = 0; i < variables.count; i++)
        if (variables.items[i].kind == PATTERN_BIND)
            explorer->path.frame.variables[variables.items[i].variable->number] =
                variables.count > 1 ? item.items[i] : item;
}

static void run_loops(Explorer *explorer, const Ir *element, IrList clauses, Items *result)
{
    if (!clauses.count) {
        add_item(explorer, result, element);
    } else if (clauses.items->kind != IR_FOR) {
        Sym truth = evaluate_condition(explorer, clauses.items);
        if (explore_decide(explorer, truth.unknown))
            result->unknown = ALWAYS;
        else if (explore_decide(explorer, truth.truth))
            run_loops(explorer, element, ir_skip(clauses, 1), result);
    } else {
        Sym list = sym_evaluate(explorer, ir_part(clauses.items, 0));
        if (explore_decide(explorer, list.unknown))
            list = SYM_UNKNOWN;
        list.unknown = list.unknown == ALWAYS;
        for (uint32_t i = 0; take_list(explorer, list, result) && i < list.count && result->unknown != ALWAYS; i++) {
            bind_item(explorer, ir_skip(clauses.items->parts, 1), list.items[i]);
            run_loops(explorer, element, ir_skip(clauses, 1), result);
        }
    }
}

static Sym evaluate_comprehension(Explorer *explorer, const Ir *ir)
{
    Items result = {0};
    run_loops(explorer, ir_part(ir, 0), ir_skip(ir->parts, 1), &result);
    return finish_list(explorer, &result);
}

/* Its faults count only where the condition holds. */
static Sym evaluate_where(Explorer *explorer, Term condition, Sym (*run)(Explorer *, const Ir *), const Ir *ir)
{
    uint32_t first_vertex = explorer->path.frame.first_vertex;
    Term guard = explore_guard(explorer, condition);
    if (explorer->path.frame.guard != guard)
        explorer->path.frame.first_vertex = (uint32_t)explorer->vertices.count;
    Sym value = explorer->path.frame.guard == NEVER ? SYM_UNKNOWN : run(explorer, ir);
    explorer->path.frame.guard = guard;
    explorer->path.frame.first_vertex = first_vertex;
    return value;
}

static Term is_known_as(Smt *smt, Sym truth, bool wanted)
{
    return smt_and(smt, smt_not(smt, truth.unknown), smt_equal(smt, truth.truth, wanted));
}

static Sym evaluate_logic(Explorer *explorer, const Ir *ir)
{
    Smt *smt = &explorer->smt;
    bool is_or = ir->kind == IR_OR;
    Sym left = evaluate_condition(explorer, ir_part(ir, 0));
    Sym right =
        evaluate_where(explorer, smt_not(smt, is_known_as(smt, left, is_or)), evaluate_condition, ir_part(ir, 1));
    return sym_connect(explorer, is_or, left, sym_as_truth(explorer, right));
}

static Sym evaluate_if(Explorer *explorer, const Ir *ir)
{
    Smt *smt = &explorer->smt;
    Sym truth = evaluate_condition(explorer, ir_part(ir, 0));
    Sym then = evaluate_where(explorer, is_known_as(smt, truth, true), sym_evaluate, ir_part(ir, 1));
    Sym otherwise = evaluate_where(explorer, is_known_as(smt, truth, false), sym_evaluate, ir_part(ir, 2));
    return sym_or_unknown(explorer, sym_if(explorer, truth.truth, then, otherwise), truth.unknown);
}

/* The engine's own operator picks among the places of the items. */
static Val plain_places(Call *call, const void *context)
{
    (void)context;
    const Val *a = call->args;
    return call->count == 2 ? operators_index(call, a[0], a[1]) : operators_slice(call, a[0], a[1], a[2], a[3]);
}

static Sym evaluate_subscript(Explorer *explorer, const Ir *ir)
{
    Sym arguments[4] = {0}, list = sym_evaluate(explorer, ir_part(ir, 0)), picked;
    Items places = {0}, result = {0};
    if (!take_list(explorer, list, &result))
        return finish_list(explorer, &result);
    for (uint32_t i = 0; i < list.count; i++)
        push(explorer, &places, sym_of(explorer, val_int(i)));
    arguments[0] = finish_list(explorer, &places);
    Term unknown = list.unknown;
    for (uint32_t i = 1; i < ir->parts.count; i++) {
        arguments[i] = sym_scalar(explorer, sym_evaluate(explorer, ir_part(ir, i)));
        unknown = smt_or(&explorer->smt, unknown, arguments[i].unknown);
    }
    Term guard = explore_guard(explorer, smt_not(&explorer->smt, unknown));
    bool is_plain = sym_run_plain(explorer, plain_places, NULL, sym_list(arguments, ir->parts.count), &picked);
    explorer->path.frame.guard = guard;
    if (!is_plain)
        return explore_opaque(explorer, "an index that depends on a value of the graph is not translated");
    if (picked.kind != SYM_LIST)
        return picked.unknown ? picked : sym_or_unknown(explorer, list.items[picked.plain.integer], unknown);
    for (uint32_t i = 0; i < picked.count; i++)
        push(explorer, &result, list.items[picked.items[i].plain.integer]);
    return sym_or_unknown(explorer, sym_list(result.items, result.count), unknown);
}

static Sym evaluate_arguments(Explorer *explorer, const Ir *call)
{
    Sym *arguments = arena_new(&explorer->arena, Sym, call->parts.count);
    bool wrapping = explorer->path.frame.wrapping;
    for (uint32_t i = 0; i < call->parts.count; i++) {
        if (call->kind == IR_BUILTIN && call->builtin->flags & WRAPS && i + 1 == call->parts.count)
            explorer->path.frame.wrapping = true;
        arguments[i] = sym_evaluate(explorer, ir_part(call, i));
    }
    explorer->path.frame.wrapping = wrapping;
    return sym_list(arguments, call->parts.count);
}

Sym sym_run(Explorer *explorer, const RuleIR *routine, Sym arguments, const TypeChoice *types)
{
    Frame outer = explore_enter(explorer, routine);
    for (uint32_t i = 0; i < routine->parameters.count; i++)
        explorer->path.frame.variables[i] =
            i < arguments.count ? arguments.items[i] : sym_of(explorer, val_dtype(types->dtypes[i - arguments.count]));
    Sym result = sym_evaluate(explorer, routine->results.items);
    explorer->path.frame = outer;
    return result;
}

static Sym evaluate_option(Explorer *explorer, const Def *option)
{
    explorer->uses_option[option->index] = true;
    return sym_of(explorer, explorer->options[option->index]);
}

static Sym evaluate_not(Explorer *explorer, const Ir *operand)
{
    Sym truth = evaluate_condition(explorer, operand);
    truth.truth = smt_not(&explorer->smt, truth.truth);
    return truth;
}

static Sym evaluate_binary(Explorer *explorer, const Ir *ir)
{
    Sym left = sym_evaluate(explorer, ir_part(ir, 0));
    return sym_binary(explorer, ir->binary, left, sym_evaluate(explorer, ir_part(ir, 1)));
}

static Sym evaluate(Explorer *explorer, const Ir *ir)
{
    explore_step(explorer);
    if (ir_binds(ir))
        return match_condition(explorer, ir);
    switch (ir->kind) {
    case IR_LITERAL: return sym_of(explorer, ir->value);
    case IR_OPERATOR: return sym_of(explorer, val_id(VAL_OP, ir->op));
    case IR_VARIABLE: return explorer->path.frame.variables[ir->variable->number];
    case IR_SELF: return sym_vertex(explorer->path.root);
    case IR_OPTION: return evaluate_option(explorer, ir->def);
    case IR_BUILD: return sym_build(explorer, ir);
    case IR_LIST: return sym_evaluate_list(explorer, ir->parts);
    case IR_COMPREHENSION: return evaluate_comprehension(explorer, ir);
    case IR_NEGATE: return sym_negate(explorer, sym_evaluate(explorer, ir_part(ir, 0)));
    case IR_BINARY: return evaluate_binary(explorer, ir);
    case IR_NOT: return evaluate_not(explorer, ir_part(ir, 0));
    case IR_AND:
    case IR_OR: return evaluate_logic(explorer, ir);
    case IR_IF: return evaluate_if(explorer, ir);
    case IR_INDEX:
    case IR_SLICE: return evaluate_subscript(explorer, ir);
    case IR_CALL: return sym_run(explorer, ir->def->ir, evaluate_arguments(explorer, ir), &(TypeChoice){0});
    case IR_BUILTIN: return sym_call(explorer, ir->builtin, evaluate_arguments(explorer, ir));
    case IR_FACT: return fact_of(explorer, (const Analysis *)ir->def, sym_evaluate(explorer, ir_part(ir, 0)));
    case IR_EVAL: return sym_eval(explorer, sym_evaluate(explorer, ir_part(ir, 0)));
    case IR_ERROR: explore_unsupported(explorer, "it reports an error, and gives no result");
    case IR_NORMAL: explore_unsupported(explorer, "`normal` is not translated");
    case IR_CHAIN: explore_unsupported(explorer, "`chain` is not translated");
    case IR_TYPE: return explore_opaque(explorer, "types of tensors are not translated");
    default: explore_unsupported(explorer, "nodes with several outputs, and nested graphs, are not translated");
    }
}

/* An operation on an opaque operand gives that operand back, for its obstacle. It is another value all the same. */
Sym sym_evaluate(Explorer *explorer, const Ir *ir)
{
    Sym value = evaluate(explorer, ir);
    if (value.kind == SYM_OPAQUE && ir->kind != IR_VARIABLE && ir->kind != IR_CALL && !ir_calls(ir, "type_of"))
        return (Sym){SYM_OPAQUE, value.unknown, .obstacle = value.obstacle};
    return value;
}
