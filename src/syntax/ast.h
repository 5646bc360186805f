/* The syntax tree of rule files and graph text. Patterns, expressions and types share one kind of node. */
#ifndef SYNTAX_AST_H
#define SYNTAX_AST_H

#include "base/diag.h"
#include "graph/op.h"

/* Comments give the spelling, then the children. */
typedef enum ExprKind {
    EXPR_LITERAL,       /* `value`: a number, string, boolean, dtype or `none` */
    EXPR_NAME,          /* x, _, self, %"input.1" */
    EXPR_OPERATOR,      /* Relu, without parentheses */
    EXPR_TERM,          /* Relu(arguments) */
    EXPR_DOLLAR,        /* $alpha: a function's parameter, in graph text */
    EXPR_DYNAMIC,       /* $f(arguments) */
    EXPR_CALL,          /* name(arguments) */
    EXPR_LIST,          /* [items] */
    EXPR_COMPREHENSION, /* the element, then each EXPR_FOR and condition */
    EXPR_FOR,           /* the variables, then the list */
    EXPR_NEGATE,
    EXPR_BINARY, /* `binary`; left, right */
    EXPR_NOT,
    EXPR_AND,
    EXPR_OR,
    EXPR_IF,       /* condition, then, else */
    EXPR_IS,       /* value, pattern */
    EXPR_INDEX,    /* list[index], or a type such as f32[N, 8]: the base, then what is in the brackets */
    EXPR_SLICE,    /* list, start, end, step; an omitted part is `none` */
    EXPR_QUESTION, /* ? as a dimension or a dtype */
    EXPR_OUTPUT,   /* node.1, the index in `value`; `none` for node._ */
    EXPR_BIND,     /* name @ pattern */
    EXPR_CONST,    /* const pattern */
    EXPR_NEAR,     /* ~number */
    EXPR_EITHER,   /* left | right */
    EXPR_OPTIONAL, /* pattern? */
    EXPR_RUN,      /* xs... */
    EXPR_KEY,      /* name=value; also a `let` clause */
    EXPR_REST,     /* ..name; the name may be empty */
    EXPR_TYPED,    /* value: type, and for a graph's input perhaps `= default` */
    EXPR_GRAPH,    /* graph name: three lists, of inputs, EXPR_ASSIGN statements and outputs */
    EXPR_ASSIGN,   /* the targets, then the value */
    EXPR_BLOCK,    /* ^name; as a statement, which starts the block, with its arguments */
} ExprKind;

typedef enum Binary {
    BINARY_ADD,
    BINARY_SUBTRACT,
    BINARY_MULTIPLY,
    BINARY_DIVIDE,
    BINARY_REMAINDER,
    BINARY_EQUAL,
    BINARY_UNEQUAL,
    BINARY_LESS,
    BINARY_LESS_EQUAL,
    BINARY_GREATER,
    BINARY_GREATER_EQUAL,
    BINARY_IN,
} Binary;

typedef struct Expr {
    ExprKind kind;
    uint32_t count; /* of children */
    uint32_t depth; /* 1 for a leaf */
    union {
        Binary binary;
        OpId op;     /* in a rule file, once its operators are checked */
        bool quoted; /* a name written %"so", which is never `_` */
    };
    Span span;
    union {
        Str name; /* without quotes, and not followed by a NUL */
        Val value;
    };
    struct Expr *first, *next;
} Expr;

#define expr_each(item, list) for (__typeof__(*(list)) *(item) = (list); item; (item) = (item)->next)

static inline const Expr *expr_child(const Expr *expr, uint32_t index)
{
    const Expr *child = expr->first;
    while (index--)
        child = child->next;
    return child;
}

static inline bool expr_is_name(const Expr *expr, const char *name)
{
    return expr->kind == EXPR_NAME && !expr->quoted && str_is(expr->name, name);
}

/* The `a` of `a?` and of `a...`; anything else as it is. */
static inline const Expr *expr_unwrapped(const Expr *expr)
{
    return expr->kind == EXPR_OPTIONAL || expr->kind == EXPR_RUN ? expr->first : expr;
}

/* The `a` of `a: t`; anything else as it is. */
static inline const Expr *expr_untyped(const Expr *expr)
{
    return expr->kind == EXPR_TYPED ? expr->first : expr;
}

/* Just the name that an expression starts with. */
static inline Span expr_head(const Expr *expr)
{
    return (Span){expr->span.source, expr->span.offset, MIN(expr->span.length, (uint32_t)expr->name.length)};
}

/* Comments give the fields that each kind uses. */
typedef enum DeclKind {
    DECL_USE,      /* right: the version, if any */
    DECL_IMPORT,   /* the name is the path */
    DECL_TYPE,     /* right: the dtypes, and an EXPR_SLICE of two for each range */
    DECL_OP,       /* parameters; left: the result's type, then its condition; clauses: the flags; right: the meaning */
    DECL_ANALYSIS, /* parameters; right: the claim, if any; body */
    DECL_CASE,     /* of an analysis: left, clauses, right */
    DECL_AXIOM,    /* left: the patterns; clauses; right: the claim */
    DECL_FAMILY,   /* what a rule with `for` becomes; body: its members */
    DECL_OPTION,   /* right; left: the values after `tune`, if any */
    DECL_FN,       /* parameters, right */
    DECL_PATTERN,  /* parameters, left, clauses */
    DECL_RULE,     /* parameters: the settings, then each EXPR_FOR; left: the roots; clauses; right: the results */
    DECL_EQUATION, /* the same with `<=>`. It becomes a family of two rules */
    DECL_PASS,     /* parameters: the settings; body */
    DECL_PIPELINE, /* body */
    DECL_TEST,     /* parameters: the settings; left and right: lists of terms, or one graph */
    DECL_INTENDED, /* the name is the reason; left: a rule, then another or a list of them */
    DECL_REFERENCE, /* a name in a pass or a pipeline */
    DECL_REPEAT,    /* body */
    DECL_BRANCH,    /* right: the condition; body, otherwise */
} DeclKind;

typedef struct Decl {
    DeclKind kind;
    Str name;           /* followed by a NUL */
    Span span;          /* of the name */
    uint32_t def;       /* once it is loaded, the id of what it defines */
    bool is_reversible; /* a rule that is one half of a `<=>` */
    Expr *parameters, *left, *clauses, *right;
    struct Decl *body, *otherwise, *next;
} Decl;

#endif
