/* Patterns and clauses.
 *
 * A rule's own pattern and clauses *must* hold: a path on which they do not is of no interest, and any way to match may
 * be the one that the engine takes. Elsewhere, as in an `if`, a failure counts too, and the first way wins. An
 * axiom holds for every way, so its tests only add to the guard. */
#include <math.h>

#include "prove/symbolic/symbolic.h"

/* What is left to match. A clause has no value. */
typedef struct Goal {
    const Ir *ir;
    Sym value;
    bool is_clause;
    Context context;
    bool is_named; /* the value is an input that the pattern names, which gives its number */
    const struct Goal *next;
} Goal;

typedef struct Match {
    Explorer *explorer;
    bool must;
    bool met_unknown;
    const Def *axiom; /* or NULL */
} Match;

static bool solve(Match *match, const Goal *goal);

static const Goal *new_goal(Match *match, Goal goal)
{
    return arena_copy(&match->explorer->arena, &goal, 1, sizeof goal);
}

static const Goal *clause_goals(Match *match, IrList clauses, const Goal *next)
{
    for (uint32_t i = clauses.count; i-- > 0;)
        next = new_goal(match, (Goal){&clauses.items[i], .is_clause = true, .next = next});
    return next;
}

static bool solve_part(Match *match, const Goal *goal, const Ir *part, const Goal *next)
{
    return solve(match, &(Goal){part, goal->value, .context = goal->context, .next = next});
}

static bool test(Match *match, Term condition)
{
    if (match->axiom) {
        explore_guard(match->explorer, condition);
        return match->explorer->path.frame.guard != NEVER;
    }
    if (!match->must)
        return explore_decide(match->explorer, condition);
    explore_assume(match->explorer, condition);
    return true;
}

static bool is_known(Match *match, Sym value)
{
    Explorer *explorer = match->explorer;
    bool known =
        test(match, value.kind == SYM_OPAQUE ? explore_variable(explorer, 0) : smt_not(&explorer->smt, value.unknown));
    match->met_unknown |= !known;
    return known;
}

static Sym *variable_of(Match *match, const IrVariable *variable)
{
    return &match->explorer->path.frame.variables[variable->number];
}

/* Literals */

static Term equals_literal(Explorer *explorer, Sym value, Val literal)
{
    if (literal.kind == VAL_FLOAT && isnan(literal.real))
        return sym_is_real(value)
                   ? smt_test_floats(&explorer->smt, SMT_IS_NAN, sym_as_real(explorer, value).number, NEVER)
                   : NEVER;
    return sym_holds(explorer, sym_binary(explorer, BINARY_EQUAL, value, sym_of(explorer, literal)));
}

/* Below a typed operator, a negative literal stands for its two's complement. */
static Val literal_for(Explorer *explorer, Pending pending, DType dtype)
{
    Val literal = pending.literal;
    if (literal.kind != VAL_INT || literal.integer >= 0)
        return literal;
    if (dtype &&
        (!dtype_is_integer(dtype) || dtype_class(dtype) == CLASS_SIGNED || !signature_literal_fits(literal, dtype)))
        return literal;
    const Vertex *reader = vertex_find(pending.context.reader);
    bool wraps = reader && explorer->program->ops.ops.items[reader->op].signature;
    if (pending.context.is_argument || (reader && !reader->op))
        wraps = explorer->program->ops.has_types && explore_choose(explorer, 2);
    if (wraps && !dtype)
        explore_unsupported(explorer, "a negative number for an untyped input of a typed operator is not translated");
    return wraps ? val_wrapped((uint64_t)literal.integer, dtype) : literal;
}

/* A solver does far better with the number itself than with a variable that equals it. */
static void become_literal(Explorer *explorer, Vertex *vertex, Val literal)
{
    DType dtype = vertex->dtype;
    if (!dtype && dtype_is_float(explorer->bare_dtype))
        dtype = explorer->bare_dtype;
    if (dtype) {
        Tensor *tensor = tensor_new(explorer->heap, dtype, 0, NULL);
        literal = val_store(tensor, 0, literal) ? val_of_element(tensor, 0) : UNKNOWN;
        tensor_release(explorer->heap, tensor);
    }
    if (literal.kind == VAL_FLOAT && literal.real == 0)
        literal.real = explore_choose(explorer, 2) ? -0.0 : 0.0;
    vertex->value = sym_of(explorer, literal);
    vertex->value.dtype = vertex->dtype;
    vertex->has_value = true;
    explorer->has_bare_values |= !vertex->dtype;
}

void match_pending(Explorer *explorer, Pending pending)
{
    Vertex *vertex = vertex_find(pending.vertex);
    Val literal = literal_for(explorer, pending, vertex->dtype);
    if (!vertex->has_value && (vertex->dtype || vertex->is_bare))
        become_literal(explorer, vertex, literal);
    if (vertex->has_value)
        explore_assume(explorer, equals_literal(explorer, vertex->value, literal));
}

/* Nothing is known of a constant that has no type, but that it matches alike in the same place. */
static Term matches_untyped(Match *match, Pending pending)
{
    Explorer *explorer = match->explorer;
    const Vertex *reader = vertex_find(pending.context.reader);
    if (!reader)
        return match->must ? ALWAYS : explore_variable(explorer, 0);
    uint32_t pair = reader->number * MAX_PATH_STEPS + vertex_find(pending.vertex)->number;
    return explore_ask_term(explorer, ASKS_LITERAL, pair, literal_number(explorer, pending.literal), match->must);
}

/* A string also matches a tensor that is full of it, for which `==` is unknown. */
static Term matches_string(Explorer *explorer, Sym opaque, Val string)
{
    Sym equal = sym_as_truth(explorer, sym_opaque_equal(explorer, opaque, sym_of(explorer, string)));
    Term is_full = explore_ask_term(explorer, ASKS_FULL, opaque.identity, literal_number(explorer, string), false);
    return smt_if(&explorer->smt, equal.unknown, is_full, equal.truth);
}

static bool match_literal(Match *match, const Goal *goal)
{
    Explorer *explorer = match->explorer;
    Pending pending = {goal->value.vertex, goal->ir->value, goal->context};
    if (goal->value.kind != SYM_VERTEX || pending.literal.kind == VAL_NONE)
        return test(match, equals_literal(explorer, goal->value, pending.literal));
    if (!val_is_number(pending.literal))
        explore_unsupported(explorer, "constants that are no numbers are not translated");
    if (!vertex_is_constant(explorer, pending.vertex, match->must))
        return false;
    Vertex *vertex = vertex_find(pending.vertex);
    if (match->must && !vertex->form && val_real(pending.literal) != 0 && !isnan(val_real(pending.literal)))
        vertex->form = FORM_UNIFORM; /* zeros and NaNs may differ in their bits */
    if (match->must)
        vec_push(explorer->heap, &explorer->pending, pending);
    if (match->must || (!vertex_dtype(explorer, vertex) && !vertex->is_bare && !vertex->has_value))
        return test(match, matches_untyped(match, pending));
    if (explore_decide(explorer, vertex_has_axes(explorer, vertex)) && explore_choose(explorer, 2))
        return false; /* its other elements differ, or it might broadcast */
    Val literal = literal_for(explorer, pending, vertex_dtype(explorer, vertex));
    return test(match, equals_literal(explorer, vertex_value(explorer, vertex), literal));
}

static bool match_same(Match *match, Sym a, Sym b)
{
    if (a.kind == SYM_VERTEX && b.kind == SYM_VERTEX)
        return vertex_is_same(match->explorer, a.vertex, b.vertex, match->must);
    if (a.kind == SYM_OPAQUE || b.kind == SYM_OPAQUE)
        return test(match, explore_variable(match->explorer, 0));
    if (a.kind == SYM_LIST || b.kind == SYM_LIST)
        explore_unsupported(match->explorer, "a variable that stands for a list twice is not translated");
    return test(match, sym_holds(match->explorer, sym_binary(match->explorer, BINARY_EQUAL, a, b)));
}

/* Nodes */

/* The pattern of each input, also of those that it names; NULL for one that it does not mention. */
typedef struct Slots {
    const Ir **patterns;
    uint32_t count, positional;
    bool is_open; /* `_...` follows them */
} Slots;

/* Whether its only run is a `_...` after inputs that must be there, in their order. */
static bool ends_open(const Ir *node, Meaning meaning)
{
    if (!node->op || !node->input_count || node->commutes || meaning.is_of_dialect)
        return false;
    for (uint32_t i = 0; i + 1 < node->input_count; i++)
        if (!ir_takes_one(ir_part(node, i)) || ir_is_none(ir_part(node, i)))
            return false;
    const Ir *last = ir_part(node, node->input_count - 1);
    return last->kind == PATTERN_RUN && ir_part(last, 0)->kind == PATTERN_ANY;
}

static Slots slots_of(Explorer *explorer, const Ir *node, Meaning meaning)
{
    Slots slots = {.is_open = ends_open(node, meaning)};
    slots.count = slots.positional = node->input_count - slots.is_open;
    uint32_t parameters = meaning.def ? meaning.def->ir->parameters.count : 0;
    slots.patterns = arena_alloc(&explorer->arena, (size_t)node->input_count + parameters, sizeof(void *));
    for (uint32_t i = 0; i < slots.positional; i++)
        slots.patterns[i] = ir_part(node, i);
    ir_each (key, ir_attributes(node)) {
        uint32_t place = key->kind == PATTERN_KEY ? meaning_input(meaning, key->name) : ANY_COUNT;
        if (place < node->input_count)
            explore_unsupported(explorer, "an input that is matched twice is not translated");
        if (place != ANY_COUNT) {
            slots.patterns[place] = ir_part(key, 0);
            slots.count = MAX(slots.count, place + 1);
        }
    }
    return slots;
}

static void grow_inputs(Explorer *explorer, Vertex *vertex, Slots slots, const Op *op)
{
    vertex_make_inputs(explorer, vertex, slots.is_open ? MAX(slots.count, op->min_inputs) : slots.count);
    vertex->is_open = slots.is_open && vertex->arity < op->max_inputs;
    for (uint32_t i = 0; i < vertex->arity; i++) {
        const Ir *pattern = i < slots.count ? slots.patterns[i] : NULL;
        assert(pattern || i >= slots.positional);
        bool is_needed = i < op->min_inputs || (i < slots.positional && !ir_may_be_absent(pattern));
        if (is_needed || (pattern && !ir_is_none(pattern) && explore_choose(explorer, 2)))
            vertex->inputs[i] = vertex_new(explorer, VERTEX_ANY);
    }
}

static bool has_default(Match *match, Vertex *vertex, uint32_t index, Val standard)
{
    if (match->must && !(vertex->attributes && vertex->attributes[index]))
        vertex_set_attribute(match->explorer, vertex, index, sym_of(match->explorer, standard));
    Sym value = vertex_attribute(match->explorer, vertex, index);
    if (value.kind == SYM_OPAQUE) /* what equals the default need not be the default */
        return test(match, explore_variable(match->explorer, 0));
    return test(match, equals_literal(match->explorer, value, standard));
}

static bool names_attribute(const Ir *node, const char *name)
{
    ir_each (key, ir_attributes(node))
        if (key->kind == PATTERN_KEY && str_is(key->name, name))
            return true;
    return false;
}

/* Those that the pattern does not name have their defaults, unless it has `..`. */
static bool match_other_attributes(Match *match, const Ir *node, Vertex *vertex, Meaning meaning, Sym *rest)
{
    bool is_open = ir_count(ir_attributes(node), PATTERN_REST);
    ir_each (key, ir_attributes(node))
        if (key->kind == PATTERN_KEY && meaning_attribute(meaning, key->name) == ANY_COUNT &&
            meaning_input(meaning, key->name) == ANY_COUNT)
            explore_unsupported(match->explorer, "the attribute `%.*s` is not translated", STR_ARG(key->name));
    if (!is_open && !vertex->is_new && !explore_ask(match->explorer, ASKS_CLOSED, vertex->number, 0, match->must))
        return false;
    *rest =
        (Sym){SYM_OPAQUE, .obstacle = "attributes that `..` has bound are not translated", .undeclared_by = vertex->op};
    for (uint32_t i = 0; i < meaning.op->default_count; i++) {
        const Attr *attribute = &meaning.op->defaults[i];
        bool is_type = i == 0 && meaning.op->signature && meaning.op->signature->has_result_key;
        if (names_attribute(node, attribute->name) || (is_type && !meaning.is_of_dialect))
            continue;
        if (is_open)
            *rest = (Sym){SYM_OPAQUE, .obstacle = "copying attributes with `..` is not translated"};
        else if (is_type || !has_default(match, vertex, i, attribute->value))
            return false;
    }
    return true;
}

/* A list of integers that nothing has looked at is as long as the pattern that must match it. Returns that pattern. */
static const Ir *grow_list(Explorer *explorer, const Ir *pattern, Vertex *vertex, uint32_t index)
{
    while (pattern->kind == PATTERN_EITHER)
        pattern = ir_part(pattern, explore_choose(explorer, pattern->parts.count));
    if (pattern->kind != PATTERN_LIST)
        return pattern;
    Sym *items = arena_new(&explorer->arena, Sym, pattern->parts.count);
    for (uint32_t i = 0; i < pattern->parts.count; i++)
        items[i] = sym_integer((Exact){explore_variable(explorer, 64), .is_signed = true});
    vertex_set_attribute(explorer, vertex, index, sym_list(items, pattern->parts.count));
    return pattern;
}

static const Goal *attribute_goal(Match *match, const Ir *key, Vertex *vertex, Meaning meaning, const Goal *next)
{
    Explorer *explorer = match->explorer;
    uint32_t index = meaning_attribute(meaning, key->name);
    if (index == ANY_COUNT)
        return next; /* it names an input */
    const Ir *pattern = ir_part(key, 0);
    bool is_free = !(vertex->attributes && vertex->attributes[index]) && !str_is(key->name, RESULT_TYPE_KEY);
    if (match->must && is_free && meaning.op->defaults[index].value.kind == VAL_LIST && !meaning.is_of_dialect)
        pattern = grow_list(explorer, pattern, vertex, index);
    if (match->must && is_free && pattern->kind == PATTERN_LITERAL && pattern->value.kind != VAL_FLOAT &&
        meaning.op->defaults[index].value.kind != VAL_FLOAT)
        vertex_set_attribute(explorer, vertex, index, sym_of(explorer, pattern->value));
    return new_goal(match, (Goal){pattern, vertex_attribute(explorer, vertex, index), .next = next});
}

static bool match_operands(Match *match, const Goal *goal, Vertex *vertex, Slots slots, bool is_swapped)
{
    Meaning meaning = meaning_of(match->explorer, vertex->op);
    const Goal *next = goal->next;
    Sym rest;
    if (!match_other_attributes(match, goal->ir, vertex, meaning, &rest))
        return false;
    if (!vertex->op)
        rest = (Sym){SYM_OPAQUE, .obstacle = "copying attributes with `..` is not translated"};
    for (uint32_t i = goal->ir->attribute_count; i-- > 0;) {
        const Ir *attribute = ir_part(goal->ir, goal->ir->input_count + i);
        if (attribute->kind == PATTERN_KEY)
            next = attribute_goal(match, attribute, vertex, meaning, next);
        else if (attribute->parts.count)
            next = new_goal(match, (Goal){ir_part(attribute, 0), rest, .next = next});
    }
    for (uint32_t i = MAX(slots.count, vertex->arity); i-- > 0;) {
        const Ir *pattern = i < slots.count ? slots.patterns[i] : NULL;
        assert(pattern || i >= slots.positional);
        uint32_t place = i < 2 ? i ^ is_swapped : i;
        Vertex *input = place < vertex->arity ? vertex->inputs[place] : NULL;
        if (input ? !pattern && !slots.is_open : i < slots.positional && !ir_may_be_absent(pattern))
            return false;
        if (pattern)
            next = new_goal(match, (Goal){pattern, sym_vertex(input), .context.reader = vertex,
                                          .is_named = i >= slots.positional, .next = next});
    }
    if (ir_operator(goal->ir))
        next = new_goal(match, (Goal){ir_operator(goal->ir), {SYM_OPERATOR, .vertex = vertex}, .next = next});
    return solve(match, next);
}

static bool match_head(Match *match, const Ir *node, Vertex *vertex)
{
    Explorer *explorer = match->explorer;
    if (vertex == vertex_find(explorer->path.root) && match->must && node->op && !meaning_of(explorer, node->op).def)
        explore_unsupported(explorer, "%s", meaning_is_lacking(explorer, node->op));
    if (node->op && vertex->op && node->op != vertex->op)
        return false;
    if ((ir_count(ir_inputs(node), PATTERN_RUN) && !ends_open(node, meaning_of(explorer, node->op))) ||
        (node->commutes && node->input_count > 2))
        explore_unsupported(explorer, "a pattern for any number or order of inputs is not translated");
    if (node->op)
        return vertex_has_operator(explorer, vertex, node->op, match->must);
    if (vertex->kind == VERTEX_CONSTANT)
        return false;
    if (!vertex->op && !match->must)
        explore_unsupported(explorer, "`$` inside a condition is not translated");
    vertex->kind = VERTEX_OPERATION;
    return true;
}

static bool match_node(Match *match, const Goal *goal)
{
    Explorer *explorer = match->explorer;
    const Ir *node = goal->ir;
    if (goal->value.kind != SYM_VERTEX || !match_head(match, node, vertex_find(goal->value.vertex)))
        return false;
    Vertex *vertex = vertex_find(goal->value.vertex);
    Meaning meaning = meaning_of(explorer, vertex->op);
    if (!meaning.def && !explore_ask(explorer, ASKS_FIRST, vertex->number, 0, match->must))
        return false;
    Slots slots = slots_of(explorer, node, meaning);
    bool is_fresh = !vertex->has_inputs;
    bool always_fits =
        meaning.op->min_inputs == meaning.op->max_inputs || (slots.is_open && slots.count <= meaning.op->min_inputs);
    if (is_fresh && !match->must && !always_fits && explore_choose(explorer, 2))
        return false; /* it has other inputs than the pattern */
    if (is_fresh)
        grow_inputs(explorer, vertex, slots, meaning.op);
    if (vertex->is_open && (!slots.is_open || slots.count > vertex->arity))
        explore_unsupported(explorer, "a pattern for the inputs that `_...` has let pass is not translated");
    bool commutes = node->commutes && vertex->arity >= 2 &&
                    (!vertex->op || explorer->program->ops.ops.items[vertex->op].flags & OP_COMMUTATIVE);
    if (!match->must)
        return match_operands(match, goal, vertex, slots, false) ||
               (commutes && match_operands(match, goal, vertex, slots, true));
    bool is_swapped = commutes && explore_choose(explorer, 2);
    vertex->must_commute |= is_swapped;
    if (is_swapped && is_fresh) { /* so both orders give the same terms, if the meaning does */
        Vertex *first = vertex->inputs[0];
        vertex->inputs[0] = vertex->inputs[1];
        vertex->inputs[1] = first;
    }
    return match_operands(match, goal, vertex, slots, is_swapped);
}

/* Other patterns */

static bool match_list(Match *match, const Goal *goal)
{
    Sym list = goal->value;
    const Goal *next = goal->next;
    if (list.kind == SYM_VERTEX)
        explore_unsupported(match->explorer, "a tensor as a list is not translated");
    ir_each (item, goal->ir->parts)
        if (!ir_takes_one(item))
            explore_unsupported(match->explorer, "a pattern for a list of any length is not translated");
    if (list.kind != SYM_LIST || list.count != goal->ir->parts.count)
        return false;
    for (uint32_t i = list.count; i-- > 0;) {
        if (sym_is_none(list.items[i]))
            explore_unsupported(match->explorer, "`none` in a list that is matched is not translated");
        next = new_goal(match, (Goal){ir_part(goal->ir, i), list.items[i], .next = next});
    }
    return solve(match, next);
}

static bool match_named(Match *match, const Goal *goal)
{
    const Goal *next = goal->next;
    IrList arguments = ir_arguments(goal->ir);
    for (uint32_t i = arguments.count; i-- > 0;)
        next = new_goal(match, (Goal){&arguments.items[i], .context.is_argument = true, .next = next});
    return solve_part(match, goal, ir_part(goal->ir, 0), clause_goals(match, ir_clauses(goal->ir), next));
}

static bool match_either(Match *match, const Goal *goal)
{
    if (match->must)
        return solve_part(match, goal, ir_part(goal->ir, explore_choose(match->explorer, 2)), goal->next);
    return solve_part(match, goal, ir_part(goal->ir, 0), goal->next) ||
           solve_part(match, goal, ir_part(goal->ir, 1), goal->next);
}

static bool is_repeat(const Ir *ir)
{
    return ir->kind == PATTERN_SAME;
}

static bool match_optional(Match *match, const Goal *goal)
{
    if (!sym_is_none(goal->value))
        return solve_part(match, goal, ir_part(goal->ir, 0), goal->next);
    if (ir_search(match->explorer->heap, match->explorer->program, goal->ir->parts, is_repeat))
        explore_unsupported(match->explorer, "a repeated variable in an optional pattern is not translated");
    vec_each (variable, &goal->ir->binds)
        *variable_of(match, *variable) = goal->value;
    return solve(match, goal->next);
}

static bool match_variable(Match *match, const Goal *goal)
{
    if (goal->ir->kind == PATTERN_SAME)
        return match_same(match, goal->value, *variable_of(match, goal->ir->variable));
    if (goal->ir->kind == PATTERN_ANY)
        return true;
    *variable_of(match, goal->ir->variable) = goal->value;
    if (goal->value.kind == SYM_VERTEX && !goal->value.vertex->name.length)
        goal->value.vertex->name = goal->ir->variable->name;
    return true;
}

static bool match_pattern(Match *match, const Goal *goal)
{
    Explorer *explorer = match->explorer;
    const Ir *ir = goal->ir;
    if (ir_is_variable_pattern(ir))
        return match_variable(match, goal) && solve(match, goal->next);
    if (goal->value.kind == SYM_OPAQUE && goal->value.identity && ir->kind == PATTERN_LITERAL &&
        ir->value.kind == VAL_STRING)
        return test(match, matches_string(explorer, goal->value, ir->value)) && solve(match, goal->next);
    if (goal->value.kind == SYM_OPAQUE && ir->kind != PATTERN_EITHER && ir->kind != PATTERN_BOTH)
        explore_unsupported(explorer, "%s", goal->value.obstacle);
    if (goal->value.dtype && ir->kind != PATTERN_LITERAL)
        explore_unsupported(explorer, "a pattern for an input of a meaning is not translated");
    if (explore_decide(explorer, goal->value.unknown))
        return false;
    switch (ir->kind) {
    case PATTERN_BOTH:
        return solve_part(match, goal, ir_part(ir, 0),
                          &(Goal){ir_part(ir, 1), goal->value, .context = goal->context, .next = goal->next});
    case PATTERN_LITERAL: return match_literal(match, goal) && solve(match, goal->next);
    case PATTERN_CONST:
        return goal->value.kind == SYM_VERTEX && vertex_is_constant(explorer, goal->value.vertex, match->must) &&
               solve_part(match, goal, ir_part(ir, 0), goal->next);
    case PATTERN_NODE: return match_node(match, goal);
    case PATTERN_LIST: return match_list(match, goal);
    case PATTERN_EITHER: return match_either(match, goal);
    case PATTERN_OPTIONAL: return match_optional(match, goal);
    case PATTERN_NAMED: return match_named(match, goal);
    case PATTERN_ARGUMENT:
        return solve(match, &(Goal){ir_part(ir, 0), *variable_of(match, ir->variable), .context = goal->context,
                                    .next = goal->next});
    case PATTERN_NEAR: explore_unsupported(explorer, "`~` is not translated");
    case PATTERN_CHAIN: explore_unsupported(explorer, "`chain` is not translated");
    case PATTERN_TENSOR: explore_unsupported(explorer, "`tensor` is not translated");
    default: explore_unsupported(explorer, "nodes with several outputs are not translated");
    }
}

static bool match_clause(Match *match, const Goal *goal)
{
    Explorer *explorer = match->explorer;
    const Ir *ir = goal->ir;
    if (ir->kind == IR_AND)
        return solve(match, clause_goals(match, ir->parts, goal->next));
    Sym value = sym_evaluate(explorer, ir->kind == IR_LET || ir->kind == IR_IS ? ir_part(ir, 0) : ir);
    if (ir->kind == IR_LET) {
        *variable_of(match, ir->variable) = value;
        return solve(match, goal->next);
    }
    if (ir->kind != IR_IS)
        value = sym_as_truth(explorer, value);
    if (!is_known(match, value))
        return false;
    value.unknown = NEVER;
    if (ir->kind != IR_IS)
        return test(match, value.truth) && solve(match, goal->next);
    if (value.kind == SYM_LIST && !match->must)
        match->met_unknown |= !explore_decide(explorer, sym_is_known(explorer, value));
    return solve(match, &(Goal){ir_part(ir, 1), value, .next = goal->next});
}

static bool match_named_input(Match *match, const Goal *goal)
{
    if (!vertex_is_constant(match->explorer, goal->value.vertex, match->must))
        return false;
    Sym number = vertex_value(match->explorer, goal->value.vertex);
    number.dtype = DTYPE_UNKNOWN;
    return solve(match, &(Goal){goal->ir, number, .next = goal->next});
}

static void add_instance(Explorer *explorer, const Def *axiom)
{
    Smt *smt = &explorer->smt;
    const Path *path = &explorer->path;
    Sym *variables = arena_copy(&explorer->arena, path->frame.variables, axiom->ir->variable_count, sizeof(Sym));
    Term fails = smt_or(smt, path->failures.fault, path->failures.refusal);
    vec_push(explorer->heap, &explorer->instances,
             (Instance){axiom, variables, smt_and(smt, path->frame.guard, smt_not(smt, fails))});
}

static bool solve_first(Match *match, const Goal *goal)
{
    if (goal->is_named && goal->value.kind == SYM_VERTEX)
        return match_named_input(match, goal);
    return goal->is_clause ? match_clause(match, goal) : match_pattern(match, goal);
}

static bool solve(Match *match, const Goal *goal)
{
    Explorer *explorer = match->explorer;
    explore_step(explorer);
    if (!goal && match->axiom)
        add_instance(explorer, match->axiom);
    if (!goal)
        return !match->axiom;
    Term guard = explorer->path.frame.guard;
    bool is_solved = solve_first(match, goal);
    explorer->path.frame.guard = guard;
    return is_solved;
}

void match_rule(Explorer *explorer, const RuleIR *rule)
{
    Match match = {explorer, .must = true};
    if (!solve(&match, &(Goal){rule->pattern, sym_vertex(explorer->path.root),
                               .next = clause_goals(&match, rule->clauses, NULL)}))
        explore_abandon(explorer);
}

void match_axiom(Explorer *explorer, const Def *axiom, Vertex *const *vertices)
{
    Match match = {explorer, .axiom = axiom};
    const Goal *goals = clause_goals(&match, axiom->ir->clauses, NULL);
    for (uint32_t i = axiom->ir->roots.count; i-- > 0;)
        goals = new_goal(&match, (Goal){&axiom->ir->roots.items[i].pattern, sym_vertex(vertices[i]), .next = goals});
    solve(&match, goals);
}

Sym match_condition(Explorer *explorer, const Ir *condition)
{
    Match match = {.explorer = explorer};
    bool holds = solve(&match, &(Goal){condition, .is_clause = true});
    return (Sym){SYM_TRUTH, !holds && match.met_unknown, .truth = holds};
}
