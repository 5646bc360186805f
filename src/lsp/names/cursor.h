/* What surrounds the cursor. It goes by tokens, since text that is being typed rarely parses. */
#ifndef LSP_NAMES_CURSOR_H
#define LSP_NAMES_CURSOR_H

#include "lsp/names/outline.h"

typedef struct Bracket {
    char mark;        /* ( [ { */
    Lexeme before;    /* for a call, what is called */
    uint32_t inputs;  /* how many arguments without a key are complete */
    Str key;          /* of the argument at hand, or empty */
    size_t variables; /* how many there were when it opened */
    bool has_loop;
} Bracket;

typedef struct Cursor {
    Str text;
    uint32_t offset;
    uint32_t word_start, word_end; /* of the name that is being typed, or of what a string holds */
    bool is_in_comment, is_in_string;
    bool is_graph_text;      /* in a test too */
    Declaration declaration; /* zero before the first */
    Lexeme previous;         /* before the word */
    bool is_past_head;       /* the declaration's `:`, `=` or `{` has come */
    Vec(Bracket) brackets;   /* that are open */
    Vec(Str) variables;      /* in scope, in order and with repeats */
} Cursor;

Cursor cursor_at(Heap *heap, Str text, bool is_graph_text, uint32_t offset);

/* Whether the bracket holds the parameters or the settings of the declaration. */
static inline bool cursor_is_head(const Cursor *cursor, const Bracket *bracket)
{
    return bracket->mark == '(' && cursor->declaration.end && bracket->before.offset == cursor->declaration.name.offset;
}

#endif
