#include "check/conflicts/term.h"

#include <math.h>

enum { MAX_POSITIONS = 64, MAX_VISITS = 4096 };

TermMark term_mark(const TermSpace *space)
{
    return (TermMark){arena_mark(&space->arena), space->edits.count, space->facts.count, space->age};
}

void term_undo(TermSpace *space, TermMark mark)
{
    while (space->edits.count > mark.edits) {
        const TermEdit *edit = &vec_pop(&space->edits);
        *edit->term = edit->before;
    }
    space->facts.count = mark.facts;
    space->age = mark.age;
    arena_rewind(&space->arena, mark.arena);
}

bool term_is_narrowed(const TermSpace *space, TermMark mark)
{
    for (size_t i = mark.edits; i < space->edits.count; i++)
        if (space->edits.items[i].term->age < mark.age)
            return true;
    return false;
}

Term *term_new(TermSpace *space, TermKind kind)
{
    Term *term = arena_new(&space->arena, Term, 1);
    term->kind = kind;
    term->age = space->age++;
    return term;
}

Term *term_of_holes(TermSpace *space, TermKind kind, uint32_t count)
{
    Term *term = term_new(space, kind);
    if (kind == TERM_NODE) {
        term->head = term_new(space, TERM_HOLE);
        term->head->is_head = true;
    }
    term->count = count;
    term->items = arena_new(&space->arena, Term *, count);
    for (uint32_t i = 0; i < count; i++)
        term->items[i] = term_new(space, TERM_HOLE);
    return term;
}

Term *term_operator(TermSpace *space, OpId op)
{
    Term *term = term_new(space, TERM_OPERATOR);
    term->op = op;
    return term;
}

Term *term_literal(TermSpace *space, const Ir *literal)
{
    Term *term = term_new(space, ir_is_none(literal) ? TERM_ABSENT : TERM_LITERAL);
    term->literal = literal;
    return term;
}

/* Call it before changing a term, so that the change can be undone. */
static Term *term_edit(TermSpace *space, Term *term)
{
    vec_push(space->arena.heap, &space->edits, (TermEdit){term, *term});
    return term;
}

uint32_t term_arity(const Term *node)
{
    uint32_t count = node->count;
    while (count && term_find(node->items[count - 1])->kind == TERM_ABSENT)
        count--;
    return count;
}

const Op *term_op(const TermSpace *space, const Term *node)
{
    const Term *head = term_find(node->head);
    return head->kind == TERM_OPERATOR ? &space->program->ops.ops.items[head->op] : NULL;
}

Term *term_key(const Term *node, Str name)
{
    for (const TermKey *key = node->keys; key; key = key->next)
        if (str_equal(key->name, name))
            return key->value;
    return NULL;
}

Term *term_add_key(TermSpace *space, Term *node, Str name)
{
    TermKey key = {name, term_new(space, TERM_HOLE), node->keys};
    term_edit(space, node)->keys = arena_copy(&space->arena, &key, 1, sizeof key);
    return key.value;
}

const Meaning *term_meaning(const Meaning *meanings, const Ir *ir)
{
    if (ir->kind != IR_SELF && ir->kind != PATTERN_ARGUMENT && !ir_is_variable(ir))
        return NULL;
    const IrVariable *variable = ir->kind == IR_SELF ? NULL : ir->variable;
    while (meanings && meanings->variable != variable)
        meanings = meanings->next;
    return meanings;
}

/* Also true of a term that is too large to search. */
static bool contains(Term *term, const Term *part, unsigned *visits)
{
    term = term_find(term);
    if (term == part || ++*visits > MAX_VISITS)
        return true;
    for (uint32_t i = 0; i < term->count; i++)
        if (contains(term->items[i], part, visits))
            return true;
    for (const TermKey *key = term->keys; key; key = key->next)
        if (contains(key->value, part, visits))
            return true;
    return false;
}

static bool fill(TermSpace *space, Term *hole, Term *term)
{
    if ((hole->is_constant && (term->kind == TERM_NODE || term->kind == TERM_ABSENT)) ||
        contains(term, hole, &(unsigned){0}))
        return false;
    if (hole->is_constant && term->kind == TERM_HOLE && !term->is_constant)
        term_edit(space, term)->is_constant = true;
    term_edit(space, hole)->same = term;
    return true;
}

static bool unify_literals(TermSpace *space, Term *older, Term *newer)
{
    const Ir *a = older->literal, *b = newer->literal;
    bool is_near = a->kind == PATTERN_NEAR || b->kind == PATTERN_NEAR;
    if (a->kind == PATTERN_NEAR && b->kind != PATTERN_NEAR)
        term_edit(space, older)->same = newer;
    if (a->kind == PATTERN_TENSOR || b->kind == PATTERN_TENSOR)
        return str_equal(span_text(a->span), span_text(b->span));
    if (!val_is_number(a->value) || !val_is_number(b->value))
        return val_same(a->value, b->value);
    return val_numbers_equal(a->value, b->value) ||
           (is_near && fabs(val_real(a->value) - val_real(b->value)) <= 1e-3 * fabs(val_real(a->value)));
}

static bool unify_parts(TermSpace *space, Term *older, Term *newer)
{
    uint32_t count = term_arity(older);
    if (count != term_arity(newer) || older->output != newer->output || contains(older, newer, &(unsigned){0}) ||
        contains(newer, older, &(unsigned){0}) || (older->head && !term_unify(space, older->head, newer->head)))
        return false;
    term_edit(space, newer)->same = older;
    for (uint32_t i = 0; i < count; i++)
        if (!term_unify(space, older->items[i], newer->items[i]))
            return false;
    for (const TermKey *key = newer->keys; key; key = key->next) {
        Term *value = term_key(older, key->name);
        if (!value)
            value = term_add_key(space, older, key->name);
        if (!term_unify(space, value, key->value))
            return false;
    }
    return true;
}

bool term_unify(TermSpace *space, Term *a, Term *b)
{
    a = term_find(a);
    b = term_find(b);
    Term *older = a->age < b->age ? a : b, *newer = a->age < b->age ? b : a;
    if (a == b)
        return true;
    if (newer->kind == TERM_HOLE)
        return fill(space, newer, older);
    if (older->kind == TERM_HOLE)
        return fill(space, older, newer);
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case TERM_OPERATOR: return a->op == b->op;
    case TERM_LITERAL: return unify_literals(space, older, newer);
    case TERM_NODE:
    case TERM_LIST: return unify_parts(space, older, newer);
    default: return true;
    }
}

Positions term_positions(Heap *heap, Term *term)
{
    Positions positions = {0};
    vec_push(heap, &positions, (Position){.node = term_find(term)});
    for (size_t next = 0; next < positions.count; next++) {
        const Position outer = positions.items[next];
        for (uint32_t i = 0; outer.node->kind == TERM_NODE && outer.depth < MAX_PATH_DEPTH && i < outer.node->count;
             i++) {
            Position inner = outer;
            inner.node = term_find(outer.node->items[i]);
            inner.path[inner.depth++] = i;
            if (inner.node->kind == TERM_NODE && positions.count < MAX_POSITIONS)
                vec_push(heap, &positions, inner);
        }
    }
    return positions;
}
