/* How names, strings, types and values are written, so that the lexer reads them back. */
#ifndef FORMATS_TEXT_SPELL_H
#define FORMATS_TEXT_SPELL_H

#include "graph/graph.h"

enum { SHORT_TENSOR = 16 }; /* elements; longer ones are elided, and never stand inside a term */

typedef struct ValuePrinter {
    Graph *graph; /* may be NULL */
    const OpTable *ops;
    Writer *out;
    bool elide;
    bool *has_elided; /* may be NULL; set when a tensor is left out */
} ValuePrinter;

/* What stands before the item of a list that has this index. */
static inline void spell_comma(Writer *out, size_t index)
{
    if (index > 0)
        writer_bytes(out, ", ", 2);
}

/* Whether a value's name needs no quotes. An upper-case one is bare only in a `graph`. */
bool spell_is_word(Str name);
void spell_quoted_name(Writer *out, Str name);
void spell_name(Writer *out, Str name);
void spell_operator(Writer *out, Str name);
void spell_domain(Writer *out, Str name);
/* The `use` lines of a graph that has a dialect. */
void spell_uses(Writer *out, const Graph *graph);
void spell_key(Writer *out, const char *key);

bool spell_says_something(const Type *type);
/* The type that is written where the value is defined; NULL if there is nothing to say. */
const Type *spell_shown_type(Graph *graph, NodeId value, bool all_types);
void spell_type(Writer *out, const DimTable *dims, const Type *type);
/* `tensor(f32[2], [1.0, 2.0])` */
void spell_tensor(const ValuePrinter *value_printer, const Tensor *tensor);
/* Whether a bare literal can spell the elements and the shape; then, whether it also implies the dtype. */
bool spell_has_literal(const Tensor *tensor);
bool spell_is_natural(const Graph *graph, const Tensor *tensor);
/* A scalar, or a flat list. */
void spell_elements(const ValuePrinter *value_printer, const Tensor *tensor);
void spell_value(const ValuePrinter *value_printer, Val value);

#endif
