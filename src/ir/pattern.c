/* Lowering patterns, in the order of matching. */
#include "ir/lowerer.h"

/* A chain's leaves lie at any depth; this is how far a second root is looked for above one. */
enum { CHAIN_DEPTH = 64, MAX_EXPANSIONS = 32 };

#define ATTRIBUTE_PLACE ((Place){0, false})

static void lower_part(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place);

/* The name that `expr` starts with. */
static void lower_variable(Lowerer *lowerer, Ir *ir, const Expr *expr, Place place, bool is_tagged)
{
    ir->span = expr->span;
    if (expr->name.length == 1 && expr->name.data[0] == '_') {
        ir->kind = PATTERN_ANY;
        return;
    }
    const Binding *earlier = scope_find(lowerer, expr->name);
    if (!earlier && str_is(expr->name, "self")) {
        lower_error(lowerer, expr_head(expr), "`self` cannot be bound", "it already names the root's value");
    } else if (!earlier) {
        ir->kind = PATTERN_BIND;
        ir->variable = scope_define(lowerer, expr, place, is_tagged);
    } else if (earlier->is_hidden) {
        ir->kind = PATTERN_BIND;
        ir->variable = earlier->variable;
        scope_push(lowerer, (Binding){ir->variable, place, .is_tagged = is_tagged});
    } else {
        ir->kind = PATTERN_SAME;
        ir->variable = earlier->variable;
        place.is_input &= earlier->place.is_input;
        vec_push(lowerer->program->heap, &lowerer->repeats,
                 (Binding){ir->variable, place, .is_tagged = earlier->is_tagged});
        lowerer->rule->reads |= READS_DEEP;
    }
}

void lower_pattern(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place)
{
    size_t start = lowerer->rests.count;
    lower_part(lowerer, ir, pattern, place);
    for (size_t i = start; i < lowerer->rests.count; i++)
        lower_variable(lowerer, lowerer->rests.items[i].variable, lowerer->rests.items[i].rest, ATTRIBUTE_PLACE, false);
    lowerer->rests.count = start;
}

/* An optional or a run. */
static void lower_wrapped(Lowerer *lowerer, Ir *ir, IrKind kind, const Expr *pattern, Place place)
{
    size_t start = lowerer->scope.count;
    lower_pattern(lowerer, lower_start(lowerer, ir, kind, pattern, 1), pattern->first, place);
    ir->binds = scope_variables(lowerer, start);
}

void lower_siblings(Lowerer *lowerer, Ir *ir, const Expr *run)
{
    lower_wrapped(lowerer, ir, PATTERN_RUN, run, ROOT_PLACE);
}

/* Where `p?` may stand. */
static void lower_argument(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place)
{
    if (pattern->kind == EXPR_OPTIONAL)
        lower_wrapped(lowerer, ir, PATTERN_OPTIONAL, pattern, place);
    else
        lower_part(lowerer, ir, pattern, place);
}

static uint32_t count_kind(const Expr *patterns, ExprKind kind)
{
    uint32_t count = 0;
    expr_each (pattern, patterns)
        count += pattern->kind == kind;
    return count;
}

/* The positional patterns among `patterns`. */
static void lower_items(Lowerer *lowerer, Ir *items, const Expr *patterns, Place place, bool any_order)
{
    const Expr *others = NULL;
    Ir *others_item = NULL;
    bool run_is_last = any_order && count_kind(patterns, EXPR_RUN) == 1;
    expr_each (pattern, patterns) {
        if (is_attribute(pattern))
            continue;
        assert(items);
        if (pattern->kind == EXPR_RUN && run_is_last) {
            others = pattern;
            others_item = items++;
        } else if (pattern->kind == EXPR_RUN) {
            lower_wrapped(lowerer, items++, PATTERN_RUN, pattern, place);
        } else {
            lower_argument(lowerer, items++, pattern, place);
        }
    }
    if (others)
        lower_wrapped(lowerer, others_item, PATTERN_RUN, others, place);
}

static void report_one_sided(Lowerer *lowerer, const Expr *side, const IrVariable *variable)
{
    diag_error(lowerer->diags, side->span, "this alternative does not bind `%.*s`", STR_ARG(variable->name));
    diag_help(lowerer->diags, "both sides of `|` bind the same variables; write `_` for what is not needed");
}

/* The right side finds the variables of the left hidden, and so binds them anew. */
static void lower_either(Lowerer *lowerer, Ir *ir, const Expr *either, Place place)
{
    Ir *sides = lower_start(lowerer, ir, PATTERN_EITHER, either, 2);
    size_t start = lowerer->scope.count;
    lower_pattern(lowerer, &sides[0], either->first, place);
    size_t middle = lowerer->scope.count;
    for (size_t i = start; i < middle; i++)
        lowerer->scope.items[i].is_hidden = true;
    lower_pattern(lowerer, &sides[1], either->first->next, place);
    for (size_t i = start; i < middle; i++) {
        Binding *left = &lowerer->scope.items[i], *right = scope_find(lowerer, left->variable->name);
        if (right == left)
            report_one_sided(lowerer, either->first->next, left->variable);
        left->place.depth = MAX(left->place.depth, right->place.depth);
        right->is_hidden = true; /* it has a partner */
        left->is_hidden = false;
    }
    size_t end = lowerer->scope.count;
    scope_truncate(lowerer, middle);
    for (size_t i = middle; i < end; i++) {
        if (!lowerer->scope.items[i].is_hidden) {
            report_one_sided(lowerer, either->first, lowerer->scope.items[i].variable);
            scope_push(lowerer, lowerer->scope.items[i]);
        }
    }
    ir->binds = scope_variables(lowerer, start);
}

/* The `u3` of `Trunc(x, to=u3)`, which elsewhere in a pattern is a variable. */
static DType odd_result_type(const Lowerer *lowerer, const Expr *term, const Expr *key)
{
    bool is_typed = term->kind != EXPR_DYNAMIC && lowerer->program->ops.ops.items[term->op].signature;
    if (is_typed && str_is(key->name, RESULT_TYPE_KEY) && key->first->kind == EXPR_NAME)
        return dtype_of_any_width(key->first->name);
    return DTYPE_UNKNOWN;
}

static void lower_key(Lowerer *lowerer, Ir *ir, const Expr *term, const Expr *key)
{
    if (lower_repeats_key(term, key))
        lower_error(lowerer, expr_head(key), "this attribute is matched twice",
                    "use `name @ pattern` to do both at once");
    DType meant = key->first->kind == EXPR_NAME ? dtype_known_as(key->first->name) : DTYPE_UNKNOWN;
    if (meant) {
        diag_error(lowerer->diags, key->first->span, "`%.*s` is no dtype: it would be a variable, and match any value",
                   STR_ARG(key->first->name));
        diag_suggest(lowerer->diags, &(Suggestion){key->first->name, .best = str_of(dtype_name(meant))});
    }
    ir->name = key->name;
    const Expr *pattern = key->first;
    Expr literal = {EXPR_LITERAL, .span = pattern->span, .value = val_dtype(odd_result_type(lowerer, term, key))};
    if (literal.value.kind == VAL_DTYPE)
        pattern = &literal;
    lower_argument(lowerer, lower_start(lowerer, ir, PATTERN_KEY, key, 1), pattern, ATTRIBUTE_PLACE);
    lowerer->rule->reads |= READS_DEEP;
}

static void lower_attributes(Lowerer *lowerer, Ir *attributes, const Expr *term)
{
    PendingRest pending = {0};
    expr_each (argument, term->first) {
        if (argument->kind == EXPR_KEY)
            lower_key(lowerer, attributes++, term, argument);
        if (argument->kind != EXPR_REST)
            continue;
        if (pending.rest)
            lower_error(lowerer, argument->span, "`..` stands twice", "one takes all the other attributes");
        pending.rest = argument;
        pending.variable = lower_start(lowerer, attributes++, PATTERN_REST, argument, argument->name.length > 0);
    }
    if (pending.variable)
        vec_push(lowerer->program->heap, &lowerer->rests, pending);
}

static bool may_commute(const Lowerer *lowerer, const Expr *term)
{
    bool is_dynamic = term->kind == EXPR_DYNAMIC;
    if (lowerer->is_positional || !(is_dynamic || lowerer->program->ops.ops.items[term->op].flags & OP_COMMUTATIVE))
        return false;
    expr_each (argument, term->first)
        if (argument->kind == EXPR_OPTIONAL ||
            (is_dynamic && argument->kind == EXPR_LITERAL && argument->value.kind == VAL_NONE))
            return false;
    return true;
}

static void lower_node(Lowerer *lowerer, Ir *ir, const Expr *term, Place place)
{
    Ir *parts = lower_start_node(lowerer, ir, PATTERN_NODE, term);
    if (term->kind == EXPR_DYNAMIC)
        lower_variable(lowerer, &parts[term->count], term, ATTRIBUTE_PLACE, false);
    bool was_positional = lowerer->is_positional;
    lowerer->is_positional |= term->kind == EXPR_TERM && lowerer->program->ops.ops.items[term->op].flags & OP_MARKER;
    ir->commutes = ir->input_count > 1 && may_commute(lowerer, term);
    lower_items(lowerer, parts, term->first, (Place){place.depth + 1, true}, ir->commutes);
    lowerer->is_positional = was_positional;
    if (ir->attribute_count)
        lower_attributes(lowerer, parts + ir->input_count, term);
}

static void lower_list(Lowerer *lowerer, Ir *ir, const Expr *list, Place place, bool any_order)
{
    lower_items(lowerer, lower_start(lowerer, ir, PATTERN_LIST, list, list->count), list->first, place, any_order);
}

static void lower_chain(Lowerer *lowerer, Ir *ir, const Expr *call, Place place)
{
    if (!builtin_check_count(call, 2, 2, lowerer->diags))
        return;
    const Expr *op = call->first, *leaves = op->next;
    uint32_t flags = 0, depth = lowerer->rule->depth;
    if (op->kind == EXPR_OPERATOR) {
        lower_operator(lowerer, ir, op);
        flags = lowerer->program->ops.ops.items[op->op].flags;
    }
    if (!(flags & OP_ASSOCIATIVE))
        lower_error(lowerer, op->span, "a chain needs an associative operator",
                    "declare one as in `op Add(a, b) associative`");
    ir->commutes = flags & OP_COMMUTATIVE;
    Ir *part = lower_start(lowerer, ir, PATTERN_CHAIN, call, 1);
    Place inner = {place.depth + CHAIN_DEPTH, true};
    if (leaves->kind == EXPR_LIST)
        lower_list(lowerer, part, leaves, inner, ir->commutes);
    else
        lower_part(lowerer, part, leaves, inner);
    lowerer->rule->depth = MAX(depth, place.depth + 2); /* the confirming sweep finds the rest */
    lowerer->rule->reads |= READS_USES | READS_DEEP;
}

static bool may_expand(Lowerer *lowerer, const Expr *call, const Def *def)
{
    vec_each (outer, &lowerer->expanding) {
        if (*outer == def) {
            lower_error(lowerer, expr_head(call), "a pattern cannot contain itself",
                        "use `chain`, or a recursive `fn` with `is`");
            return false;
        }
    }
    if (lowerer->expanding.count < MAX_EXPANSIONS && lowerer->size < MAX_NODES)
        return true;
    lower_error(lowerer, expr_head(call), "this pattern is too large once it is written out", "split the rule");
    return false;
}

void lower_expansion(Lowerer *lowerer, Ir *parts, const Def *def, Place place, Binding *parameters)
{
    size_t outer_start = lowerer->scope_start, repeats = lowerer->repeats.count;
    const Module *module = lowerer->module;
    lowerer->scope_start = lowerer->scope.count;
    lowerer->module = def->module;
    vec_push(lowerer->program->heap, &lowerer->expanding, def);
    lower_pattern(lowerer, parts, def->decl->left, place);
    lower_clauses(lowerer, parts + 1, def->decl->clauses);
    expr_each (parameter, def->decl->parameters) {
        const Binding *bound = parameter->kind == EXPR_NAME ? scope_find(lowerer, parameter->name) : NULL;
        if (bound)
            *parameters = *bound;
        else
            lower_error(lowerer, parameter->span, "the pattern does not bind this parameter",
                        "use it in the pattern, or remove it");
        parameters++;
    }
    lowerer->expanding.count--;
    lowerer->module = module;
    scope_truncate(lowerer, lowerer->scope_start);
    lowerer->scope_start = outer_start;
    lowerer->repeats.count = repeats;
}

/* The body binds the parameters, and then the arguments are matched against them. */
static void lower_named(Lowerer *lowerer, Ir *ir, const Expr *call, const Def *def, Place place)
{
    assert(def);
    uint32_t before = 1 + count_exprs(def->decl->clauses);
    Ir *parts = lower_start(lowerer, ir, PATTERN_NAMED, call, before + call->count), *part = parts + before;
    ir->def = def;
    ir->argument_count = call->count;
    Binding *parameters = heap_new(lowerer->program->heap, Binding, call->count), *parameter = parameters;
    lower_expansion(lowerer, parts, def, place, parameters);
    for (const Expr *argument = call->first; argument; argument = argument->next, parameter++, part++) {
        part->variable = parameter->variable;
        lower_argument(lowerer, lower_start(lowerer, part, PATTERN_ARGUMENT, argument, 1), argument, parameter->place);
    }
    heap_free(lowerer->program->heap, parameters);
}

/* After an error, the variables still count as bound, so that one mistake gets one message. */
static void bind_names_in(Lowerer *lowerer, const Expr *pattern, Place place)
{
    if (pattern->kind == EXPR_NAME || pattern->kind == EXPR_BIND || pattern->kind == EXPR_REST)
        lower_variable(lowerer, &(Ir){0}, pattern, place, false);
    expr_each (child, pattern->first)
        bind_names_in(lowerer, child, place);
}

static void lower_call(Lowerer *lowerer, Ir *ir, const Expr *call, Place place)
{
    const Def *def = program_lookup(lowerer->program, lowerer->module, NAMES_CALLABLE, call->name);
    if (!def && str_is(call->name, "chain"))
        lower_chain(lowerer, ir, call, place);
    else if (!def && str_is(call->name, "tensor"))
        lower_expression(lowerer, lower_start(lowerer, ir, PATTERN_TENSOR, call, 1), call);
    else if (lower_check_callable(lowerer, call, def, DECL_PATTERN) && may_expand(lowerer, call, def))
        lower_named(lowerer, ir, call, def, place);
    else
        bind_names_in(lowerer, call, place);
}

static void lower_literal(Lowerer *lowerer, Ir *ir, const Expr *pattern)
{
    lowerer->rule->reads |= READS_TYPES;
    if (pattern->kind == EXPR_LITERAL) {
        ir->kind = PATTERN_LITERAL;
        ir->value = pattern->value;
    } else if (pattern->first->kind == EXPR_LITERAL && val_is_number(pattern->first->value)) {
        lower_expression(lowerer, lower_start(lowerer, ir, PATTERN_NEAR, pattern, 1), pattern->first);
        ir->value = pattern->first->value;
    } else {
        lower_error(lowerer, pattern->span, "`~` stands before a number", "write it as in `~1.41421`");
    }
}

static void lower_tagged(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place)
{
    if (pattern->kind == EXPR_BIND) {
        Ir *parts = lower_start(lowerer, ir, PATTERN_BOTH, pattern, 2);
        lower_variable(lowerer, &parts[0], pattern, place, true);
        lower_part(lowerer, &parts[1], pattern->first, place);
    } else if (pattern->first->kind == EXPR_NAME) {
        lower_variable(lowerer, lower_start(lowerer, ir, PATTERN_CONST, pattern, 1), pattern->first, place, true);
    } else {
        lower_part(lowerer, lower_start(lowerer, ir, PATTERN_CONST, pattern, 1), pattern->first, place);
    }
}

static void lower_output(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place)
{
    ir->index = ANY_COUNT;
    if (pattern->value.kind != VAL_NONE)
        ir->index = (uint32_t)MIN((uint64_t)pattern->value.integer, ANY_COUNT - 1);
    lower_part(lowerer, lower_start(lowerer, ir, PATTERN_OUTPUT, pattern, 1), pattern->first,
               (Place){place.depth, true});
}

static void lower_part(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place)
{
    ir->span = pattern->span;
    if (pattern->kind != EXPR_NAME)
        lowerer->rule->depth = MAX(lowerer->rule->depth, place.depth);
    switch (pattern->kind) {
    case EXPR_NAME: lower_variable(lowerer, ir, pattern, place, false); break;
    case EXPR_LITERAL:
    case EXPR_NEAR: lower_literal(lowerer, ir, pattern); break;
    case EXPR_OPERATOR:
    case EXPR_TERM:
    case EXPR_DYNAMIC: lower_node(lowerer, ir, pattern, place); break;
    case EXPR_CALL: lower_call(lowerer, ir, pattern, place); break;
    case EXPR_EITHER: lower_either(lowerer, ir, pattern, place); break;
    case EXPR_BIND:
    case EXPR_CONST: lower_tagged(lowerer, ir, pattern, place); break;
    case EXPR_OUTPUT: lower_output(lowerer, ir, pattern, place); break;
    case EXPR_LIST: lower_list(lowerer, ir, pattern, (Place){place.depth, false}, false); break;
    default:
        lower_error(lowerer, pattern->span, "this is not a pattern",
                    pattern->kind == EXPR_TYPED ? "test a type in a clause, as in `if dtype(x) == u8`"
                                                : "bind a variable here, and test it with `if`");
        bind_names_in(lowerer, pattern, place);
        break;
    }
}
