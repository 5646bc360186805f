/* The ways in which a rule's pattern unifies with a term, once holes in the term are filled as the pattern needs. On a
 * mere hole they are the pattern's own variants: each alternative, each optional input there or not, short runs. */
#ifndef CHECK_CONFLICTS_UNIFY_H
#define CHECK_CONFLICTS_UNIFY_H

#include "check/conflicts/term.h"

enum { MAX_CHOICES = 48, MAX_ROOTS = 4 };

typedef struct Choice {
    uint8_t taken, offered;
} Choice;

typedef struct Unifier {
    TermSpace *space;
    const Rule *rule;
    Term *term;
    TermMark start; /* the rule's conditions are the facts from here on */

    /* Of the current way. */
    Term *roots[MAX_ROOTS]; /* the first is `term` */
    uint32_t root_count;
    const Meaning *meanings;
    bool is_picky; /* it would not match all that the term stands for, though it has filled no hole */

    bool is_cut; /* not all ways were tried: there were too many, or the term is only a sample */
    Choice choices[MAX_CHOICES];
    uint32_t choice_count, next_choice, tries;
    uint32_t depth; /* of the pattern at hand */
    bool in_siblings;
} Unifier;

Unifier unifier_start(TermSpace *space, const Rule *rule, Term *term);
/* Undoes the last way, and finds the next. After the last, the space is as it was at the start. */
bool unifier_next(Unifier *unifier);
/* To stop before that. */
void unifier_end(Unifier *unifier);

/* Whether the current way matches the term as it stood, whatever its holes hold. */
bool unifier_is_general(const Unifier *unifier);
/* The rule's first result, with a hole for whatever is computed. */
Term *unifier_result(Unifier *unifier);

#endif
