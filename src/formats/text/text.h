/* Graph text in and out, and DOT. What is written depends on the order and names of nodes, never on their ids. */
#ifndef FORMATS_TEXT_TEXT_H
#define FORMATS_TEXT_TEXT_H

#include "lang/program.h"

typedef struct TextOptions {
    bool elide;     /* long tensors are left out, so the text is only for reading */
    bool all_types; /* every known type is shown, not only the declared ones */
} TextOptions;

/* Fills a fresh graph, made with the operators of `program`, which may be NULL. The source must outlive the graph.
 * The dialect is the one of the program's `dialects` that the text uses, else the one that the rules use. After a
 * failure the graph is of no use. */
bool text_read(Graph *graph, const Source *source, const Program *program, Diags *diags);

/* How far a constant that was written as a bare literal says what its type is. */
typedef enum Vagueness { VAGUE_NOT, VAGUE_DTYPE, VAGUE_DTYPE_AND_SHAPE } Vagueness;

/* One side of a test in a rule file. */
typedef struct TextSide {
    const Expr *terms; /* linked by `next`; or one EXPR_GRAPH */
    int64_t version;   /* of the dialect; 0 for the program's */
    bool strict;       /* an operator or an attribute that the dialect does not know is an error, not a warning */
    /* For the expected side: the other one, whose inputs are all that terms may read, and lend their types. */
    Graph *like;
    IntMap *vague; /* with `like`: receives the Vagueness of each constant */
} TextSide;

/* As `text_read`. */
bool text_read_side(Graph *graph, const TextSide *side, const Program *program, Diags *diags);

/* Returns whether it elided a tensor. Errors of `out` are left in it. */
bool text_write_graph(Graph *graph, Writer *out, TextOptions options);
/* The comments of graph text that has been read, one on a line. Returns whether any stood below other text. */
bool text_write_comments(Str text, Writer *out);
/* NULL if bare terms can say what the graph computes, else what stands in the way. */
const char *text_terms_obstacle(Graph *graph);
/* The nodes of its terms, in which a shared value stands once for each reader; at most UINT32_MAX. */
uint32_t text_terms_size(const Graph *graph);
/* Each output on a line. With an obstacle it writes nothing, and reports it. */
bool text_write_terms(Graph *graph, Writer *out, Diags *diags);
/* Whether only inputs have declared types, and none of those is an output: a line cannot end in a type. */
bool text_terms_hold_types(const Graph *graph);
/* Terms with their `use` lines and the types of their inputs, if they have either. They must have no obstacle, and hold
 * their types. */
void text_write_declared_terms(Graph *graph, Writer *out);
void text_write_dot(Graph *graph, Writer *out);
/* As an expression, long tensors elided. Without a graph, `ops` names the operators. */
void text_write_value(Graph *graph, const OpTable *ops, Writer *out, Val value);

#endif
