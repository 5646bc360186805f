/* E-matching: finds the e-nodes that a compiled pattern can stand for, if at least one of them is new. */
#ifndef EGRAPH_EMATCH_H
#define EGRAPH_EMATCH_H

#include "egraph/index.h"

typedef enum EStepKind {
    ESTEP_OPEN, /* each e-node of the place's class whose operator is in the range; its operands fill further places */
    ESTEP_PICK, /* each operand of the e-node at `other` */
    ESTEP_SAME, /* the place has the class that `other` has */
    ESTEP_TEST, /* asks the owner; `other` says what */
    ESTEP_DONE,
} EStepKind;

typedef struct EStep {
    EStepKind kind;
    uint32_t place, other;
    /* Of ESTEP_OPEN. `other` is the first of `count` places for operands. */
    uint32_t low_op, high_op, min_arity, count;
    uint32_t head; /* with any other, the match is not exact */
    bool swaps;    /* two operands also match the other way round */
    bool is_last;  /* of those that open */
} EStep;

/* The first step opens place 0. */
typedef struct EQuery {
    const EStep *steps;
    uint32_t place_count;
    bool compares_root; /* so it matters when that moves to another class */
} EQuery;

typedef struct EPlace {
    EId leader;          /* as the index has it; 0 for an omitted operand */
    uint32_t operand;    /* which one it is of the e-node above */
    const EEntry *entry; /* if a step opens it */
} EPlace;

typedef enum ETest { ETEST_FAILS, ETEST_HOLDS, ETEST_INEXACT } ETest;

typedef struct ESearch ESearch;

struct ESearch {
    const EGraph *egraph;
    const EIndex *index;
    uint32_t since; /* e-nodes with a later timestamp are new */
    int64_t fuel;   /* one for each e-node that is looked at. When it is out, `refuel` says whether to go on */
    EPlace *places;
    ETest (*test)(ESearch *search, uint32_t what, EId leader);
    bool (*found)(ESearch *search, bool is_exact); /* false stops the search */
    bool (*refuel)(ESearch *search);
};

/* False if it was stopped. */
bool ematch(ESearch *search, const EQuery *query);

#endif
