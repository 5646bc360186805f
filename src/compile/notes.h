/* Annotated code: the same rules from the same compiler, with a table that leads from each instruction back to the
 * source, and with an I_NOTE around each expression. It is made only on request, and only a probe runs it. */
#ifndef COMPILE_NOTES_H
#define COMPILE_NOTES_H

#include "compile/code.h"

/* Comments say what the note's register holds. */
typedef enum NoteKind {
    NOTE_PATTERN, /* the value that is matched */
    NOTE_KEY,     /* the node whose attribute is matched */
    NOTE_REST,    /* the node that may have nothing but what the term mentions */
    NOTE_EACH,    /* the list whose items are matched */
    NOTE_ROOT,    /* the first root, beside which a further one is looked for */
    NOTE_GOAL,    /* the value of one conjunct of a condition, or what stands before its `is` */
    NOTE_VALUE,   /* an expression has none */
} NoteKind;

typedef struct Note {
    NoteKind kind;
    const Ir *ir;
    uint32_t parent;     /* counted from 1 */
    uint32_t start, end; /* in the code */
    Reg reg;
} Note;

/* In the order of the code, each before those within it. */
typedef struct Notes {
    Vec(Note) list;
} Notes;

/* It lives in `heap`, and shares the trees of `plain`. */
const Compiled *compile_annotated(Heap *heap, const Compiled *plain);

/* The innermost note around a place in the code, or NULL. */
const Note *notes_at(const Notes *notes, uint32_t place);
const Note *notes_parent(const Notes *notes, const Note *note);
/* How many demands a try has met or faced on its way from `entry` to `place`. Of two alternatives only one counts. */
uint32_t notes_progress(const Notes *notes, uint32_t entry, uint32_t place);

#endif
