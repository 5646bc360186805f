/* Types, symbols, and attributes that are no numbers. Nothing is known of them but that they stay the same.
 *
 * Such a value is opaque, and has an *identity*: a variable, which is the number of the string that it equals. Other
 * comparisons go either way, but the same way each time. What is computed from it has no identity. */
#include "prove/symbolic/symbolic.h"

uint32_t literal_number(Explorer *explorer, Val literal)
{
    size_t index = 0;
    while (index < explorer->literals.count && !val_identical(explorer->literals.items[index], literal))
        index++;
    if (index == explorer->literals.count)
        vec_push(explorer->heap, &explorer->literals, literal);
    return (uint32_t)index + 1;
}

Sym sym_uninterpreted(Explorer *explorer, const char *obstacle)
{
    return (Sym){SYM_OPAQUE, .obstacle = obstacle, .identity = explore_variable(explorer, IDENTITY_BITS)};
}

Sym sym_opaque_equal(Explorer *explorer, Sym a, Sym b)
{
    assert(a.kind == SYM_OPAQUE);
    Smt *smt = &explorer->smt;
    if (!a.identity || b.kind != SYM_PLAIN || (b.plain.kind != VAL_STRING && b.plain.kind != VAL_DTYPE))
        return a;
    explore_approximate(explorer, a.obstacle);
    uint32_t literal = literal_number(explorer, b.plain);
    if (b.plain.kind == VAL_DTYPE) {
        Term unknown = explore_ask_term(explorer, ASKS_UNKNOWN, a.identity, literal, false);
        return (Sym){SYM_TRUTH, unknown, .truth = explore_ask_term(explorer, ASKS_EQUAL, a.identity, literal, false)};
    }
    /* What compares with one string does with all. */
    Term unknown = explore_ask_term(explorer, ASKS_UNKNOWN, a.identity, 0, false);
    return (Sym){SYM_TRUTH, unknown, .truth = smt_equal(smt, a.identity, smt_bits(smt, literal, IDENTITY_BITS))};
}
