/* What the writers of graphs and of bare terms share. */
#ifndef FORMATS_TEXT_PRINTER_H
#define FORMATS_TEXT_PRINTER_H

#include "formats/text/spell.h"
#include "formats/text/text.h"

/* How a value is written where it is read. LABEL_FRESH + n is the name `vn`. */
enum { LABEL_UNSET, LABEL_INLINE, LABEL_WORD, LABEL_QUOTED, LABEL_FRESH };

typedef struct OpSpelling {
    Str opening;   /* the name and a parenthesis; empty until it is needed */
    bool shadowed; /* a value has this name too */
} OpSpelling;

/* A node whose operands are being written; or, for NO_NODE, `next` parentheses to close. */
typedef struct PrintFrame {
    NodeId node;
    uint32_t next, arity;
    uint32_t output;
    bool bare; /* its constants can be literals */
} PrintFrame;

/* `length` nodes of one unary operator, each the operand of the one before, and the operand of the last. */
typedef struct Tower {
    uint32_t length;
    NodeId base;
} Tower;

typedef struct Printer {
    ValuePrinter value_printer;
    Arena arena;
    uint32_t *labels;    /* NULL for bare terms, where everything but an input is inline */
    Tower *towers;       /* only for bare terms */
    const Type **unsaid; /* only for bare terms that keep their types: those of the inputs not yet written */
    OpSpelling *spellings;
    Vec(PrintFrame) frames;
    void (*print_region)(struct Printer *, RegionId);
} Printer;

Printer print_open(Graph *graph, Writer *out, bool elide);
void print_close(Printer *printer);

/* Call it for each name of a value, since a reader takes that over a nullary operator of the same name. */
void print_note_name(Printer *printer, Str name);
void print_label(Printer *printer, NodeId value);
/* A value where it is read: its label, or the term that computes it. */
void print_use(Printer *printer, NodeId value);
/* An operator with its operands and attributes, or a constant. */
void print_definition(Printer *printer, NodeId node);

#endif
