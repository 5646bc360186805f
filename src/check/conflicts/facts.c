#include "check/conflicts/facts.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, ANYWHERE = 7, MAX_STEPS = 1024 };

/* `left` stands to `right` in one of these relations. Any other condition is EQUAL, with no right side. */
typedef struct Relation {
    Fact left, right;
    unsigned allows;
} Relation;

static Fact part(Fact fact, const Expr *expr)
{
    return (Fact){expr, fact.meanings, fact.module};
}

/* Looks through `let`. */
static Fact spelt_out(Fact fact)
{
    for (const Meaning *meaning;
         fact.expr->kind == EXPR_NAME && (meaning = term_meaning(fact.meanings, fact.expr->name)) && meaning->expr;)
        fact = (Fact){meaning->expr, meaning->next, fact.module};
    return fact;
}

static bool same_names(const Program *program, Fact a, Fact b)
{
    Namespace space = a.expr->kind == EXPR_NAME ? NAMES_OPTION : NAMES_CALLABLE;
    const Meaning *x = space == NAMES_OPTION ? term_meaning(a.meanings, a.expr->name) : NULL;
    const Meaning *y = space == NAMES_OPTION ? term_meaning(b.meanings, b.expr->name) : NULL;
    if (x || y)
        return x && y && term_find(x->term) == term_find(y->term);
    return str_equal(a.expr->name, b.expr->name) && program_lookup(program, a.module, space, a.expr->name) ==
                                                        program_lookup(program, b.module, space, b.expr->name);
}

static bool same_heads(const Program *program, Fact a, Fact b)
{
    switch (a.expr->kind) {
    case EXPR_NAME:
    case EXPR_CALL: return same_names(program, a, b);
    case EXPR_LITERAL:
    case EXPR_OUTPUT: return val_same(a.expr->value, b.expr->value);
    case EXPR_BINARY: return a.expr->binary == b.expr->binary;
    case EXPR_DYNAMIC: return false;
    default: return str_equal(a.expr->name, b.expr->name);
    }
}

static bool same(const Program *program, Fact a, Fact b, unsigned *steps)
{
    if (!a.expr || !b.expr)
        return a.expr == b.expr;
    a = spelt_out(a);
    b = spelt_out(b);
    if (++*steps > MAX_STEPS || a.expr->kind != b.expr->kind || a.expr->count != b.expr->count ||
        !same_heads(program, a, b))
        return false;
    for (const Expr *x = a.expr->first, *y = b.expr->first; x && y; x = x->next, y = y->next)
        if (!same(program, part(a, x), part(b, y), steps))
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
    for (fact = spelt_out(fact); fact.expr->kind == EXPR_NOT; fact = spelt_out(part(fact, fact.expr->first)))
        flip ^= ANYWHERE;
    if (fact.expr->kind != EXPR_BINARY || !ALLOWS[fact.expr->binary])
        return (Relation){fact, .allows = EQUAL ^ flip};
    Relation relation = {spelt_out(part(fact, fact.expr->first)), spelt_out(part(fact, fact.expr->first->next)),
                         ALLOWS[fact.expr->binary] ^ flip};
    return relation.left.expr->kind == EXPR_LITERAL ? turned(relation) : relation;
}

/* Two bounds cut a line into five stretches. Which of them a relation to the lower bound, or the upper, allows. */
static unsigned stretches(unsigned allows, bool is_lower)
{
    return is_lower ? (allows & (BELOW | EQUAL)) | (allows & ABOVE ? 0x1C : 0)
                    : (allows & BELOW ? 0x07 : 0) | (allows & (EQUAL | ABOVE)) << 2;
}

/* Puts two facts on one scale, as sets of bits. False if they speak of different things. */
static bool compare(const Program *program, Relation a, Relation b, unsigned sets[2])
{
    if (b.right.expr && !same(program, a.left, b.left, &(unsigned){0}))
        b = turned(b);
    if (!same(program, a.left, b.left, &(unsigned){0}))
        return false;
    sets[0] = a.allows;
    sets[1] = b.allows;
    if (same(program, a.right, b.right, &(unsigned){0}))
        return true;
    if (!a.right.expr || !b.right.expr || a.right.expr->kind != EXPR_LITERAL || b.right.expr->kind != EXPR_LITERAL)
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

bool facts_clash(const TermSpace *space, size_t first, const Expr *pair[2])
{
    const Fact *facts = space->facts.items;
    unsigned sets[2];
    for (size_t later = first; later < space->facts.count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (compare(space->program, relation_of(facts[earlier]), relation_of(facts[later]), sets) &&
                !(sets[0] & sets[1])) {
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
        if (compare(space->program, relation_of(space->facts.items[i]), goal, sets) && !(sets[0] & ~sets[1]))
            return true;
    return false;
}

static bool is_listed(const TermSpace *space, size_t known, Fact item, Fact list)
{
    expr_each (entry, list.expr->kind == EXPR_LIST ? list.expr->first : NULL)
        if (is_implied(space, known, (Relation){item, spelt_out(part(list, entry)), EQUAL}))
            return true;
    return false;
}

static bool follows(const TermSpace *space, size_t known, Fact goal)
{
    if (is_implied(space, known, relation_of(goal)))
        return true;
    const Expr *expr = goal.expr;
    if (expr->kind == EXPR_BINARY && expr->binary == BINARY_IN)
        return is_listed(space, known, spelt_out(part(goal, expr->first)), spelt_out(part(goal, expr->first->next)));
    if (expr->kind != EXPR_OR && expr->kind != EXPR_AND)
        return false;
    bool is_choice = expr->kind == EXPR_OR;
    expr_each (side, expr->first)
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
