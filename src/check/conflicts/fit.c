/* Backtracking is by starting again: a way is the list of its choices, which counts up like an odometer.
 * Patterns are followed by recursion, through `fit_pattern`. */
#include "check/conflicts/fit.h"

enum { MAX_TRIES = 512, MAX_DEPTH = 64, SIBLINGS = 2, MAX_ITEMS = 16, MAX_PERMUTED = 4 };

static bool fit_pattern(Fit *fit, const Ir *pattern, Term *term);

/* One of `count` options, of which later ways take the others. */
static uint32_t fit_choose(Fit *fit, uint32_t count)
{
    fit->is_cut |= count > UINT8_MAX || (count > 1 && fit->next_choice == MAX_CHOICES);
    if (count <= 1 || fit->next_choice == MAX_CHOICES)
        return 0;
    if (fit->next_choice == fit->choice_count)
        fit->choices[fit->choice_count++] = (FitChoice){0, (uint8_t)MIN(count, UINT8_MAX)};
    return fit->choices[fit->next_choice++].taken;
}

static bool advance(Fit *fit)
{
    for (; fit->choice_count; fit->choice_count--) {
        FitChoice *last = &fit->choices[fit->choice_count - 1];
        if (++last->taken < last->offered)
            return true;
    }
    return false;
}

static void define(Fit *fit, const IrVariable *variable, Term *term, const Ir *expr)
{
    fit->meanings = arena_copy(&fit->space->arena, &(Meaning){variable, term, expr, fit->meanings}, 1, sizeof(Meaning));
}

static Term *term_named(const Fit *fit, const Ir *name)
{
    const Meaning *meaning = term_meaning(fit->meanings, name);
    return meaning ? meaning->term : NULL;
}

static bool fit_variable(Fit *fit, const Ir *pattern, Term *term)
{
    if (pattern->kind == PATTERN_ANY)
        return true;
    Term *earlier = term_named(fit, pattern);
    if (earlier)
        return term_unify(fit->space, earlier, term);
    define(fit, pattern->variable, term, NULL);
    if (!term->name.length && term->age >= fit->start.age)
        term->name = pattern->variable->name;
    return true;
}

/* The positional patterns of a node or a list, and how many items each takes. */
typedef struct Layout {
    const Ir *patterns[MAX_ITEMS];
    uint32_t lengths[MAX_ITEMS];
    uint32_t count, total, runs;
    bool has_keys, has_optional, is_open;
} Layout;

static bool read_layout(Fit *fit, IrList patterns, IrList attributes, Layout *layout)
{
    *layout = (Layout){.has_keys = ir_count(attributes, PATTERN_KEY), .is_open = ir_count(attributes, PATTERN_REST)};
    ir_each (pattern, patterns) {
        if (layout->count == MAX_ITEMS) {
            fit->is_cut = true;
            return false;
        }
        layout->has_optional |= pattern->kind == PATTERN_OPTIONAL;
        layout->runs += pattern->kind == PATTERN_RUN;
        layout->total += pattern->kind != PATTERN_RUN;
        layout->lengths[layout->count] = pattern->kind != PATTERN_RUN;
        layout->patterns[layout->count++] = pattern;
    }
    return true;
}

/* Where the term is yet to be made, a run has up to two items, and beside another run up to one. */
static void invent_runs(Fit *fit, Layout *layout)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        if (layout->patterns[i]->kind == PATTERN_RUN) {
            layout->lengths[i] = layout->runs > 1 ? fit_choose(fit, 2) : (fit_choose(fit, 3) + 1) % 3;
            layout->total += layout->lengths[i];
        }
    }
}

static void divide_among_runs(Fit *fit, Layout *layout, uint32_t items)
{
    for (uint32_t i = 0, runs = layout->runs; i < layout->count && layout->total < items; i++) {
        if (layout->patterns[i]->kind == PATTERN_RUN) {
            uint32_t spare = items - layout->total;
            layout->lengths[i] = --runs ? fit_choose(fit, spare + 1) : spare;
            layout->total += layout->lengths[i];
        }
    }
}

static bool fit_run(Fit *fit, const Ir *pattern, Term **items, uint32_t count)
{
    if (ir_is_variable_pattern(pattern)) {
        Term *list = term_new(fit->space, TERM_LIST);
        list->items = items;
        list->count = count;
        list->stretches = true;
        return fit_variable(fit, pattern, list);
    }
    const Meaning *outer = fit->meanings;
    for (uint32_t i = 0; i < count; i++, fit->meanings = outer)
        if (!fit_pattern(fit, pattern, items[i]))
            return false;
    return true;
}

static bool fit_items(Fit *fit, const Layout *layout, Term **items, uint32_t count)
{
    for (uint32_t i = 0, at = 0; i < layout->count; at += layout->lengths[i++]) {
        const Ir *pattern = layout->patterns[i];
        Term *item = at < count ? items[at] : term_new(fit->space, TERM_ABSENT);
        if (pattern->kind == PATTERN_RUN) {
            if (!fit_run(fit, ir_part(pattern, 0), items + MIN(at, count), layout->lengths[i]))
                return false;
        } else if ((term_find(item)->kind == TERM_ABSENT && !ir_may_be_absent(pattern)) ||
                   !fit_pattern(fit, pattern, item)) {
            return false;
        }
    }
    return layout->total >= count;
}

static Term **in_some_order(Fit *fit, Term **items, uint32_t count)
{
    fit->is_cut |= count > MAX_PERMUTED;
    items = arena_copy(&fit->space->arena, items, count, sizeof(Term *));
    for (uint32_t i = 0; i + 1 < count && i < MAX_PERMUTED - 1; i++) {
        uint32_t other = i + fit_choose(fit, count - i);
        Term *picked = items[other];
        items[other] = items[i];
        items[i] = picked;
    }
    return items;
}

/* An attribute that the term does not name is at its default or, in an open node, anything: a variable takes that. */
static bool fit_key(Fit *fit, const Ir *key, Term *node)
{
    const Op *op = term_op(fit->space, node);
    const Ir *pattern = ir_part(key, 0);
    bool is_optional = pattern->kind == PATTERN_OPTIONAL,
         has_defaults = op && op->flags & (OP_IN_DIALECT | OP_DECLARED);
    const Ir *inner = is_optional ? ir_part(pattern, 0) : pattern;
    bool takes_any =
        ir_is_variable_pattern(inner) && !term_meaning(fit->meanings, inner) && (has_defaults || is_optional);
    Term *value = term_key(node, key->name);
    if (node->age >= fit->start.age || !takes_any)
        return fit_pattern(fit, pattern, value ? value : term_add_key(fit->space, node, key->name));
    if (!value) {
        value = term_new(fit->space, TERM_HOLE);
        value->age = node->age;
    }
    return fit_pattern(fit, inner, value);
}

static bool fit_keys(Fit *fit, const Ir *pattern, Term *node)
{
    ir_each (attribute, ir_attributes(pattern))
        if (attribute->kind == PATTERN_KEY && !fit_key(fit, attribute, node))
            return false;
    return true;
}

static bool mentions_all_keys(const Ir *pattern, const Term *node)
{
    for (const TermKey *key = node->keys; key; key = key->next) {
        bool is_mentioned = term_find(key->value)->kind == TERM_ABSENT;
        ir_each (other, ir_attributes(pattern))
            is_mentioned |= other->kind == PATTERN_KEY && str_equal(other->name, key->name);
        if (!is_mentioned)
            return false;
    }
    return !node->is_open;
}

static bool fit_head(Fit *fit, const Ir *pattern, Term *node)
{
    if (pattern->op)
        return term_unify(fit->space, node->head, term_operator(fit->space, pattern->op));
    return fit_variable(fit, ir_operator(pattern), node->head);
}

static bool fit_new_node(Fit *fit, const Ir *pattern, Layout *layout, Term *hole, uint32_t output)
{
    invent_runs(fit, layout);
    Term *node = term_of_holes(fit->space, TERM_NODE, layout->total);
    node->output = output;
    node->is_open = layout->is_open;
    node->stretches = layout->runs;
    if (!term_unify(fit->space, hole, node) || !fit_head(fit, pattern, node))
        return false;
    const Op *op = term_op(fit->space, node);
    if (layout->runs && !layout->has_keys && op && op->flags & (OP_IN_DIALECT | OP_DECLARED) &&
        (layout->total < op->min_inputs || layout->total > op->max_inputs)) {
        fit->is_cut |= layout->total < op->min_inputs && op->min_inputs > 2;
        return false;
    }
    return fit_items(fit, layout, node->items, node->count) && fit_keys(fit, pattern, node);
}

/* An operator with its inputs and attributes, as that output. */
static bool fit_node(Fit *fit, const Ir *pattern, Term *term, uint32_t output)
{
    Term *node = term_find(term);
    Layout layout;
    if (node->kind == TERM_HOLE)
        return read_layout(fit, ir_inputs(pattern), ir_attributes(pattern), &layout) &&
               fit_new_node(fit, pattern, &layout, node, output);
    if (node->kind != TERM_NODE || node->output != output || !fit_head(fit, pattern, node) ||
        !read_layout(fit, ir_inputs(pattern), ir_attributes(pattern), &layout))
        return false;
    const Op *op = term_op(fit->space, node);
    uint32_t count = term_arity(node);
    fit->is_cut |= node->stretches;
    divide_among_runs(fit, &layout, count);
    fit->is_picky |= (!layout.is_open && !mentions_all_keys(pattern, node)) || (node->stretches && !layout.runs);
    /* One side may write as an input what the other names by a key. The engine will know. */
    if (op && op->flags & OP_IN_DIALECT &&
        (layout.total < count ? layout.has_keys : layout.total > count && node->keys && !layout.has_optional)) {
        fit->is_picky = true;
        layout.count = layout.total = MIN(layout.count, count);
        return !layout.runs && fit_items(fit, &layout, node->items, layout.count);
    }
    bool commutes = pattern->commutes && op && op->flags & OP_COMMUTATIVE;
    return fit_items(fit, &layout, commutes ? in_some_order(fit, node->items, count) : node->items, count) &&
           fit_keys(fit, pattern, node);
}

static bool fit_list(Fit *fit, const Ir *pattern, Term *term)
{
    Layout layout;
    if (!read_layout(fit, pattern->parts, (IrList){0}, &layout))
        return false;
    if (term_find(term)->kind == TERM_HOLE) {
        invent_runs(fit, &layout);
        Term *made = term_of_holes(fit->space, TERM_LIST, layout.total);
        made->stretches = layout.runs;
        term_unify(fit->space, term, made);
    }
    Term *list = term_find(term);
    fit->is_cut |= list->stretches;
    fit->is_picky |= list->stretches && !layout.runs;
    divide_among_runs(fit, &layout, list->count);
    return list->kind == TERM_LIST && fit_items(fit, &layout, list->items, list->count);
}

static Term *new_chain(Fit *fit, OpId op, uint32_t leaves)
{
    Term *chain = term_new(fit->space, TERM_HOLE);
    for (uint32_t i = 1; i < leaves; i++) {
        Term *link = term_of_holes(fit->space, TERM_NODE, 2);
        link->head->same = term_operator(fit->space, op);
        link->items[0] = chain;
        chain = link;
    }
    return chain;
}

static bool is_link(Term *term, OpId op)
{
    return term->kind == TERM_NODE && term_find(term->head)->kind == TERM_OPERATOR && term_find(term->head)->op == op;
}

static void gather_leaves(Term *term, OpId op, Term **leaves, uint32_t *count)
{
    term = term_find(term);
    for (uint32_t i = 0; is_link(term, op) && i < term->count && *count < MAX_ITEMS; i++)
        gather_leaves(term->items[i], op, leaves, count);
    if (!is_link(term, op))
        leaves[(*count)++] = term;
}

static bool fit_chain(Fit *fit, const Ir *chain, Term *term)
{
    OpId op = chain->op;
    const Ir *pattern = ir_part(chain, 0);
    Layout layout;
    if (!read_layout(fit, pattern->kind == PATTERN_LIST ? pattern->parts : (IrList){0}, (IrList){0}, &layout))
        return false;
    bool is_new = term_find(term)->kind == TERM_HOLE, has_room = layout.runs || pattern->kind != PATTERN_LIST;
    if (is_new &&
        !term_unify(fit->space, term, new_chain(fit, op, MAX(layout.total, 2) + (has_room ? fit_choose(fit, 2) : 0))))
        return false;
    Term *root = term_find(term), **leaves = arena_new(&fit->space->arena, Term *, MAX_ITEMS);
    uint32_t count = 0;
    if (root->kind != TERM_NODE || !term_unify(fit->space, root->head, term_operator(fit->space, op)))
        return false;
    gather_leaves(root, op, leaves, &count);
    if (pattern->kind != PATTERN_LIST)
        return !ir_is_variable_pattern(pattern) || fit_run(fit, pattern, leaves, count);
    fit->is_picky |= !layout.runs; /* a hole may hold more of the chain */
    divide_among_runs(fit, &layout, count);
    bool commutes = !is_new && chain->commutes;
    return fit_items(fit, &layout, commutes ? in_some_order(fit, leaves, count) : leaves, count);
}

/* Among siblings, what `@` and `const` name differs from one to the next. */
static bool fit_tagged(Fit *fit, const Ir *variable, Term *term)
{
    return fit->in_siblings || fit_variable(fit, variable, term);
}

static bool fit_constant(Fit *fit, const Ir *pattern, Term *term)
{
    Term *constant = term_new(fit->space, TERM_HOLE);
    constant->is_constant = true;
    if (!term_unify(fit->space, term, constant))
        return false;
    return ir_is_variable_pattern(pattern) ? fit_tagged(fit, pattern, term) : fit_pattern(fit, pattern, term);
}

static bool is_operator_list(const Ir *list)
{
    return list->kind == IR_LIST && list->parts.count && ir_count(list->parts, IR_OPERATOR) == list->parts.count;
}

/* The term for `f` or `operator(v)`, if that is the head of a node. */
static Term *head_named(const Fit *fit, const Ir *expr)
{
    if (expr->kind == IR_OPERATOR)
        return term_operator(fit->space, expr->op);
    if (ir_calls(expr, "operator") && expr->parts.count == 1) {
        Term *node = term_named(fit, ir_part(expr, 0));
        return node && term_find(node)->kind == TERM_NODE ? term_find(node)->head : NULL;
    }
    Term *term = term_named(fit, expr);
    return term && term->is_head ? term : NULL;
}

static bool leave_as_fact(Fit *fit, const Ir *condition)
{
    vec_push(fit->space->arena.heap, &fit->space->facts, (Fact){condition, fit->meanings});
    return true;
}

/* What a condition says of the shape of the term is part of the pattern. The rest is left as a fact. */
static bool fit_condition(Fit *fit, const Ir *condition)
{
    if (condition->parts.count != 2)
        return leave_as_fact(fit, condition);
    const Ir *left = ir_part(condition, 0), *right = ir_part(condition, 1);
    if (condition->kind == IR_AND)
        return fit_condition(fit, left) && fit_condition(fit, right);
    if (condition->kind == IR_IS && term_named(fit, left))
        return fit_pattern(fit, right, term_named(fit, left));
    Term *head = condition->kind == IR_BINARY ? head_named(fit, left) : NULL;
    if (head && condition->binary == BINARY_IN && is_operator_list(right))
        return term_unify(fit->space, head, head_named(fit, ir_part(right, fit_choose(fit, right->parts.count))));
    if (head && condition->binary == BINARY_EQUAL && head_named(fit, right))
        return term_unify(fit->space, head, head_named(fit, right));
    return leave_as_fact(fit, condition);
}

static bool fit_clauses(Fit *fit, IrList clauses)
{
    ir_each (clause, clauses) {
        if (clause->kind == IR_LET)
            define(fit, clause->variable, NULL, ir_part(clause, 0));
        else if (!fit_condition(fit, clause))
            return false;
    }
    return true;
}

/* Its own variables are forgotten afterwards, since the next sibling binds them anew. */
static bool fit_named(Fit *fit, const Ir *named, Term *term)
{
    const Meaning *outer = fit->meanings;
    bool in_siblings = fit->in_siblings;
    fit->in_siblings = false;
    bool matches = fit_pattern(fit, ir_part(named, 0), term) && fit_clauses(fit, ir_clauses(named));
    const Meaning *own = fit->meanings;
    fit->meanings = outer;
    fit->in_siblings = in_siblings;
    ir_each (argument, ir_arguments(named)) {
        const Meaning *bound = term_meaning(own, argument);
        if (!matches || !bound || !bound->term)
            continue;
        if (bound->term->age >= fit->start.age && str_equal(bound->term->name, argument->variable->name))
            bound->term->name = (Str){0}; /* the rule's own name for it is better */
        matches = fit_pattern(fit, ir_part(argument, 0), bound->term);
    }
    return matches;
}

static bool fit_output(Fit *fit, const Ir *pattern, Term *term)
{
    const Ir *node = ir_part(pattern, 0);
    uint32_t index = pattern->index;
    if (index == ANY_COUNT) {
        index = term_find(term)->kind == TERM_NODE ? term_find(term)->output : 0;
        fit->is_cut = true;
    }
    if (node->kind == PATTERN_NODE)
        return fit_node(fit, node, term, index);
    fit->is_cut = true; /* an output of an alternative, or of a named pattern */
    return !index && fit_pattern(fit, node, term);
}

static bool fit_optional(Fit *fit, const Ir *pattern, Term *term)
{
    TermKind kind = term_find(term)->kind;
    if (kind == TERM_ABSENT || (kind == TERM_HOLE && fit_choose(fit, 2) == 0))
        return term_unify(fit->space, term, term_new(fit->space, TERM_ABSENT));
    return fit_pattern(fit, pattern, term);
}

static bool fit_by_kind(Fit *fit, const Ir *pattern, Term *term)
{
    switch (pattern->kind) {
    case PATTERN_LITERAL:
    case PATTERN_NEAR:
    case PATTERN_TENSOR: return term_unify(fit->space, term, term_literal(fit->space, pattern));
    case PATTERN_NODE: return fit_node(fit, pattern, term, 0);
    case PATTERN_OUTPUT: return fit_output(fit, pattern, term);
    case PATTERN_NAMED: return fit_named(fit, pattern, term);
    case PATTERN_CHAIN: return fit_chain(fit, pattern, term);
    case PATTERN_EITHER: return fit_pattern(fit, ir_part(pattern, fit_choose(fit, 2)), term);
    case PATTERN_BOTH: return fit_tagged(fit, ir_part(pattern, 0), term) && fit_pattern(fit, ir_part(pattern, 1), term);
    case PATTERN_CONST: return fit_constant(fit, ir_part(pattern, 0), term);
    case PATTERN_OPTIONAL: return fit_optional(fit, ir_part(pattern, 0), term);
    case PATTERN_LIST: return fit_list(fit, pattern, term);
    default: assert(ir_is_variable_pattern(pattern)); return fit_variable(fit, pattern, term);
    }
}

static bool fit_pattern(Fit *fit, const Ir *pattern, Term *term)
{
    if (fit->depth == MAX_DEPTH) {
        fit->is_cut = true;
        return false;
    }
    fit->depth++;
    bool matches = fit_by_kind(fit, pattern, term);
    fit->depth--;
    return matches;
}

static bool fit_root(Fit *fit, const Ir *pattern)
{
    if (fit->root_count == MAX_ROOTS) {
        fit->is_cut = true;
        return false;
    }
    Term *root = fit->root_count ? term_new(fit->space, TERM_HOLE) : fit->term;
    fit->roots[fit->root_count++] = root;
    return fit_pattern(fit, pattern, root);
}

static bool fit_rule(Fit *fit)
{
    const RuleIR *rule = fit->rule->def.ir;
    fit->meanings = NULL;
    fit->root_count = fit->next_choice = 0;
    fit->is_picky = false;
    define(fit, NULL, fit->term, NULL);
    vec_each (root, &rule->roots) {
        fit->in_siblings = root->pattern.kind == PATTERN_RUN;
        if (!fit->in_siblings && !fit_root(fit, &root->pattern))
            return false;
        for (int i = 0; fit->in_siblings && i < SIBLINGS; i++)
            if (!fit_root(fit, ir_part(&root->pattern, 0)))
                return false;
    }
    fit->in_siblings = false;
    return fit_clauses(fit, rule->clauses);
}

Fit fit_start(TermSpace *space, const Rule *rule, Term *term)
{
    return (Fit){space, rule, term, .start = term_mark(space)};
}

bool fit_next(Fit *fit)
{
    for (fit_end(fit); fit->rule->def.ir && (!fit->tries || advance(fit)); fit_end(fit)) {
        if (++fit->tries > MAX_TRIES) {
            fit->is_cut = true;
            return false;
        }
        if (fit_rule(fit))
            return true;
    }
    return false;
}

void fit_end(Fit *fit)
{
    term_undo(fit->space, fit->start);
}

bool fit_is_general(const Fit *fit)
{
    return fit->root_count == 1 && !fit->is_picky && !term_is_narrowed(fit->space, fit->start);
}

static Term *build(Fit *fit, const Ir *expr, unsigned depth);

static Term *build_node(Fit *fit, const Ir *expr, unsigned depth)
{
    TermSpace *space = fit->space;
    Term *node = term_of_holes(space, TERM_NODE, 0);
    Term *head = expr->op ? term_operator(space, expr->op) : term_named(fit, ir_operator(expr));
    if (head)
        node->head = head;
    Terms items = {0};
    ir_each (input, ir_inputs(expr)) {
        Term *run = input->kind == IR_SPLICE ? term_named(fit, ir_part(input, 0)) : NULL;
        for (uint32_t i = 0; run && i < run->count; i++)
            vec_push(space->arena.heap, &items, run->items[i]);
        if (!run)
            vec_push(space->arena.heap, &items, build(fit, input, depth + 1));
    }
    ir_each (attribute, ir_attributes(expr)) {
        if (attribute->kind == IR_KEY) {
            Term *value = build(fit, ir_part(attribute, 0), depth + 1);
            term_add_key(space, node, attribute->name)->same = value;
        }
    }
    node->count = (uint32_t)items.count;
    node->items = arena_copy(&space->arena, items.items, items.count, sizeof(Term *));
    vec_free(space->arena.heap, &items);
    return node;
}

static Term *build(Fit *fit, const Ir *expr, unsigned depth)
{
    if (term_named(fit, expr))
        return term_named(fit, expr);
    if (expr->kind == IR_LITERAL)
        return term_literal(fit->space, expr);
    if (expr->kind == IR_BUILD && depth < MAX_DEPTH)
        return build_node(fit, expr, depth);
    return term_new(fit->space, TERM_HOLE);
}

Term *fit_result(Fit *fit)
{
    return build(fit, fit->rule->def.ir->results.items, 0);
}
