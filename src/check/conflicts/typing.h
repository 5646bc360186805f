/* Dtypes for the values of a term, such that the signatures of its typed operators allow them. */
#ifndef CHECK_CONFLICTS_TYPING_H
#define CHECK_CONFLICTS_TYPING_H

#include "check/conflicts/term.h"
#include "graph/signature.h"

enum { MAX_TYPED_NODES = 32, MAX_TYPED_VALUES = 96 };

/* Zero is empty. */
typedef struct Typing {
    struct {
        const Term *term;
        const Signature *signature;
    } nodes[MAX_TYPED_NODES];
    struct {
        const Term *term;
        DType dtype;
    } values[MAX_TYPED_VALUES];
    uint32_t node_count, value_count, steps;
} Typing;

/* Adds the typed nodes of a term. */
void typing_add(Typing *typing, const TermSpace *space, Term *term);
/* The dice pick among the ways, and 0 takes the dtypes that are listed first. If there is no way, none gets a dtype. */
void typing_choose(Typing *typing, uint32_t dice);
/* DTYPE_UNKNOWN if no typed operator reads or gives it. */
DType typing_dtype(const Typing *typing, const Term *term);

#endif
