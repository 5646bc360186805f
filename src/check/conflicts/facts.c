#include "check/conflicts/facts.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, ANYWHERE = 7, MAX_STEPS = 1024 };

/* `left` stands to `right` in one of these relations. Any other condition is EQUAL, with no right side. */
typedef struct Relation {
    Fact left, right;
    unsigned allows;
} Relation;

static Fact part(Fact fact, const Ir *expr)
{
    return (Fact){expr, fact.meanings};
}

/* Looks through `let`. */
static Fact spelt_out(Fact fact)
{
    for (const Meaning *meaning; (meaning = term_meaning(fact.meanings, fact.expr)) && meaning->expr;)
        fact = (Fact){meaning->expr, meaning->next};
    return fact;
}

/* Those that stand for no term, as in a comprehension, go by their names. */
static bool same_variables(Fact a, Fact b)
{
    const Meaning *x = term_meaning(a.meanings, a.expr), *y = term_meaning(b.meanings, b.expr);
    if (x || y)
        return x && y && term_find(x->term) == term_find(y->term);
    return str_equal(a.expr->variable->name, b.expr->variable->name);
}

static bool is_name(const Ir *ir)
{
    return ir->kind == IR_SELF || ir_is_variable(ir);
}

/* Of two nodes of one kind. */
static bool same_heads(const Ir *a, const Ir *b)
{
    switch (a->kind) {
    case IR_OPTION:
    case IR_CALL:
    case IR_FACT:
    case PATTERN_NAMED: return a->def == b->def;
    case IR_BUILTIN: return a->builtin == b->builtin;
    case IR_LITERAL:
    case PATTERN_LITERAL: return val_same(a->value, b->value);
    case IR_SELECT:
    case PATTERN_OUTPUT: return a->index == b->index;
    case IR_BINARY: return a->binary == b->binary;
    case IR_OPERATOR:
    case IR_BUILD:
    case PATTERN_NODE:
    case PATTERN_CHAIN: return a->op && a->op == b->op;
    case IR_KEY:
    case PATTERN_KEY: return str_equal(a->name, b->name);
    default: return true;
    }
}

static bool same(Fact a, Fact b, unsigned *steps)
{
    if (!a.expr || !b.expr)
        return a.expr == b.expr;
    a = spelt_out(a);
    b = spelt_out(b);
    if (++*steps > MAX_STEPS)
        return false;
    if (is_name(a.expr) && is_name(b.expr))
        return same_variables(a, b);
    IrList x = ir_written_parts(a.expr), y = ir_written_parts(b.expr);
    if (a.expr->kind != b.expr->kind || x.count != y.count || !same_heads(a.expr, b.expr))
        return false;
    for (uint32_t i = 0; i < x.count; i++)
        if (!same(part(a, &x.items[i]), part(b, &y.items[i]), steps))
            return false;
    return true;
}

static Relation turned(Relation relation)
{
    unsigned allows = relation.allows;
    return (Relation){relation.right, relation.left,
                      (allows & EQUAL) | (allows & BELOW ? ABOVE : 0) | (allows & ABOVE ? BELOW : 0)};
}

static Relation relation_of(Fact fact)
{
    static const unsigned ALLOWS[BINARY_IN + 1] = {
        [BINARY_EQUAL] = EQUAL,   [BINARY_UNEQUAL] = BELOW | ABOVE,    [BINARY_LESS] = BELOW,
        [BINARY_GREATER] = ABOVE, [BINARY_LESS_EQUAL] = BELOW | EQUAL, [BINARY_GREATER_EQUAL] = ABOVE | EQUAL,
    };
    unsigned flip = 0;
    for (fact = spelt_out(fact); fact.expr->kind == IR_NOT; fact = spelt_out(part(fact, ir_part(fact.expr, 0))))
        flip ^= ANYWHERE;
    if (fact.expr->kind != IR_BINARY || !ALLOWS[fact.expr->binary])
        return (Relation){fact, .allows = EQUAL ^ flip};
    Relation relation = {spelt_out(part(fact, ir_part(fact.expr, 0))), spelt_out(part(fact, ir_part(fact.expr, 1))),
                         ALLOWS[fact.expr->binary] ^ flip};
    return relation.left.expr->kind == IR_LITERAL ? turned(relation) : relation;
}

/* Two bounds cut a line into five stretches. Which of them a relation to the lower bound, or the upper, allows. */
static unsigned stretches(unsigned allows, bool is_lower)
{
    if (is_lower)
        return (allows & (BELOW | EQUAL)) | (allows & ABOVE ? 0x1C : 0);
    return (allows & BELOW ? 0x07 : 0) | (allows & (EQUAL | ABOVE)) << 2;
}

/* Puts two facts on one scale, as sets of bits. False if they speak of different things. */
static bool compare(Relation a, Relation b, unsigned sets[2])
{
    if (b.right.expr && !same(a.left, b.left, &(unsigned){0}))
        b = turned(b);
    if (!same(a.left, b.left, &(unsigned){0}))
        return false;
    sets[0] = a.allows;
    sets[1] = b.allows;
    if (same(a.right, b.right, &(unsigned){0}))
        return true;
    if (!a.right.expr || !b.right.expr || a.right.expr->kind != IR_LITERAL || b.right.expr->kind != IR_LITERAL)
        return false;
    Val x = a.right.expr->value, y = b.right.expr->value;
    bool are_numbers = val_is_number(x) && val_is_number(y);
    if (are_numbers && val_numbers_equal(x, y))
        return true;
    if (!are_numbers && (x.kind != y.kind || (a.allows != EQUAL && b.allows != EQUAL)))
        return false;
    bool is_lower = !are_numbers || val_real(x) < val_real(y);
    sets[0] = stretches(a.allows, is_lower);
    sets[1] = stretches(b.allows, !is_lower);
    return true;
}

bool facts_clash(const TermSpace *space, size_t first, const Ir *pair[2])
{
    const Fact *facts = space->facts.items;
    unsigned sets[2];
    for (size_t later = first; later < space->facts.count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (compare(relation_of(facts[earlier]), relation_of(facts[later]), sets) && !(sets[0] & sets[1])) {
                pair[0] = facts[earlier].expr;
                pair[1] = facts[later].expr;
                return true;
            }
        }
    }
    return false;
}

/* Whether one of the first `known` facts says as much. */
static bool is_implied(const TermSpace *space, size_t known, Relation goal)
{
    unsigned sets[2];
    for (size_t i = 0; i < known; i++)
        if (compare(relation_of(space->facts.items[i]), goal, sets) && !(sets[0] & ~sets[1]))
            return true;
    return false;
}

static bool is_listed(const TermSpace *space, size_t known, Fact item, Fact list)
{
    if (list.expr->kind != IR_LIST)
        return false;
    ir_each (entry, list.expr->parts)
        if (is_implied(space, known, (Relation){item, spelt_out(part(list, entry)), EQUAL}))
            return true;
    return false;
}

static bool follows(const TermSpace *space, size_t known, Fact goal)
{
    if (is_implied(space, known, relation_of(goal)))
        return true;
    const Ir *expr = goal.expr;
    if (expr->kind == IR_BINARY && expr->binary == BINARY_IN)
        return is_listed(space, known, spelt_out(part(goal, ir_part(expr, 0))),
                         spelt_out(part(goal, ir_part(expr, 1))));
    if (expr->kind != IR_OR && expr->kind != IR_AND)
        return false;
    bool is_choice = expr->kind == IR_OR;
    ir_each (side, expr->parts)
        if (follows(space, known, part(goal, side)) == is_choice)
            return is_choice;
    return !is_choice;
}

bool facts_follow(const TermSpace *space, size_t first)
{
    for (size_t later = first; later < space->facts.count; later++)
        if (!follows(space, first, space->facts.items[later]))
            return false;
    return true;
}
