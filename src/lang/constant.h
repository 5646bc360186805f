/* Expressions that need no rule: options, defaults, and the attributes and literals of graph text. */
#ifndef LANG_CONSTANT_H
#define LANG_CONSTANT_H

#include "graph/graph.h"
#include "syntax/ast.h"

typedef struct ConstantContext {
    Arena *arena; /* values last as long as this, tensors included: they are not counted */
    Diags *diags;
    Graph *graph;       /* interns operators and dimensions; NULL in a rule file */
    const OpTable *ops; /* where operators are looked up if there is no graph */
    uint64_t *work;     /* what the constants of the file have cost so far; NULL if this one stands alone */
    const Attr *names;  /* that it may use */
    uint32_t name_count;
} ConstantContext;

/* Literals, lists, operators, types, arithmetic, comparisons, indexing and the built-in functions that need no
 * node, `tensor` among them. Reports what is wrong, and refuses deep trees. */
bool constant_value(const ConstantContext *context, const Expr *expr, Val *value);

/* `f32`, `f32[N, 8, ?, "a+1"]`, `?[2]`, `sequence(T)`, `optional(T)`, `map(i64, T)`, `sparse(T)`. Needs a graph. */
bool constant_type(const ConstantContext *context, const Expr *expr, const Type **type);

#endif
