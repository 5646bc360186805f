/* Backtracking is by starting again: a way is the list of its choices, which counts up like an odometer.
 * Patterns are followed by recursion, through `unify_pattern`. */
#include "check/conflicts/unify.h"

enum { MAX_TRIES = 512, MAX_DEPTH = 64, SIBLINGS = 2, MAX_ITEMS = 16, MAX_PERMUTED = 4 };

static bool unify_pattern(Unifier *unifier, const Ir *pattern, Term *term);

/* One of `count` options, of which later ways take the others. */
static uint32_t choose(Unifier *unifier, uint32_t count)
{
    unifier->is_cut |= count > UINT8_MAX || (count > 1 && unifier->next_choice == MAX_CHOICES);
    if (count <= 1 || unifier->next_choice == MAX_CHOICES)
        return 0;
    if (unifier->next_choice == unifier->choice_count)
        unifier->choices[unifier->choice_count++] = (Choice){0, (uint8_t)MIN(count, UINT8_MAX)};
    return unifier->choices[unifier->next_choice++].taken;
}

static bool advance(Unifier *unifier)
{
    for (; unifier->choice_count; unifier->choice_count--) {
        Choice *last = &unifier->choices[unifier->choice_count - 1];
        if (++last->taken < last->offered)
            return true;
    }
    return false;
}

static void define(Unifier *unifier, const IrVariable *variable, Term *term, const Ir *expr)
{
    unifier->meanings =
        arena_copy(&unifier->space->arena, &(Meaning){variable, term, expr, unifier->meanings}, 1, sizeof(Meaning));
}

static Term *term_named(const Unifier *unifier, const Ir *name)
{
    const Meaning *meaning = term_meaning(unifier->meanings, name);
    return meaning ? meaning->term : NULL;
}

static bool unify_variable(Unifier *unifier, const Ir *pattern, Term *term)
{
    if (pattern->kind == PATTERN_ANY)
        return true;
    Term *earlier = term_named(unifier, pattern);
    if (earlier)
        return term_unify(unifier->space, earlier, term);
    define(unifier, pattern->variable, term, NULL);
    if (!term->name.length && term->age >= unifier->start.age)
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

static bool read_layout(Unifier *unifier, IrList patterns, IrList attributes, Layout *layout)
{
    *layout = (Layout){.has_keys = ir_count(attributes, PATTERN_KEY), .is_open = ir_count(attributes, PATTERN_REST)};
    ir_each (pattern, patterns) {
        if (layout->count == MAX_ITEMS) {
            unifier->is_cut = true;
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
static void invent_runs(Unifier *unifier, Layout *layout)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        if (layout->patterns[i]->kind == PATTERN_RUN) {
            if (layout->runs > 1)
                layout->lengths[i] = choose(unifier, 2);
            else
                layout->lengths[i] = (choose(unifier, 3) + 1) % 3;
            layout->total += layout->lengths[i];
        }
    }
}

static void divide_among_runs(Unifier *unifier, Layout *layout, uint32_t items)
{
    for (uint32_t i = 0, runs = layout->runs; i < layout->count && layout->total < items; i++) {
        if (layout->patterns[i]->kind == PATTERN_RUN) {
            uint32_t spare = items - layout->total;
            layout->lengths[i] = --runs ? choose(unifier, spare + 1) : spare;
            layout->total += layout->lengths[i];
        }
    }
}

static bool unify_run(Unifier *unifier, const Ir *pattern, Term **items, uint32_t count)
{
    if (ir_is_variable_pattern(pattern)) {
        Term *list = term_new(unifier->space, TERM_LIST);
        list->items = items;
        list->count = count;
        list->stretches = true;
        return unify_variable(unifier, pattern, list);
    }
    const Meaning *outer = unifier->meanings;
    for (uint32_t i = 0; i < count; i++, unifier->meanings = outer)
        if (!unify_pattern(unifier, pattern, items[i]))
            return false;
    return true;
}

static bool unify_items(Unifier *unifier, const Layout *layout, Term **items, uint32_t count)
{
    for (uint32_t i = 0, at = 0; i < layout->count; at += layout->lengths[i++]) {
        const Ir *pattern = layout->patterns[i];
        Term *item = at < count ? items[at] : term_new(unifier->space, TERM_ABSENT);
        if (pattern->kind == PATTERN_RUN) {
            if (!unify_run(unifier, ir_part(pattern, 0), items + MIN(at, count), layout->lengths[i]))
                return false;
        } else if ((term_find(item)->kind == TERM_ABSENT && !ir_may_be_absent(pattern)) ||
                   !unify_pattern(unifier, pattern, item)) {
            return false;
        }
    }
    return layout->total >= count;
}

static Term **in_some_order(Unifier *unifier, Term **items, uint32_t count, bool commutes)
{
    if (!commutes)
        return items;
    unifier->is_cut |= count > MAX_PERMUTED;
    items = arena_copy(&unifier->space->arena, items, count, sizeof(Term *));
    for (uint32_t i = 0; i + 1 < count && i < MAX_PERMUTED - 1; i++) {
        uint32_t other = i + choose(unifier, count - i);
        Term *picked = items[other];
        items[other] = items[i];
        items[i] = picked;
    }
    return items;
}

/* An attribute that the term does not name is at its default or, in an open node, anything: a variable takes that. */
static bool unify_key(Unifier *unifier, const Ir *key, Term *node)
{
    const Op *op = term_op(unifier->space, node);
    const Ir *pattern = ir_part(key, 0);
    bool is_optional = pattern->kind == PATTERN_OPTIONAL,
         has_defaults = op && op->flags & (OP_IN_DIALECT | OP_DECLARED);
    const Ir *inner = is_optional ? ir_part(pattern, 0) : pattern;
    bool takes_any =
        ir_is_variable_pattern(inner) && !term_meaning(unifier->meanings, inner) && (has_defaults || is_optional);
    Term *value = term_key(node, key->name);
    if (node->age >= unifier->start.age || !takes_any)
        return unify_pattern(unifier, pattern, value ? value : term_add_key(unifier->space, node, key->name));
    if (!value) {
        value = term_new(unifier->space, TERM_HOLE);
        value->age = node->age;
    }
    return unify_pattern(unifier, inner, value);
}

static bool unify_keys(Unifier *unifier, const Ir *pattern, Term *node)
{
    ir_each (attribute, ir_attributes(pattern))
        if (attribute->kind == PATTERN_KEY && !unify_key(unifier, attribute, node))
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

static bool unify_head(Unifier *unifier, const Ir *pattern, Term *node)
{
    if (pattern->op)
        return term_unify(unifier->space, node->head, term_operator(unifier->space, pattern->op));
    return unify_variable(unifier, ir_operator(pattern), node->head);
}

static bool unify_new_node(Unifier *unifier, const Ir *pattern, Layout *layout, Term *hole, uint32_t output)
{
    invent_runs(unifier, layout);
    Term *node = term_of_holes(unifier->space, TERM_NODE, layout->total);
    node->output = output;
    node->is_open = layout->is_open;
    node->stretches = layout->runs;
    if (!term_unify(unifier->space, hole, node) || !unify_head(unifier, pattern, node))
        return false;
    const Op *op = term_op(unifier->space, node);
    if (layout->runs && !layout->has_keys && op && op->flags & (OP_IN_DIALECT | OP_DECLARED) &&
        (layout->total < op->min_inputs || layout->total > op->max_inputs)) {
        unifier->is_cut |= layout->total < op->min_inputs && op->min_inputs > 2;
        return false;
    }
    return unify_items(unifier, layout, node->items, node->count) && unify_keys(unifier, pattern, node);
}

/* An operator with its inputs and attributes, as that output. */
static bool unify_node(Unifier *unifier, const Ir *pattern, Term *term, uint32_t output)
{
    Term *node = term_find(term);
    Layout layout;
    if (node->kind == TERM_HOLE)
        return read_layout(unifier, ir_inputs(pattern), ir_attributes(pattern), &layout) &&
               unify_new_node(unifier, pattern, &layout, node, output);
    if (node->kind != TERM_NODE || node->output != output || !unify_head(unifier, pattern, node) ||
        !read_layout(unifier, ir_inputs(pattern), ir_attributes(pattern), &layout))
        return false;
    const Op *op = term_op(unifier->space, node);
    uint32_t count = term_arity(node);
    unifier->is_cut |= node->stretches;
    divide_among_runs(unifier, &layout, count);
    unifier->is_picky |= (!layout.is_open && !mentions_all_keys(pattern, node)) || (node->stretches && !layout.runs);
    /* One side may write as an input what the other names by a key. The engine will know. */
    bool pattern_has_key = layout.total < count && layout.has_keys;
    bool term_has_key = layout.total > count && node->keys && !layout.has_optional;
    if (op && op->flags & OP_IN_DIALECT && (pattern_has_key || term_has_key)) {
        unifier->is_picky = true;
        layout.count = layout.total = MIN(layout.count, count);
        return !layout.runs && unify_items(unifier, &layout, node->items, layout.count);
    }
    bool commutes = pattern->commutes && op && op->flags & OP_COMMUTATIVE;
    return unify_items(unifier, &layout, in_some_order(unifier, node->items, count, commutes), count) &&
           unify_keys(unifier, pattern, node);
}

static bool unify_list(Unifier *unifier, const Ir *pattern, Term *term)
{
    Layout layout;
    if (!read_layout(unifier, pattern->parts, (IrList){0}, &layout))
        return false;
    if (term_find(term)->kind == TERM_HOLE) {
        invent_runs(unifier, &layout);
        Term *made = term_of_holes(unifier->space, TERM_LIST, layout.total);
        made->stretches = layout.runs;
        term_unify(unifier->space, term, made);
    }
    Term *list = term_find(term);
    unifier->is_cut |= list->stretches;
    unifier->is_picky |= list->stretches && !layout.runs;
    divide_among_runs(unifier, &layout, list->count);
    return list->kind == TERM_LIST && unify_items(unifier, &layout, list->items, list->count);
}

static Term *new_chain(Unifier *unifier, OpId op, uint32_t leaves)
{
    Term *chain = term_new(unifier->space, TERM_HOLE);
    for (uint32_t i = 1; i < leaves; i++) {
        Term *link = term_of_holes(unifier->space, TERM_NODE, 2);
        link->head->same = term_operator(unifier->space, op);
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

static bool unify_chain(Unifier *unifier, const Ir *chain, Term *term)
{
    OpId op = chain->op;
    const Ir *pattern = ir_part(chain, 0);
    Layout layout = {.count = 0};
    if (pattern->kind == PATTERN_LIST && !read_layout(unifier, pattern->parts, (IrList){0}, &layout))
        return false;
    bool is_new = term_find(term)->kind == TERM_HOLE, has_room = layout.runs || pattern->kind != PATTERN_LIST;
    if (is_new) {
        uint32_t length = MAX(layout.total, 2) + choose(unifier, 1 + has_room);
        if (!term_unify(unifier->space, term, new_chain(unifier, op, length)))
            return false;
    }
    Term *root = term_find(term), **leaves = arena_new(&unifier->space->arena, Term *, MAX_ITEMS);
    uint32_t count = 0;
    if (root->kind != TERM_NODE || !term_unify(unifier->space, root->head, term_operator(unifier->space, op)))
        return false;
    gather_leaves(root, op, leaves, &count);
    if (pattern->kind != PATTERN_LIST)
        return !ir_is_variable_pattern(pattern) || unify_run(unifier, pattern, leaves, count);
    unifier->is_picky |= !layout.runs; /* a hole may hold more of the chain */
    divide_among_runs(unifier, &layout, count);
    bool commutes = !is_new && chain->commutes;
    return unify_items(unifier, &layout, in_some_order(unifier, leaves, count, commutes), count);
}

/* Among siblings, what `@` and `const` name differs from one to the next. */
static bool unify_tagged(Unifier *unifier, const Ir *variable, Term *term)
{
    return unifier->in_siblings || unify_variable(unifier, variable, term);
}

static bool unify_constant(Unifier *unifier, const Ir *pattern, Term *term)
{
    Term *constant = term_new(unifier->space, TERM_HOLE);
    constant->is_constant = true;
    if (!term_unify(unifier->space, term, constant))
        return false;
    if (ir_is_variable_pattern(pattern))
        return unify_tagged(unifier, pattern, term);
    return unify_pattern(unifier, pattern, term);
}

static bool is_operator_list(const Ir *list)
{
    return list->kind == IR_LIST && list->parts.count && ir_count(list->parts, IR_OPERATOR) == list->parts.count;
}

/* The term for `f` or `operator(v)`, if that is the head of a node. */
static Term *head_named(const Unifier *unifier, const Ir *expr)
{
    if (expr->kind == IR_OPERATOR)
        return term_operator(unifier->space, expr->op);
    if (ir_calls(expr, "operator") && expr->parts.count == 1) {
        Term *node = term_named(unifier, ir_part(expr, 0));
        return node && term_find(node)->kind == TERM_NODE ? term_find(node)->head : NULL;
    }
    Term *term = term_named(unifier, expr);
    return term && term->is_head ? term : NULL;
}

static bool leave_as_fact(Unifier *unifier, const Ir *condition)
{
    vec_push(unifier->space->arena.heap, &unifier->space->facts, (Fact){condition, unifier->meanings});
    return true;
}

/* What a condition says of the shape of the term is part of the pattern. The rest is left as a fact. */
static bool unify_condition(Unifier *unifier, const Ir *condition)
{
    if (condition->parts.count != 2)
        return leave_as_fact(unifier, condition);
    const Ir *left = ir_part(condition, 0), *right = ir_part(condition, 1);
    if (condition->kind == IR_AND)
        return unify_condition(unifier, left) && unify_condition(unifier, right);
    if (condition->kind == IR_IS && term_named(unifier, left))
        return unify_pattern(unifier, right, term_named(unifier, left));
    Term *head = condition->kind == IR_BINARY ? head_named(unifier, left) : NULL;
    if (head && condition->binary == BINARY_IN && is_operator_list(right))
        return term_unify(unifier->space, head,
                          head_named(unifier, ir_part(right, choose(unifier, right->parts.count))));
    if (head && condition->binary == BINARY_EQUAL && head_named(unifier, right))
        return term_unify(unifier->space, head, head_named(unifier, right));
    return leave_as_fact(unifier, condition);
}

static bool unify_clauses(Unifier *unifier, IrList clauses)
{
    ir_each (clause, clauses) {
        if (clause->kind == IR_LET)
            define(unifier, clause->variable, NULL, ir_part(clause, 0));
        else if (!unify_condition(unifier, clause))
            return false;
    }
    return true;
}

/* Its own variables are forgotten afterwards, since the next sibling binds them anew. */
static bool unify_named(Unifier *unifier, const Ir *named, Term *term)
{
    const Meaning *outer = unifier->meanings;
    bool in_siblings = unifier->in_siblings;
    unifier->in_siblings = false;
    bool matches = unify_pattern(unifier, ir_part(named, 0), term) && unify_clauses(unifier, ir_clauses(named));
    const Meaning *own = unifier->meanings;
    unifier->meanings = outer;
    unifier->in_siblings = in_siblings;
    ir_each (argument, ir_arguments(named)) {
        const Meaning *bound = term_meaning(own, argument);
        if (!matches || !bound || !bound->term)
            continue;
        if (bound->term->age >= unifier->start.age && str_equal(bound->term->name, argument->variable->name))
            bound->term->name = (Str){0}; /* the rule's own name for it is better */
        matches = unify_pattern(unifier, ir_part(argument, 0), bound->term);
    }
    return matches;
}

static bool unify_output(Unifier *unifier, const Ir *pattern, Term *term)
{
    const Ir *node = ir_part(pattern, 0);
    uint32_t index = pattern->index;
    if (index == ANY_COUNT) {
        index = term_find(term)->kind == TERM_NODE ? term_find(term)->output : 0;
        unifier->is_cut = true;
    }
    if (node->kind == PATTERN_NODE)
        return unify_node(unifier, node, term, index);
    unifier->is_cut = true; /* an output of an alternative, or of a named pattern */
    return !index && unify_pattern(unifier, node, term);
}

static bool unify_optional(Unifier *unifier, const Ir *pattern, Term *term)
{
    TermKind kind = term_find(term)->kind;
    if (kind == TERM_ABSENT || (kind == TERM_HOLE && choose(unifier, 2) == 0))
        return term_unify(unifier->space, term, term_new(unifier->space, TERM_ABSENT));
    return unify_pattern(unifier, pattern, term);
}

static bool unify_by_kind(Unifier *unifier, const Ir *pattern, Term *term)
{
    switch (pattern->kind) {
    case PATTERN_LITERAL:
    case PATTERN_NEAR:
    case PATTERN_TENSOR: return term_unify(unifier->space, term, term_literal(unifier->space, pattern));
    case PATTERN_NODE: return unify_node(unifier, pattern, term, 0);
    case PATTERN_OUTPUT: return unify_output(unifier, pattern, term);
    case PATTERN_NAMED: return unify_named(unifier, pattern, term);
    case PATTERN_CHAIN: return unify_chain(unifier, pattern, term);
    case PATTERN_EITHER: return unify_pattern(unifier, ir_part(pattern, choose(unifier, 2)), term);
    case PATTERN_BOTH:
        return unify_tagged(unifier, ir_part(pattern, 0), term) && unify_pattern(unifier, ir_part(pattern, 1), term);
    case PATTERN_CONST: return unify_constant(unifier, ir_part(pattern, 0), term);
    case PATTERN_OPTIONAL: return unify_optional(unifier, ir_part(pattern, 0), term);
    case PATTERN_LIST: return unify_list(unifier, pattern, term);
    default: assert(ir_is_variable_pattern(pattern)); return unify_variable(unifier, pattern, term);
    }
}

static bool unify_pattern(Unifier *unifier, const Ir *pattern, Term *term)
{
    if (unifier->depth == MAX_DEPTH) {
        unifier->is_cut = true;
        return false;
    }
    unifier->depth++;
    bool matches = unify_by_kind(unifier, pattern, term);
    unifier->depth--;
    return matches;
}

static bool unify_root(Unifier *unifier, const Ir *pattern)
{
    if (unifier->root_count == MAX_ROOTS) {
        unifier->is_cut = true;
        return false;
    }
    Term *root = unifier->root_count ? term_new(unifier->space, TERM_HOLE) : unifier->term;
    unifier->roots[unifier->root_count++] = root;
    return unify_pattern(unifier, pattern, root);
}

static bool unify_rule(Unifier *unifier)
{
    const RuleIR *rule = unifier->rule->def.ir;
    unifier->meanings = NULL;
    unifier->root_count = unifier->next_choice = 0;
    unifier->is_picky = false;
    define(unifier, NULL, unifier->term, NULL);
    vec_each (root, &rule->roots) {
        unifier->in_siblings = root->pattern.kind == PATTERN_RUN;
        if (!unifier->in_siblings && !unify_root(unifier, &root->pattern))
            return false;
        for (int i = 0; unifier->in_siblings && i < SIBLINGS; i++)
            if (!unify_root(unifier, ir_part(&root->pattern, 0)))
                return false;
    }
    unifier->in_siblings = false;
    return unify_clauses(unifier, rule->clauses);
}

Unifier unifier_start(TermSpace *space, const Rule *rule, Term *term)
{
    return (Unifier){space, rule, term, .start = term_mark(space)};
}

bool unifier_next(Unifier *unifier)
{
    for (unifier_end(unifier); unifier->rule->def.ir && (!unifier->tries || advance(unifier)); unifier_end(unifier)) {
        if (++unifier->tries > MAX_TRIES) {
            unifier->is_cut = true;
            return false;
        }
        if (unify_rule(unifier))
            return true;
    }
    return false;
}

void unifier_end(Unifier *unifier)
{
    term_undo(unifier->space, unifier->start);
}

bool unifier_is_general(const Unifier *unifier)
{
    return unifier->root_count == 1 && !unifier->is_picky && !term_is_narrowed(unifier->space, unifier->start);
}

static Term *build(Unifier *unifier, const Ir *expr, unsigned depth);

static Term *build_node(Unifier *unifier, const Ir *expr, unsigned depth)
{
    TermSpace *space = unifier->space;
    Term *node = term_of_holes(space, TERM_NODE, 0);
    Term *head = expr->op ? term_operator(space, expr->op) : term_named(unifier, ir_operator(expr));
    if (head)
        node->head = head;
    Terms items = {0};
    ir_each (input, ir_inputs(expr)) {
        Term *run = input->kind == IR_SPLICE ? term_named(unifier, ir_part(input, 0)) : NULL;
        for (uint32_t i = 0; run && i < run->count; i++)
            vec_push(space->arena.heap, &items, run->items[i]);
        if (!run)
            vec_push(space->arena.heap, &items, build(unifier, input, depth + 1));
    }
    ir_each (attribute, ir_attributes(expr)) {
        if (attribute->kind == IR_KEY) {
            Term *value = build(unifier, ir_part(attribute, 0), depth + 1);
            term_add_key(space, node, attribute->name)->same = value;
        }
    }
    node->count = (uint32_t)items.count;
    node->items = arena_copy(&space->arena, items.items, items.count, sizeof(Term *));
    vec_free(space->arena.heap, &items);
    return node;
}

static Term *build(Unifier *unifier, const Ir *expr, unsigned depth)
{
    if (term_named(unifier, expr))
        return term_named(unifier, expr);
    if (expr->kind == IR_LITERAL)
        return term_literal(unifier->space, expr);
    if (expr->kind == IR_BUILD && depth < MAX_DEPTH)
        return build_node(unifier, expr, depth);
    return term_new(unifier->space, TERM_HOLE);
}

Term *unifier_result(Unifier *unifier)
{
    return build(unifier, unifier->rule->def.ir->results.items, 0);
}
