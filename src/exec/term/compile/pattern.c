/* Patterns. They match in the order of compile/pattern.c and compile/sequence.c. */
#include "exec/term/compile/emitter.h"
#include "graph/operand.h"

/* For a `$f` that may have more symbols than this, the general machine takes the others. */
enum { MAX_SYMBOLS_FOR_ANY = 24 };

static void match(Emitter *emitter, const Ir *pattern, ValueId value);

static void bind(Emitter *emitter, const IrVariable *variable, ValueId value)
{
    emitter->path.variables[variable->number] = value;
}

static ValueId bound(const Emitter *emitter, const IrVariable *variable)
{
    return emitter->path.variables[variable->number];
}

static bool is_node(const Emitter *emitter, ValueId value)
{
    return kind_of(emitter, value) == VALUE_TERM || kind_of(emitter, value) == VALUE_ROOT;
}

void require_constant(Emitter *emitter, ValueId term)
{
    const Fact *known = find_fact(emitter, FACT_SYMBOL, term, NULL);
    if (!known)
        emit_check(emitter, term, SYMBOL_CONST, path_failure(emitter), path_failure(emitter));
    else if (known->word != SYMBOL_CONST)
        path_fail(emitter);
}

static void match_again(Emitter *emitter, ValueId earlier, ValueId value)
{
    if (kind_of(emitter, earlier) == VALUE_TERM && kind_of(emitter, value) == VALUE_TERM) {
        if (earlier != value)
            require_equal_terms(emitter, earlier, value, false, true);
    } else if (is_literal_of(emitter, earlier, VAL_OP) && is_literal_of(emitter, value, VAL_OP)) {
        require_test(emitter, (Operation){.kind = IS_SAME}, earlier, value);
    } else {
        earlier = to_scalar(emitter, earlier);
        require_test(emitter, (Operation){.kind = IS_REPEATED}, earlier, to_scalar(emitter, value));
    }
}

static void match_literal(Emitter *emitter, const Ir *pattern, ValueId value)
{
    Val literal = pattern->value;
    if (is_node(emitter, value) && (literal.kind == VAL_NONE || literal.kind == VAL_DTYPE))
        path_fail(emitter);
    else if (is_node(emitter, value))
        require_constant(emitter, value);
    value = to_scalar(emitter, value);
    require_test(emitter, (Operation){.kind = pattern->kind == PATTERN_NEAR ? IS_NEAR : IS_LITERAL}, value,
                 add_literal(emitter, literal));
}

static Symbol next_tested(const Emitter *emitter, Symbol symbol)
{
    while (symbol && symbol_info(emitter->program, symbol)->is_foreign)
        symbol = symbol_info(emitter->program, symbol)->next;
    return symbol >> SYMBOL_SHIFT < emitter->paths->symbol_count ? symbol : 0;
}

/* Forks over the symbols of the operator. */
static void find_symbol(Emitter *emitter, ValueId term, OpId op)
{
    Symbol symbol = next_tested(emitter, emitter->program->first_symbol[op]);
    if (!symbol) {
        emit_check(emitter, term, op | (uint32_t)NO_SYMBOL_INDEX << SYMBOL_SHIFT, path_failure(emitter),
                   path_general(emitter));
        path_end(emitter);
        return;
    }
    for (uint32_t count = 1; count < MAX_TESTED_SYMBOLS; count++) {
        Symbol next = next_tested(emitter, symbol_info(emitter->program, symbol)->next);
        size_t depth = emitter->path.depth;
        if (!next)
            break;
        if (path_fork(emitter, 2) == 0) {
            emit_check(emitter, term, symbol, path_failure(emitter), path_failure(emitter));
            path_cut(emitter, depth);
            return;
        }
        symbol = next;
    }
    emit_check(emitter, term, symbol, path_failure(emitter), path_general(emitter));
}

/* Whether a `$f` that its rule rules out counts as a match is for the prefilter to say. */
static void hand_over_if_tried(Emitter *emitter)
{
    EMIT(emitter, T_IF_TRIED, emitter->paths->member, emitter->root, 0);
    link_word(emitter, 1, path_give_up(emitter));
    path_hand_over(emitter);
}

void find_any_symbol(Emitter *emitter, ValueId term, const Prefilter *allowed)
{
    size_t depth = emitter->path.depth;
    uint32_t count = 0;
    for (size_t i = SYMBOL_INPUT >> SYMBOL_SHIFT; i < emitter->paths->symbol_count && count < MAX_SYMBOLS_FOR_ANY;
         i++) {
        SymbolInfo info = emitter->program->symbols.items[i];
        if (info.is_foreign || (allowed && !prefilter_has(allowed, symbol_op(info.symbol))))
            continue;
        count++;
        if (path_fork(emitter, 2) == 0) {
            emit_check(emitter, term, info.symbol, path_failure(emitter), path_failure(emitter));
            path_cut(emitter, depth);
            return;
        }
    }
    hand_over_if_tried(emitter);
}

static void match_any_operator(Emitter *emitter, const Ir *node, ValueId value)
{
    const RuleIR *rule = term_rule(emitter->program, emitter->paths->member)->def.ir;
    Prefilter allowed =
        prefilter_of_operator(rule && !emitter->path.inlined ? rule->clauses : (IrList){0}, ir_operator(node));
    if (!find_fact(emitter, FACT_SYMBOL, value, NULL))
        find_any_symbol(emitter, value, &allowed);
    if (emitter->path.is_dead)
        return;
    OpId op = symbol_op(find_fact(emitter, FACT_SYMBOL, value, NULL)->word);
    if (op < OP_FIRST)
        path_fail(emitter);
    else if (!prefilter_has(&allowed, op))
        hand_over_if_tried(emitter);
    match(emitter, ir_operator(node), add_literal(emitter, val_id(VAL_OP, op)));
}

static bool repeats_variable(const Ir *pattern)
{
    ir_each (part, pattern->parts)
        if (repeats_variable(part))
            return true;
    return pattern->kind == PATTERN_SAME;
}

static void match_in_scope(Emitter *emitter, const Ir *pattern, ValueId value)
{
    Scope scope;
    path_enter_scope(emitter, &scope);
    match_pattern(emitter, pattern, value);
    emitter->path.scope = scope.outer;
}

static void match_optional(Emitter *emitter, const Ir *optional, ValueId value)
{
    if (!is_literal_of(emitter, value, VAL_NONE)) {
        match_in_scope(emitter, ir_part(optional, 0), value);
        return;
    }
    if (repeats_variable(optional))
        path_hand_over(emitter);
    vec_each (variable, &optional->binds)
        bind(emitter, *variable, NONE_VALUE);
}

/* The items of a run are on the stack. */
static void match_run(Emitter *emitter, const Ir *run, size_t first, uint32_t count)
{
    const Ir *pattern = ir_part(run, 0);
    size_t top = emitter->stack.count;
    if (ir_is_variable_pattern(pattern)) {
        for (uint32_t i = 0; i < count; i++)
            push(emitter, emitter->stack.items[first + i]);
        match(emitter, pattern, intern_value(emitter, (Value){.kind = VALUE_LIST}, top));
        return;
    }
    bool is_quiet = emitter->path.is_quiet;
    emitter->path.is_quiet = true;
    for (uint32_t i = 0; i < count; i++) {
        size_t depth = emitter->path.depth;
        match_in_scope(emitter, pattern, emitter->stack.items[first + i]);
        path_cut(emitter, depth);
        vec_each (variable, &run->binds)
            push(emitter, bound(emitter, *variable));
    }
    emitter->path.is_quiet = is_quiet;
    for (uint32_t which = 0; which < run->binds.count; which++) {
        size_t list = emitter->stack.count;
        for (uint32_t i = 0; i < count; i++)
            push(emitter, emitter->stack.items[top + (size_t)i * run->binds.count + which]);
        bind(emitter, run->binds.items[which], intern_value(emitter, (Value){.kind = VALUE_LIST}, list));
    }
    emitter->stack.count = top;
}

/* The inputs that are left, on the stack. */
typedef struct Items {
    size_t first;
    uint32_t count;
} Items;

static ValueId take_item(Emitter *emitter, Items *items, uint32_t index)
{
    if (index >= items->count)
        return NONE_VALUE;
    ValueId *values = emitter->stack.items + items->first++, item = values[index];
    memmove(values + 1, values, index * sizeof *values);
    items->count--;
    return item;
}

static void match_input(Emitter *emitter, const Ir *pattern, ValueId input)
{
    if (input == NONE_VALUE && !ir_may_be_absent(pattern))
        path_fail(emitter);
    match(emitter, pattern, input);
}

static void match_items(Emitter *emitter, const Ir *node, Items items, bool commutes)
{
    IrList patterns = ir_inputs(node);
    uint32_t needed = 0;
    ir_each (pattern, patterns)
        needed += ir_takes_one(pattern);
    uint32_t loose = patterns.count - needed;
    bool any_order = node->commutes && ir_count(patterns, PATTERN_RUN) <= 1;
    const Ir *others = NULL;
    ir_each (pattern, patterns) {
        if (items.count < needed) {
            path_fail(emitter);
            return;
        }
        if (any_order && pattern->kind == PATTERN_RUN) {
            others = pattern;
            continue;
        }
        loose -= !ir_takes_one(pattern);
        uint32_t spare = items.count - needed, index = 0;
        if (pattern->kind == PATTERN_RUN) {
            uint32_t length = loose ? path_fork(emitter, spare + 1) : spare;
            match_run(emitter, pattern, items.first, length);
            items = (Items){items.first + length, items.count - length};
            continue;
        }
        if (any_order && commutes)
            index = path_fork(emitter, items.count);
        else if (others)
            index = spare;
        match_input(emitter, pattern, take_item(emitter, &items, index));
        needed -= ir_takes_one(pattern);
    }
    if (others)
        match_run(emitter, others, items.first, items.count);
    else if (items.count)
        path_fail(emitter);
}

/* The node has something that the pattern leaves out. */
static void object(Emitter *emitter)
{
    if (counts_misses(emitter) && !emitter->path.is_quiet)
        emitter->path.is_refused = true;
    else
        path_fail(emitter);
}

static void match_inputs(Emitter *emitter, const Ir *node, const SymbolInfo *info, ValueId first_field)
{
    IrList inputs = ir_inputs(node);
    bool commutes = node->commutes && op_of(emitter, symbol_op(info->symbol))->flags & OP_COMMUTATIVE;
    bool has_run = ir_count(inputs, PATTERN_RUN);
    if (has_run || (node->commutes && inputs.count > 2)) {
        Items items = {emitter->stack.count, info->arity};
        if (info->arity >= WIDE_NODE)
            path_hand_over(emitter);
        else if (!has_run && info->arity != inputs.count)
            path_fail(emitter);
        for (uint32_t i = 0; i < info->arity; i++)
            push(emitter, first_field + i);
        match_items(emitter, node, items, commutes);
        emitter->stack.count = items.first;
        return;
    }
    if (node->commutes && info->arity < 2)
        path_fail(emitter);
    uint32_t is_swapped = commutes ? path_fork(emitter, 2) : 0;
    for (uint32_t i = 0; i < inputs.count; i++)
        match_input(emitter, &inputs.items[i], i < info->arity ? first_field + (i ^ is_swapped) : NONE_VALUE);
    if (info->arity > inputs.count)
        object(emitter);
}

ValueId attribute_of(Emitter *emitter, const SymbolInfo *info, ValueId first_field, Str key)
{
    for (uint32_t i = info->arity; i < info->fields; i++)
        if (str_is(key, info->keys[i - info->arity]))
            return first_field + i;
    const Op *op = op_of(emitter, symbol_op(info->symbol));
    return add_literal(emitter, operand_default(op, arena_str(&emitter->program->literals, key).data));
}

static void match_key(Emitter *emitter, const Ir *key, const SymbolInfo *info, ValueId first_field)
{
    const Op *op = op_of(emitter, symbol_op(info->symbol));
    ValueId value = attribute_of(emitter, info, first_field, key->name);
    if (is_literal_of(emitter, value, VAL_NONE) && !ir_may_be_absent(ir_part(key, 0)) && !(op->flags & OP_DECLARED))
        path_fail(emitter);
    match(emitter, ir_part(key, 0), value);
}

static bool names_key(const Ir *node, Str key)
{
    ir_each (attribute, ir_attributes(node))
        if (attribute->kind == PATTERN_KEY && str_equal(attribute->name, key))
            return true;
    return false;
}

/* An attribute that the pattern leaves out must be at its default. */
static void require_default(Emitter *emitter, ValueId value, Val fallback)
{
    size_t depth = emitter->path.depth;
    if (fallback.kind != VAL_NONE && path_fork(emitter, 2) == 0) {
        require_test(emitter, (Operation){.kind = IS_SAME}, value, add_literal(emitter, fallback));
        path_cut(emitter, depth);
    } else {
        object(emitter);
    }
}

static void match_attributes(Emitter *emitter, const Ir *node, const SymbolInfo *info, ValueId first_field)
{
    const Ir *rest = NULL;
    ir_each (attribute, ir_attributes(node)) {
        if (attribute->kind == PATTERN_KEY)
            match_key(emitter, attribute, info, first_field);
        else
            rest = attribute;
    }
    size_t others = emitter->stack.count;
    for (uint32_t i = info->arity; i < info->fields; i++) {
        Str key = str_of(info->keys[i - info->arity]);
        if (names_key(node, key))
            continue;
        if (!rest)
            require_default(emitter, first_field + i,
                            operand_default(op_of(emitter, symbol_op(info->symbol)), key.data));
        push(emitter, add_literal(emitter, val_string(key)));
        push(emitter, first_field + i);
    }
    if (rest && rest->parts.count)
        match(emitter, ir_part(rest, 0), intern_value(emitter, (Value){.kind = VALUE_ATTRIBUTES}, others));
    emitter->stack.count = others;
}

static void match_node(Emitter *emitter, const Ir *node, ValueId value)
{
    if (!is_node(emitter, value)) {
        if (kind_of(emitter, value) == VALUE_BUILD)
            path_hand_over(emitter);
        path_fail(emitter);
        return;
    }
    if (!node->op)
        match_any_operator(emitter, node, value);
    else if (!find_fact(emitter, FACT_SYMBOL, value, NULL))
        find_symbol(emitter, value, node->op);
    if (emitter->path.is_dead)
        return;
    Fact known = *find_fact(emitter, FACT_SYMBOL, value, NULL);
    SymbolInfo info = *symbol_info(emitter->program, known.word);
    if (node->op && node->op != symbol_op(known.word))
        path_fail(emitter);
    match_inputs(emitter, node, &info, known.object);
    match_attributes(emitter, node, &info, known.object);
}

static ValueId part_of_list(Emitter *emitter, OperationKind kind, ValueId list, uint32_t index)
{
    size_t first = emitter->stack.count;
    push(emitter, list);
    push(emitter, add_literal(emitter, val_int(index)));
    for (uint32_t i = 0; kind == DO_SLICE && i < 2; i++)
        push(emitter, NONE_VALUE);
    return compute_scalar(emitter, (Operation){.kind = kind}, first);
}

/* A constant or an attribute, item by item, and perhaps the rest as a whole. */
static void match_list(Emitter *emitter, const Ir *list, ValueId value)
{
    uint32_t count = 0;
    while (count < list->parts.count && ir_takes_one(ir_part(list, count)))
        count++;
    const Ir *rest = ir_skip(list->parts, count).items;
    if (is_node(emitter, value))
        require_constant(emitter, value);
    if (rest &&
        (count + 1 < list->parts.count || rest->kind != PATTERN_RUN || !ir_is_variable_pattern(ir_part(rest, 0))))
        path_hand_over(emitter);
    if (kind_of(emitter, value) == VALUE_LIST)
        path_hand_over(emitter);
    value = to_scalar(emitter, value);
    require_test(emitter, (Operation){.kind = IS_LIST}, value,
                 add_literal(emitter, val_int(rest ? ~(int64_t)count : count)));
    for (uint32_t i = 0; i < count; i++)
        match(emitter, ir_part(list, i), part_of_list(emitter, DO_INDEX, value, i));
    if (rest && !emitter->path.is_dead && ir_part(rest, 0)->kind != PATTERN_ANY)
        match(emitter, ir_part(rest, 0), part_of_list(emitter, DO_SLICE, value, count));
}

static void match_named(Emitter *emitter, const Ir *named, ValueId value)
{
    match_pattern(emitter, ir_part(named, 0), value);
    require_clauses(emitter, ir_clauses(named));
    ir_each (argument, ir_arguments(named))
        match(emitter, ir_part(argument, 0), bound(emitter, argument->variable));
}

static void match(Emitter *emitter, const Ir *pattern, ValueId value)
{
    if (!path_goes_on(emitter))
        return;
    switch (pattern->kind) {
    case PATTERN_ANY: break;
    case PATTERN_BIND: bind(emitter, pattern->variable, value); break;
    case PATTERN_SAME: match_again(emitter, bound(emitter, pattern->variable), value); break;
    case PATTERN_LITERAL:
    case PATTERN_NEAR: match_literal(emitter, pattern, value); break;
    case PATTERN_LIST: match_list(emitter, pattern, value); break;
    case PATTERN_NODE: match_node(emitter, pattern, value); break;
    case PATTERN_NAMED: match_named(emitter, pattern, value); break;
    case PATTERN_OPTIONAL: match_optional(emitter, pattern, value); break;
    case PATTERN_EITHER: match_in_scope(emitter, ir_part(pattern, path_fork(emitter, 2)), value); break;
    case PATTERN_BOTH:
        match(emitter, ir_part(pattern, 0), value);
        match(emitter, ir_part(pattern, 1), value);
        break;
    case PATTERN_CONST:
        if (is_node(emitter, value))
            require_constant(emitter, value);
        else
            path_hand_over(emitter);
        match(emitter, ir_part(pattern, 0), value);
        break;
    case PATTERN_OUTPUT:
        if (!is_node(emitter, value))
            path_hand_over(emitter);
        else if (pattern->index && pattern->index != ANY_COUNT)
            path_fail(emitter);
        match(emitter, ir_part(pattern, 0), value);
        break;
    case PATTERN_CHAIN:
        if (is_node(emitter, value) && !find_fact(emitter, FACT_SYMBOL, value, NULL))
            find_symbol(emitter, value, pattern->op);
        path_hand_over(emitter);
        break;
    case PATTERN_TENSOR:
        if (is_node(emitter, value))
            require_constant(emitter, value);
        path_hand_over(emitter);
        break;
    default: path_hand_over(emitter);
    }
}

void match_pattern(Emitter *emitter, const Ir *pattern, ValueId value)
{
    bool was_refused = emitter->path.is_refused;
    emitter->path.is_refused = false;
    match(emitter, pattern, value);
    if (emitter->path.is_refused)
        path_hand_over(emitter);
    emitter->path.is_refused = was_refused;
}
