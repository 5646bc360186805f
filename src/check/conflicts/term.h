/* Terms with holes, which patterns fill in. Every change can be undone, so a search backtracks in place. */
#ifndef CHECK_CONFLICTS_TERM_H
#define CHECK_CONFLICTS_TERM_H

#include "ir/ir.h"

typedef enum TermKind {
    TERM_HOLE,
    TERM_ABSENT,
    TERM_NODE,
    TERM_OPERATOR, /* the head of a node, which for `$f` may be a hole instead */
    TERM_LITERAL,
    TERM_LIST, /* a constant or an attribute, item by item; or a run of inputs */
} TermKind;

typedef struct Term Term;

typedef struct TermKey {
    Str name;
    Term *value;
    const struct TermKey *next;
} TermKey;

struct Term {
    TermKind kind;
    uint32_t age; /* older terms have lower numbers */
    Term *same;   /* it has been unified with that one, and nothing else here counts */
    Str name;     /* of the first variable that stood for it */
    bool is_constant, is_head;
    bool is_open;   /* a node that may have other attributes than its keys */
    bool stretches; /* it stands for nodes or lists with more items too */
    OpId op;
    uint32_t output, count;
    Term *head, **items;
    const TermKey *keys;
    const Ir *literal; /* also a PATTERN_NEAR or a PATTERN_TENSOR */
};

typedef Vec(Term *) Terms;

/* What a variable stands for: a term, or the expression of a `let`. */
typedef struct Meaning {
    const IrVariable *variable; /* NULL for `self` */
    Term *term;
    const Ir *expr;
    const struct Meaning *next;
} Meaning;

/* A part of a condition that must hold. */
typedef struct Fact {
    const Ir *expr;
    const Meaning *meanings;
} Fact;

typedef struct TermEdit {
    Term *term, before;
} TermEdit;

typedef struct TermSpace {
    const Program *program;
    Arena arena;
    Vec(TermEdit) edits;
    Vec(Fact) facts;
    uint32_t age;
} TermSpace;

typedef struct TermMark {
    ArenaMark arena;
    size_t edits, facts;
    uint32_t age;
} TermMark;

TermMark term_mark(const TermSpace *space);
void term_undo(TermSpace *space, TermMark mark);
/* Whether a term from before the mark has been changed since. */
bool term_is_narrowed(const TermSpace *space, TermMark mark);

Term *term_new(TermSpace *space, TermKind kind);
/* A node or a list of that many holes. */
Term *term_of_holes(TermSpace *space, TermKind kind, uint32_t count);
Term *term_operator(TermSpace *space, OpId op);
Term *term_literal(TermSpace *space, const Ir *literal);

static inline Term *term_find(Term *term)
{
    while (term->same)
        term = term->same;
    return term;
}

/* Without absent items at the end. */
uint32_t term_arity(const Term *node);
/* NULL for `$f` while nothing says which. */
const Op *term_op(const TermSpace *space, const Term *node);
Term *term_key(const Term *node, Str name);
Term *term_add_key(TermSpace *space, Term *node, Str name);
/* NULL if it has none, or if `ir` is no variable, parameter or `self`. */
const Meaning *term_meaning(const Meaning *meanings, const Ir *ir);

/* Makes two terms one. After a failure the space must be undone. */
bool term_unify(TermSpace *space, Term *a, Term *b);

enum { MAX_PATH_DEPTH = 12 };

/* A node in a term, by the inputs that lead to it. */
typedef struct Position {
    Term *node;
    uint32_t depth, path[MAX_PATH_DEPTH];
} Position;

typedef Vec(Position) Positions;

/* The term itself, then the nodes in it. The caller frees the list. */
Positions term_positions(Heap *heap, Term *term);

#endif
