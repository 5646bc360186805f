/* What the files of the reader share, with each other and with the reader of JSON, which makes the same trees. Each
 * function that can fail reports why. */
#ifndef FORMATS_TEXT_READER_H
#define FORMATS_TEXT_READER_H

#include "formats/text/names.h"
#include "formats/text/text.h"
#include "graph/operand.h"

/* A graph that is being read. */
typedef struct Scope {
    RegionId region;
    uint32_t depth;
    Names names; /* to values, never to captures */
    struct Scope *outer;
    StrMap blocks;
    size_t frame_count; /* of the expressions around it */
} Scope;

/* An expression whose children, up to `next`, lie on the stack of values. */
typedef struct ReadFrame {
    const Expr *expr, *next;
} ReadFrame;

typedef struct Reader {
    Graph *graph;
    const Program *program; /* or NULL */
    Diags *diags;
    Str text;
    TextSide side; /* zero for a file */
    Arena scratch;
    Scope main, function, *scope;
    bool has_started;
    IdVec term_outputs;
    Vec(ReadFrame) frames;
    Vec(Val) values;
    IntMap built;          /* the nodes that may be shared, by hash */
    IntMap integers;       /* those of them that are integer operands in the main graph, by value */
    IntMap functions;      /* the operators that local functions define */
    uint64_t work;         /* of computing its constants */
    Vec(Span) first_reads; /* of each operator; zero until it is met */
    /* Only for compiler IR. */
    Vec(Span) node_spans, block_spans; /* by id; for a block, where it is first named */
    IntMap namesakes;
    const Type *stated; /* what the current statement says that its value is */
} Reader;

/* read_header.c: dialects, domains and operators */

bool reader_use(Reader *reader, const Decl *use);
/* Settles the dialect and its version, once, before the first node. */
void reader_start(Reader *reader);
OpId reader_operator(Reader *reader, const Expr *expr);
/* Whether the operator can take this many inputs, and the attributes of `term`. */
bool reader_check_operands(Reader *reader, OpId op, const Expr *term, uint32_t input_count);
bool reader_check_outputs(Reader *reader, OpId op, Span span, int64_t count);
/* A few bytes can give a node a million outputs, so all nodes together have a limit too. */
bool reader_has_room(Reader *reader, Span span);
/* At the end: those that neither the dialect, a rule file nor a local function defines. */
void reader_check_operators(Reader *reader);

/* read_names.c */

/* The name, where it lasts as long as the graph. */
Str reader_name(Reader *reader, const Expr *expr);
/* The value of this name in the current graph or one around it, not yet captured; else NO_NODE. */
NodeId reader_find(const Reader *reader, Str name);
/* Whether the name only stands for a value, and is not given to it. Only JSON has such labels. */
bool reader_is_label(const Expr *name);
/* Both let the name stand for the value. The second also gives it to a value that has none. */
bool reader_bind(Reader *reader, Scope *scope, const Expr *name, NodeId value);
bool reader_define(Reader *reader, Scope *scope, const Expr *name, NodeId value);
/* The value as the current graph sees it. Among bare terms, a new name is a new input. */
NodeId reader_variable(Reader *reader, const Expr *name);
bool reader_type(Reader *reader, const Expr *expr, const Type **type);
/* A literal or a constant expression: no node. */
bool reader_plain_value(Reader *reader, const Expr *expr, Val *value);
/* Says that the value has this type. */
bool reader_declare(Reader *reader, NodeId value, const Type *type, Span span);

/* read_blocks.c */

/* `^name` as a value. */
bool reader_block(Reader *reader, const Expr *name, Val *value);
/* `^name(arguments):` */
bool reader_start_block(Reader *reader, const Expr *label);
void reader_note_span(Reader *reader, NodeId node, Span span);
/* At the end of the current graph, and at the end of all. */
bool reader_end_blocks(Reader *reader);
bool reader_check_blocks(Reader *reader);

/* read_node.c: the results are attached to the current graph */

/* Makes a constant of a literal or a tensor, of `type` if that is not NULL. A node stays as it is. */
NodeId reader_constant(Reader *reader, Val value, const Type *type, Span span);
/* `values` holds one for each child of `term`. */
NodeId reader_node(Reader *reader, const Expr *term, const Val *values, uint32_t output_count);
/* A short cut for most terms of a large graph: an operator on values, all of which it has met before. For any other
 * expression it does nothing, and gives NO_NODE. */
NodeId reader_plain_node(Reader *reader, const Expr *term);
void reader_mark_vague(Reader *reader, NodeId constant, Vagueness vagueness);

/* read_term.c */

/* A node, a literal, a tensor or `none`. `output_count` is that of the outermost node, or 0. */
bool reader_term(Reader *reader, const Expr *expr, uint32_t output_count, Val *value);

/* read.c */

void reader_open(Reader *reader, Graph *graph, const Source *source, const Program *program, Diags *diags);
/* Finishes the graph if all has been `read`, and says whether that went without a new error. */
bool reader_close(Reader *reader, bool read, size_t earlier_errors);
/* The functions of a GraphSink, whose context is the reader. */
bool reader_begin_graph(void *context, const Expr *head);
bool reader_statement(void *context, const Expr *statement);
bool reader_end_graph(void *context, const Expr *outputs);

/* A graph that is an attribute. This is the one function through which reading recurses. */
bool reader_nested(Reader *reader, const Expr *expr, Val *value);

static inline bool reader_failed(Reader *reader, Span span, const char *message)
{
    diag_error(reader->diags, span, "%s", message);
    return false;
}

#endif
