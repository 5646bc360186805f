/* What the grammar's actions work with. */
#ifndef GRAMMAR_PARSER_H
#define GRAMMAR_PARSER_H

#include "lexer.h"
#include "syntax/parse.h"

typedef struct Exprs {
    Expr *first, *last;
} Exprs;

typedef struct Decls {
    Decl *first, *last;
} Decls;

typedef struct Parser {
    Arena *arena;
    Lexer lexer;
    const GraphSink *sink;
    Decls decls;
    Decl *pass;    /* that is open; NULL also if its head had an error */
    Decls members; /* of that pass, so far */
    bool is_in_pass;
    Expr *expr;
    bool stuck;   /* the last token did not fit */
    bool stopped; /* the sink has had enough */
} Parser;

/* Lemon's entry points. */
void *grammarAlloc(void *(*allocate)(size_t), Parser *parser);
void grammar(void *engine, int kind, Token token);
void grammarFree(void *engine, void (*release)(void *));
/* Whether the grammar could go on with this kind of token, where it is stuck. */
typedef struct Expected {
    bool kinds[128];
} Expected;
void parser_stuck(Parser *parser, int kind, Token token, const Expected *expected);
/* Hands a piece of graph text to the sink, and frees it. */
void parser_emit(Parser *parser, bool (*take)(void *, const Expr *), const Expr *piece);
void parser_use(Parser *parser, const Decl *use);

/* Reads as many plain statements as follow, in the body of an outermost graph. */
void plain_statements(Parser *parser, void *engine);

/* Building trees. Children are given as a list, which may be empty. */

Exprs tree_add(Exprs list, Expr *item);
Exprs tree_list(Expr *first, Expr *second); /* either may be NULL */
Expr *tree_node(Parser *parser, ExprKind kind, Span span, Exprs children);
Expr *tree_named(Parser *parser, ExprKind kind, Token name, Span end, Exprs children);
Expr *tree_literal(Parser *parser, Span span, Val value);
Expr *tree_prefix(Parser *parser, ExprKind kind, Token mark, Expr *operand);
Expr *tree_postfix(Parser *parser, ExprKind kind, Expr *operand, Token mark);
Expr *tree_infix(Parser *parser, ExprKind kind, Expr *left, Expr *right);
Expr *tree_binary(Parser *parser, Binary binary, Expr *left, Expr *right);
Expr *tree_negate(Parser *parser, Token sign, Expr *operand);
Expr *tree_sequence(Parser *parser, ExprKind kind, Exprs children); /* of at least one */
Expr *tree_slice(Parser *parser, Expr *list, Expr *start, Expr *end, Expr *step, Token close);
Expr *tree_graph(Parser *parser, Token keyword, Expr *head, Exprs statements, Expr *outputs, Token close);

Decls tree_add_decl(Decls list, Decl *item); /* with all that follow it */
Decl *tree_decl(Parser *parser, DeclKind kind, Token name, Decl parts);
Decl *tree_types(Parser *parser, Exprs names, Exprs dtypes); /* one for each name */
Decl *tree_block(Parser *parser, Token word, Decls body);
/* The open pass with its members; without one, just those. */
Decl *tree_end_pass(Parser *parser);

#define NO_EXPRS ((Exprs){0})
#define NO_DECLS ((Decls){0})

#endif
