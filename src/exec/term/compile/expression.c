/* Expressions. */
#include "exec/term/compile/emitter.h"

static ValueId list_to_scalar(Emitter *emitter, ValueId list)
{
    uint32_t count = value_of(emitter, list)->count, literals = 0;
    size_t first = emitter->stack.count;
    for (uint32_t i = 0; i < count; i++) {
        push(emitter, part_of(emitter, list, i));
        literals += kind_of(emitter, vec_last(&emitter->stack)) == VALUE_LITERAL;
    }
    if (literals < count)
        return compute_scalar(emitter, (Operation){.kind = DO_LIST}, first);
    emitter->stack.count = first;
    Val *items = arena_new(&emitter->program->literals, Val, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = value_of(emitter, part_of(emitter, list, i))->literal;
    return add_literal(emitter, val_list(items, count));
}

ValueId to_scalar(Emitter *emitter, ValueId value)
{
    switch (kind_of(emitter, value)) {
    case VALUE_LIST: return list_to_scalar(emitter, value);
    case VALUE_ROOT:
    case VALUE_TYPED:
    case VALUE_BUILD:
    case VALUE_ATTRIBUTES: return path_hand_over(emitter);
    default: return value;
    }
}

ValueId to_operand(Emitter *emitter, ValueId value)
{
    return kind_of(emitter, value) == VALUE_TYPED ? value : to_scalar(emitter, value);
}

uint32_t source_of(Emitter *emitter, ValueId scalar)
{
    const Value *value = value_of(emitter, scalar);
    if (emitter->is_muted)
        return 0;
    if (value->kind == VALUE_SCALAR || value->kind == VALUE_TYPED)
        return value->reg << SOURCE_BITS | FROM_SCALAR;
    if (value->kind != VALUE_LITERAL) {
        assert(value->kind == VALUE_TERM || value->kind == VALUE_ATTRIBUTE);
        return value->reg << SOURCE_BITS | FROM_TERM;
    }
    vec_push(emitter->heap, &emitter->program->constants, value->literal);
    return (uint32_t)(emitter->program->constants.count - 1) << SOURCE_BITS | FROM_CONSTANT;
}

uint32_t add_operation(Emitter *emitter, Operation operation)
{
    if (!emitter->is_muted)
        vec_push(emitter->heap, &emitter->program->operations, operation);
    return (uint32_t)emitter->program->operations.count - 1;
}

/* Whether an operation may give back some of its arguments' items as they are. */
static bool passes_items_on(Operation operation)
{
    static const char *const REDUCTIONS[] = {"all", "any", "index_of", "len", "max", "min", "product", "sum"};
    const Builtin *builtin = operation.callee;
    for (size_t i = 0; operation.kind == DO_BUILTIN && i < COUNT_OF(REDUCTIONS); i++)
        if (strcmp(builtin->name, REDUCTIONS[i]) == 0)
            return false;
    return true;
}

/* Whether it takes a number with a dtype for what it is, and passes neither on as it came. */
static bool reads_typed(Operation operation)
{
    return operation.kind == DO_BINARY || operation.kind == DO_NEGATE || operation.kind == DO_TYPE_BUILTIN ||
           operation.kind == DO_TYPED;
}

static ValueId compute(Emitter *emitter, ValueKind kind, Operation operation, size_t first)
{
    uint32_t count = (uint32_t)(emitter->stack.count - first);
    if (count > MAX_OPERATION_ARGUMENTS)
        path_hand_over(emitter);
    bool has_node = false;
    for (size_t i = first; i < first + count; i++) {
        ValueId scalar = emitter->stack.items[i];
        scalar = reads_typed(operation) ? to_operand(emitter, scalar) : to_scalar(emitter, scalar);
        emitter->stack.items[i] = scalar;
        operation.has_term |= kind_of(emitter, scalar) == VALUE_TERM;
        has_node |= value_of(emitter, scalar)->may_hold_node;
    }
    has_node = (has_node && passes_items_on(operation)) || (operation.kind == DO_LIST && operation.has_term);
    operation.wrapping = emitter->path.wrapping;
    size_t known = emitter->values.count;
    ValueId result =
        intern_value(emitter, (Value){kind, emitter->free, .may_hold_node = has_node, .operation = operation}, first);
    if (result < known)
        return result;
    take_registers(emitter, SCALAR_WORDS);
    bool is_arithmetic = operation.kind == DO_BINARY && operation.binary < BINARY_EQUAL;
    EMIT(emitter, is_arithmetic ? T_ARITHMETIC : T_COMPUTE, value_of(emitter, result)->reg,
         add_operation(emitter, operation), 0, count);
    link_word(emitter, 2, path_general(emitter));
    for (uint32_t i = 0; i < count; i++)
        EMIT(emitter, source_of(emitter, part_of(emitter, result, i)));
    return result;
}

ValueId compute_scalar(Emitter *emitter, Operation operation, size_t first)
{
    return compute(emitter, VALUE_SCALAR, operation, first);
}

ValueId compute_typed(Emitter *emitter, OperationKind kind, size_t first)
{
    return compute(emitter, VALUE_TYPED, (Operation){.kind = kind}, first);
}

void push_item(Emitter *emitter, const Ir *item)
{
    if (item->kind != IR_SPLICE) {
        ValueId value = evaluate(emitter, item);
        push(emitter, value);
        return;
    }
    ValueId list = evaluate(emitter, ir_part(item, 0));
    if (kind_of(emitter, list) != VALUE_LIST)
        path_hand_over(emitter);
    for (uint32_t i = 0; i < value_of(emitter, list)->count && path_goes_on(emitter); i++)
        push(emitter, part_of(emitter, list, i));
}

/* Returns where they start on the stack. */
static size_t push_items(Emitter *emitter, IrList items)
{
    size_t first = emitter->stack.count;
    ir_each (item, items)
        push_item(emitter, item);
    return first;
}

ValueId evaluate_body(Emitter *emitter, const Def *function, size_t first)
{
    Progress outer = emitter->path;
    const RuleIR *body = function->ir;
    ValueId *variables = heap_new(emitter->heap, ValueId, body->variable_count);
    for (size_t i = first; i < emitter->stack.count; i++)
        variables[i - first] = emitter->stack.items[i];
    emitter->stack.count = first;
    Scope scope;
    emitter->path.scope = NULL;
    path_enter_scope(emitter, &scope);
    emitter->path.variables = variables;
    emitter->path.inlined = &(Inlined){function, outer.inlined};
    ValueId result = evaluate(emitter, body->results.items);
    emitter->path.scope = outer.scope;
    emitter->path.variables = outer.variables;
    emitter->path.inlined = outer.inlined;
    heap_free(emitter->heap, variables);
    return result;
}

/* A function is written out, but for its calls of itself, which the general machine runs. */
static ValueId evaluate_call(Emitter *emitter, const Ir *call)
{
    size_t first = push_items(emitter, call->parts);
    uint32_t depth = 1;
    bool is_recursive = false;
    for (const Inlined *inlined = emitter->path.inlined; inlined; inlined = inlined->outer, depth++)
        is_recursive |= inlined->function == call->def;
    if (!is_recursive)
        return evaluate_body(emitter, call->def, first);
    if (!emitter->path.is_dead && !term_function_takes_scalars(emitter->program, call->def))
        path_hand_over(emitter);
    return compute_scalar(emitter, (Operation){DO_FUNCTION, .depth = depth, .callee = call->def}, first);
}

static ValueId evaluate_operator(Emitter *emitter, ValueId term)
{
    if (kind_of(emitter, term) == VALUE_TERM && !find_fact(emitter, FACT_SYMBOL, term, NULL))
        find_any_symbol(emitter, term, NULL);
    const Fact *known = find_fact(emitter, FACT_SYMBOL, term, NULL);
    if (!known)
        return path_hand_over(emitter);
    if (symbol_op(known->word) < OP_FIRST)
        return NONE_VALUE;
    return add_literal(emitter, val_id(VAL_OP, symbol_op(known->word)));
}

static ValueId evaluate_type_builtin(Emitter *emitter, const Ir *call)
{
    size_t first = push_items(emitter, call->parts);
    if (emitter->stack.count != first + 1 || value_of(emitter, vec_last(&emitter->stack))->may_hold_node)
        path_hand_over(emitter);
    Operation operation = {DO_BUILTIN, .callee = call->builtin};
    ValueKind kind = emitter->path.is_dead ? VALUE_LITERAL : kind_of(emitter, vec_last(&emitter->stack));
    if (kind == VALUE_TERM || kind == VALUE_TYPED)
        operation.kind = DO_TYPE_BUILTIN;
    return compute_scalar(emitter, operation, first);
}

/* Only a scalar is made here: `tensor(i32[], n)`, or `tensor(i32, n)`. */
static ValueId evaluate_tensor(Emitter *emitter, const Ir *call)
{
    const Ir *type = ir_part(call, 0);
    if (type->kind == IR_TYPE && type->parts.count == 1)
        type = ir_part(type, 0);
    size_t first = emitter->stack.count;
    push_item(emitter, type);
    push_items(emitter, ir_skip(call->parts, 1));
    if (emitter->stack.count != first + 2)
        path_hand_over(emitter);
    return compute_typed(emitter, DO_TYPED, first);
}

static ValueId evaluate_builtin(Emitter *emitter, const Ir *call)
{
    if (term_builtin_takes_type(call->builtin))
        return evaluate_type_builtin(emitter, call);
    if (ir_calls(call, "tensor"))
        return evaluate_tensor(emitter, call);
    if (ir_calls(call, "operator"))
        return evaluate_operator(emitter, evaluate(emitter, ir_part(call, 0)));
    if (!term_builtin_takes_scalars(call->builtin))
        return path_hand_over(emitter);
    size_t first = emitter->stack.count;
    bool wrapping = emitter->path.wrapping;
    for (uint32_t i = 0; i < call->parts.count; i++) {
        emitter->path.wrapping = wrapping || (call->builtin->flags & WRAPS && i + 1 == call->parts.count);
        push_item(emitter, ir_part(call, i));
    }
    emitter->path.wrapping = wrapping;
    if (ir_calls(call, "len") && emitter->stack.count > first &&
        kind_of(emitter, vec_last(&emitter->stack)) == VALUE_LIST) {
        ValueId list = vec_pop(&emitter->stack);
        return add_literal(emitter, val_int(value_of(emitter, list)->count));
    }
    return compute_scalar(emitter, (Operation){DO_BUILTIN, .callee = call->builtin}, first);
}

/* Forks over the items of a list of terms. */
static ValueId choose_item(Emitter *emitter, ValueId list, ValueId index)
{
    index = to_scalar(emitter, index);
    for (uint32_t i = 0; i < value_of(emitter, list)->count; i++) {
        size_t depth = emitter->path.depth;
        if (path_fork(emitter, 2) == 0) {
            require_test(emitter, (Operation){.kind = IS_IDENTICAL}, index, add_literal(emitter, val_int(i)));
            path_cut(emitter, depth);
            return part_of(emitter, list, i);
        }
    }
    return path_hand_over(emitter);
}

static bool has_nodes(const Emitter *emitter, ValueId list)
{
    for (uint32_t i = 0; kind_of(emitter, list) == VALUE_LIST && i < value_of(emitter, list)->count; i++) {
        ValueId item = part_of(emitter, list, i);
        if (kind_of(emitter, item) == VALUE_TERM || kind_of(emitter, item) == VALUE_BUILD ||
            is_literal_of(emitter, item, VAL_OP))
            return true;
    }
    return false;
}

static ValueId evaluate_index(Emitter *emitter, const Ir *ir)
{
    size_t first = push_items(emitter, ir->parts);
    ValueId list = emitter->stack.items[first], index = emitter->stack.items[first + 1];
    if (kind_of(emitter, list) == VALUE_LIST && is_literal_of(emitter, index, VAL_INT)) {
        int64_t count = value_of(emitter, list)->count, at = value_of(emitter, index)->literal.integer;
        emitter->stack.count = first;
        if (at < -count || at >= count)
            return path_hand_over(emitter);
        return part_of(emitter, list, (uint32_t)(at < 0 ? at + count : at));
    }
    if (!has_nodes(emitter, list))
        return compute_scalar(emitter, (Operation){.kind = DO_INDEX}, first);
    emitter->stack.count = first;
    return choose_item(emitter, list, index);
}

static ValueId evaluate_if(Emitter *emitter, const Ir *ir)
{
    bool truth = decide(emitter, ir_part(ir, 0));
    Scope scope;
    path_enter_scope(emitter, &scope);
    ValueId value = evaluate(emitter, ir_part(ir, truth ? 1 : 2));
    emitter->path.scope = scope.outer;
    return value;
}

static ValueId evaluate_condition(Emitter *emitter, const Ir *condition)
{
    return add_literal(emitter, val_bool(decide(emitter, condition)));
}

/* Equality and `in` may compare terms, which are no scalars. */
static ValueId evaluate_binary(Emitter *emitter, const Ir *ir)
{
    if (ir->binary == BINARY_EQUAL || ir->binary == BINARY_UNEQUAL || ir->binary == BINARY_IN)
        return evaluate_condition(emitter, ir);
    return compute_scalar(emitter, (Operation){DO_BINARY, .binary = ir->binary}, push_items(emitter, ir->parts));
}

/* Lists of lists are left to the general machine, which limits their depth. */
static ValueId add_list(Emitter *emitter, size_t first)
{
    for (size_t i = first; i < emitter->stack.count; i++)
        if (kind_of(emitter, emitter->stack.items[i]) == VALUE_LIST ||
            is_literal_of(emitter, emitter->stack.items[i], VAL_LIST))
            path_hand_over(emitter);
    return intern_value(emitter, (Value){.kind = VALUE_LIST}, first);
}

/* Writes out the clauses of a comprehension, and pushes its elements. */
static void push_elements(Emitter *emitter, const Ir *element, IrList clauses)
{
    if (!clauses.count) {
        push_item(emitter, element);
        return;
    }
    const Ir *clause = clauses.items;
    if (clause->kind != IR_FOR) {
        if (decide(emitter, clause))
            push_elements(emitter, element, ir_skip(clauses, 1));
        return;
    }
    ValueId list = evaluate(emitter, ir_part(clause, 0));
    if (kind_of(emitter, list) != VALUE_LIST || clause->parts.count != 2)
        path_hand_over(emitter);
    for (uint32_t i = 0; i < value_of(emitter, list)->count && path_goes_on(emitter); i++) {
        match_pattern(emitter, ir_part(clause, 1), part_of(emitter, list, i));
        Scope scope;
        path_enter_scope(emitter, &scope);
        push_elements(emitter, element, ir_skip(clauses, 1));
        emitter->path.scope = scope.outer;
    }
}

ValueId evaluate(Emitter *emitter, const Ir *ir)
{
    if (!path_goes_on(emitter))
        return NONE_VALUE;
    size_t first = emitter->stack.count;
    switch (ir->kind) {
    case IR_LITERAL: return add_literal(emitter, ir->value);
    case IR_OPERATOR: return add_literal(emitter, val_id(VAL_OP, ir->op));
    case IR_VARIABLE: return emitter->path.variables[ir->variable->number];
    case IR_SELF: return ROOT_VALUE;
    case IR_OPTION: return add_literal(emitter, emitter->program->options[ir->def->index]);
    case IR_BUILD: return evaluate_build(emitter, ir);
    case IR_NORMAL: return evaluate_normal(emitter, ir_part(ir, 0));
    case IR_LIST: return add_list(emitter, push_items(emitter, ir->parts));
    case IR_COMPREHENSION:
        push_elements(emitter, ir_part(ir, 0), ir_skip(ir->parts, 1));
        return add_list(emitter, first);
    case IR_NEGATE: return compute_scalar(emitter, (Operation){.kind = DO_NEGATE}, push_items(emitter, ir->parts));
    case IR_BINARY: return evaluate_binary(emitter, ir);
    case IR_INDEX: return evaluate_index(emitter, ir);
    case IR_SLICE: return compute_scalar(emitter, (Operation){.kind = DO_SLICE}, push_items(emitter, ir->parts));
    case IR_NOT:
    case IR_AND:
    case IR_OR:
    case IR_IS: return evaluate_condition(emitter, ir);
    case IR_IF: return evaluate_if(emitter, ir);
    case IR_CALL: return evaluate_call(emitter, ir);
    case IR_BUILTIN: return evaluate_builtin(emitter, ir);
    default: return path_hand_over(emitter);
    }
}
