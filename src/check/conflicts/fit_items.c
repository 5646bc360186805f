/* Fitting what has items: the inputs and attributes of a node, lists and chains. */
#include "check/conflicts/fit.h"

enum { MAX_ITEMS = 16, MAX_PERMUTED = 4 };

/* The positional patterns of a node or a list, and how many items each takes. */
typedef struct Layout {
    const Expr *patterns[MAX_ITEMS];
    uint32_t lengths[MAX_ITEMS];
    uint32_t count, total, runs;
    bool has_keys, has_optional, is_open;
} Layout;

static bool read_layout(Fit *fit, const Expr *patterns, Layout *layout)
{
    *layout = (Layout){.count = 0};
    expr_each (pattern, patterns) {
        layout->has_keys |= pattern->kind == EXPR_KEY;
        layout->is_open |= pattern->kind == EXPR_REST;
        if (pattern->kind == EXPR_KEY || pattern->kind == EXPR_REST)
            continue;
        if (layout->count == MAX_ITEMS) {
            fit->is_cut = true;
            return false;
        }
        layout->has_optional |= pattern->kind == EXPR_OPTIONAL;
        layout->runs += pattern->kind == EXPR_RUN;
        layout->total += pattern->kind != EXPR_RUN;
        layout->lengths[layout->count] = pattern->kind != EXPR_RUN;
        layout->patterns[layout->count++] = pattern;
    }
    return true;
}

/* Where the term is yet to be made, a run has up to two items, and beside another run up to one. */
static void invent_runs(Fit *fit, Layout *layout)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        if (layout->patterns[i]->kind == EXPR_RUN) {
            layout->lengths[i] = layout->runs > 1 ? fit_choose(fit, 2) : (fit_choose(fit, 3) + 1) % 3;
            layout->total += layout->lengths[i];
        }
    }
}

static void divide_among_runs(Fit *fit, Layout *layout, uint32_t items)
{
    for (uint32_t i = 0, runs = layout->runs; i < layout->count && layout->total < items; i++) {
        if (layout->patterns[i]->kind == EXPR_RUN) {
            uint32_t spare = items - layout->total;
            layout->lengths[i] = --runs ? fit_choose(fit, spare + 1) : spare;
            layout->total += layout->lengths[i];
        }
    }
}

static bool fit_run(Fit *fit, const Expr *pattern, Term **items, uint32_t count)
{
    if (pattern->kind == EXPR_NAME) {
        Term *list = term_new(fit->space, TERM_LIST);
        list->items = items;
        list->count = count;
        list->stretches = true;
        return fit_variable(fit, pattern->name, list);
    }
    const Meaning *outer = fit->meanings;
    for (uint32_t i = 0; i < count; i++, fit->meanings = outer)
        if (!fit_pattern(fit, pattern, items[i]))
            return false;
    return true;
}

static bool may_be_absent(const Expr *pattern)
{
    return pattern->kind == EXPR_OPTIONAL || (pattern->kind == EXPR_LITERAL && pattern->value.kind == VAL_NONE);
}

static bool fit_items(Fit *fit, const Layout *layout, Term **items, uint32_t count)
{
    for (uint32_t i = 0, at = 0; i < layout->count; at += layout->lengths[i++]) {
        const Expr *pattern = layout->patterns[i];
        Term *item = at < count ? items[at] : term_new(fit->space, TERM_ABSENT);
        bool fits = pattern->kind == EXPR_RUN ? fit_run(fit, pattern->first, items + MIN(at, count), layout->lengths[i])
                                              : (term_find(item)->kind != TERM_ABSENT || may_be_absent(pattern)) &&
                                                    fit_pattern(fit, pattern, item);
        if (!fits)
            return false;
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
static bool fit_keys(Fit *fit, const Expr *pattern, Term *node)
{
    const Op *op = term_op(fit->space, node);
    bool is_old = node->age < fit->start.age, has_defaults = op && op->flags & (OP_IN_DIALECT | OP_DECLARED);
    expr_each (key, pattern->first) {
        if (key->kind != EXPR_KEY)
            continue;
        Term *value = term_key(node, key->name);
        const Expr *inner = key->first->kind == EXPR_OPTIONAL ? key->first->first : key->first;
        bool takes_any = inner->kind == EXPR_NAME && !term_meaning(fit->meanings, inner->name) &&
                         (has_defaults || inner != key->first);
        if (!value && is_old && takes_any) {
            value = term_new(fit->space, TERM_HOLE);
            value->age = node->age;
        }
        if (!fit_pattern(fit, value && takes_any && is_old ? inner : key->first,
                         value ? value : term_add_key(fit->space, node, key->name)))
            return false;
    }
    return true;
}

static bool mentions_all_keys(const Expr *pattern, const Term *node)
{
    for (const TermKey *key = node->keys; key; key = key->next) {
        bool is_mentioned = term_find(key->value)->kind == TERM_ABSENT;
        expr_each (other, pattern->first)
            is_mentioned |= other->kind == EXPR_KEY && str_equal(other->name, key->name);
        if (!is_mentioned)
            return false;
    }
    return !node->is_open;
}

static bool fit_head(Fit *fit, const Expr *pattern, Term *node)
{
    return pattern->kind == EXPR_DYNAMIC ? fit_variable(fit, pattern->name, node->head)
                                         : term_unify(fit->space, node->head, term_operator(fit->space, pattern->op));
}

static bool fit_new_node(Fit *fit, const Expr *pattern, Layout *layout, Term *hole, uint32_t output)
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

bool fit_node(Fit *fit, const Expr *pattern, Term *term, uint32_t output)
{
    Term *node = term_find(term);
    Layout layout;
    if (node->kind == TERM_HOLE)
        return read_layout(fit, pattern->first, &layout) && fit_new_node(fit, pattern, &layout, node, output);
    if (node->kind != TERM_NODE || node->output != output || !fit_head(fit, pattern, node) ||
        !read_layout(fit, pattern->first, &layout))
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
    bool commutes = op && op->flags & OP_COMMUTATIVE && !layout.has_optional && layout.count > 1;
    return fit_items(fit, &layout, commutes ? in_some_order(fit, node->items, count) : node->items, count) &&
           fit_keys(fit, pattern, node);
}

bool fit_list(Fit *fit, const Expr *pattern, Term *term)
{
    Layout layout;
    if (!read_layout(fit, pattern->first, &layout))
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

bool fit_chain(Fit *fit, const Expr *call, Term *term)
{
    OpId op = call->first->op;
    const Expr *pattern = call->first->next;
    Layout layout;
    if (!read_layout(fit, pattern->kind == EXPR_LIST ? pattern->first : NULL, &layout))
        return false;
    bool is_new = term_find(term)->kind == TERM_HOLE, has_room = layout.runs || pattern->kind != EXPR_LIST;
    if (is_new &&
        !term_unify(fit->space, term, new_chain(fit, op, MAX(layout.total, 2) + (has_room ? fit_choose(fit, 2) : 0))))
        return false;
    Term *root = term_find(term), **leaves = arena_new(&fit->space->arena, Term *, MAX_ITEMS);
    uint32_t count = 0;
    if (root->kind != TERM_NODE || !term_unify(fit->space, root->head, term_operator(fit->space, op)))
        return false;
    gather_leaves(root, op, leaves, &count);
    if (pattern->kind != EXPR_LIST)
        return pattern->kind != EXPR_NAME || fit_run(fit, pattern, leaves, count);
    fit->is_picky |= !layout.runs; /* a hole may hold more of the chain */
    divide_among_runs(fit, &layout, count);
    bool commutes = !is_new && term_op(fit->space, root)->flags & OP_COMMUTATIVE;
    return fit_items(fit, &layout, commutes ? in_some_order(fit, leaves, count) : leaves, count);
}
