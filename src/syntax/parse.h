/* The parser, which grammar/ implements. Trees go into `arena` and point into the source. */
#ifndef SYNTAX_PARSE_H
#define SYNTAX_PARSE_H

#include "syntax/ast.h"

/* Turns text as an editor saved it into UTF-8 without a byte-order mark, whose lines end in LF or CRLF. Both are
 * followed by a NUL. Returns 0 or an errno. */
int parse_decode(Heap *heap, Str *text);
/* The way back: `text` in the encoding of `saved`, with its byte-order mark. */
Str parse_encode_as(Heap *heap, Str text, Str saved);
/* Reads and decodes a file of rules. Returns 0 or an errno. */
int parse_load_source(Heap *heap, const char *path, Source *source);
/* `strerror`, for what those two return. */
const char *parse_source_error(int error);

/* After a syntax error it goes on at the next declaration. */
Decl *parse_rules(Arena *arena, const Source *source, Diags *diags);

/* One expression; NULL after an error. */
Expr *parse_expression(Arena *arena, const Source *source, Diags *diags);

/* Graph text is handed over piece by piece, and each tree is freed when its call returns. A call that returns false
 * ends the parse. Graphs nested in a piece arrive whole, as EXPR_GRAPH. Trees may be very deep. */
typedef struct GraphSink {
    void *context;
    bool (*use)(void *context, const Decl *use);
    bool (*term)(void *context, const Expr *term);
    /* `head` is an EXPR_CALL or, for a local function, an EXPR_TERM: the graph's name and its inputs. An input is an
     * EXPR_NAME, an EXPR_OPERATOR or an EXPR_TYPED of one, as is a statement's target; a parameter is an EXPR_KEY.
     * A literal may stand for a name: `none` is an omitted output. */
    bool (*begin)(void *context, const Expr *head);
    bool (*statement)(void *context, const Expr *assign);
    bool (*end)(void *context, const Expr *outputs); /* an EXPR_LIST, whose items may be EXPR_TYPED */
} GraphSink;

/* Stops at the first error. */
bool parse_graph_text(Heap *heap, const Source *source, const GraphSink *sink, Diags *diags);
/* Reports every syntax error of graph text, and nothing else. */
void parse_check_graph_text(Heap *heap, const Source *source, Diags *diags);

/* Whether the lexer reads `text` as a variable's name, or as an operator's, without quotes. */
bool parse_is_plain_name(Str text);
bool parse_is_plain_operator(Str text);

#endif
