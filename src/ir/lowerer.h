/* What the files of lowering share. Each `lower_` function fills in a zeroed node. Patterns and expressions hold each
 * other, so `lower_pattern` and `lower_expression` recurse. */
#ifndef IR_LOWERER_H
#define IR_LOWERER_H

#include "ir/lower.h"

/* Of one definition. No named pattern is written out beyond that. */
enum { MAX_NODES = 1 << 21 };

/* Where a pattern stands. */
typedef struct Place {
    uint32_t depth; /* below the root of its pattern */
    bool is_input;  /* it matches an operand, not an attribute */
} Place;

#define ROOT_PLACE ((Place){0, true})

typedef struct Binding {
    const IrVariable *variable;
    Place place;
    bool is_tagged;    /* bound by `@` or `const` */
    bool is_hidden;    /* the left side of a `|` has bound it, and the right side is being lowered */
    uint32_t hash;     /* of the name */
    uint32_t previous; /* the last binding before it with the same hash, counted from 1 */
} Binding;

/* A `..name` that waits for the end of its pattern. */
typedef struct PendingRest {
    const Expr *rest;
    Ir *variable;
} PendingRest;

typedef struct Lowerer {
    Program *program;
    Diags *diags, *unreported;
    unsigned function_reads; /* what any function may read */

    /* Of the definition that is being lowered */
    RuleIR *rule;
    const Module *module;
    size_t size; /* in nodes */
    Vec(Binding) scope;
    IntMap newest;        /* from a hash to its last binding, counted from 1 */
    size_t scope_start;   /* a named pattern sees only its own variables */
    Vec(Binding) repeats; /* each variable that a pattern met again, with the place where it did */
    Vec(PendingRest) rests;
    Vec(const Def *) expanding;
    unsigned branches;  /* how many `if` expressions and comprehensions are open */
    bool is_positional; /* this pattern stands below a marker, so operands match only as written */
} Lowerer;

/* Starts a node, and returns its parts, which are yet to be filled in. */
static inline Ir *lower_start(Lowerer *lowerer, Ir *ir, IrKind kind, const Expr *expr, uint32_t count)
{
    Ir *parts = count ? arena_new(&lowerer->program->arena, Ir, count) : NULL;
    ir->kind = kind;
    ir->span = expr->span;
    ir->parts = (IrList){parts, count};
    lowerer->size += count;
    return parts;
}

static inline void lower_error(Lowerer *lowerer, Span span, const char *message, const char *help)
{
    diag_error(lowerer->diags, span, "%s", message);
    diag_help(lowerer->diags, "%s", help);
}

static inline uint32_t count_exprs(const Expr *list)
{
    uint32_t count = 0;
    expr_each (item, list)
        count++;
    return count;
}

static inline bool is_attribute(const Expr *argument)
{
    return argument->kind == EXPR_KEY || argument->kind == EXPR_REST;
}

/* scope.c */

/* The last binding of a name from `scope_start` on, which may be hidden; or NULL. It lasts until the next is added. */
Binding *scope_find(Lowerer *lowerer, Str name);
void scope_push(Lowerer *lowerer, Binding binding);
/* Makes a variable of the name that `expr` starts with, and puts it in scope. */
const IrVariable *scope_define(Lowerer *lowerer, const Expr *expr, Place place, bool is_tagged);
void scope_truncate(Lowerer *lowerer, size_t count);
/* Those from `start` on. */
IrVariables scope_variables(Lowerer *lowerer, size_t start);

/* names.c */

/* A variable, `self` or an option, where a value is wanted. */
void lower_name(Lowerer *lowerer, Ir *ir, const Expr *name);
const Builtin *lower_find_builtin(const Lowerer *lowerer, Str name);
/* Whether `def`, which may be NULL, is of this kind, DECL_FN or DECL_PATTERN, and takes the call's arguments. */
bool lower_check_callable(Lowerer *lowerer, const Expr *call, const Def *def, DeclKind kind);
/* Sets `op` and `is_pure`, for an operator or a `$f`. */
void lower_operator(Lowerer *lowerer, Ir *ir, const Expr *term);
/* Starts a PATTERN_NODE or an IR_BUILD. */
Ir *lower_start_node(Lowerer *lowerer, Ir *ir, IrKind kind, const Expr *term);
/* Whether an earlier argument of the term has the same key. */
bool lower_repeats_key(const Expr *term, const Expr *key);

/* A built-in function that does not simply take values. */
typedef struct Form {
    const char *name;
    IrKind kind;
    uint32_t min_arguments, max_arguments;
} Form;

const Form *lower_find_form(Str name);

/* pattern.c */

/* A whole pattern, and then the `..name` in it. */
void lower_pattern(Lowerer *lowerer, Ir *ir, const Expr *pattern, Place place);
/* A root that is a run. */
void lower_siblings(Lowerer *lowerer, Ir *ir, const Expr *run);
/* The body and the clauses of a named pattern, in a scope of their own. `parameters` receives its bindings of them. */
void lower_expansion(Lowerer *lowerer, Ir *parts, const Def *def, Place place, Binding *parameters);

/* expression.c */

void lower_expression(Lowerer *lowerer, Ir *ir, const Expr *expr);
/* What an `is` binds stays in scope, for the conjuncts after it and for whatever the condition guards. */
void lower_condition(Lowerer *lowerer, Ir *ir, const Expr *condition);
/* An expression that stands where a graph value is wanted. */
void lower_term(Lowerer *lowerer, Ir *ir, const Expr *expr);
/* Terms and runs, into as many nodes. */
void lower_terms(Lowerer *lowerer, Ir *items, const Expr *terms);
void lower_clauses(Lowerer *lowerer, Ir *items, const Expr *clauses);

/* analysis.c */

void lower_cases(Lowerer *lowerer, Ir *ir, const Decl *analysis, const IrVariable *value);
/* Once all functions are lowered. */
void lower_check_analysis(Lowerer *lowerer, const Def *analysis);

#endif
