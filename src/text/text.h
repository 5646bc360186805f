/* Graph text in and out, and DOT. What is written depends on the order and names of nodes, never on their ids. */
#ifndef TEXT_TEXT_H
#define TEXT_TEXT_H

#include "lang/program.h"

typedef struct TextOptions {
    bool elide;     /* long tensors are left out, so the text is only for reading */
    bool all_types; /* every known type is shown, not only the declared ones */
} TextOptions;

/* Fills a fresh graph, made with the operators of `program`, which may be NULL. The source must outlive the graph.
 * The dialect is the one that the text uses, else the program's. After a failure the graph is of no use. */
bool text_read(Graph *graph, const Source *source, const Program *program, Diags *diags);

/* Errors of `out` are left in it. */
void text_write_graph(Graph *graph, Writer *out, TextOptions options);
/* Each output on a line. Writes nothing and says why if the graph is more than terms can say. */
bool text_write_terms(Graph *graph, Writer *out, Diags *diags);
void text_write_dot(Graph *graph, Writer *out);
/* As an expression, long tensors elided. Without a graph, `ops` names the operators. */
void text_write_value(Graph *graph, const OpTable *ops, Writer *out, Val value);

#endif
