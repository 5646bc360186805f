/* Where the declarations of a file start and end. It goes by tokens, so that it has those that do not parse too. */
#ifndef LSP_NAMES_OUTLINE_H
#define LSP_NAMES_OUTLINE_H

#include "base/vec.h"
#include "base/writer.h"
#include "syntax/lexeme.h"

typedef struct Declaration {
    Lexeme keyword;
    Lexeme name;     /* whatever follows the keyword */
    uint32_t end;    /* of its last token */
    uint32_t parent; /* the pass that holds it, counted from 1; or 0 */
} Declaration;

/* In the order of the text. In graph text they are the outermost graphs. */
typedef Vec(Declaration) Outline;

Outline outline_of(Heap *heap, Str text, bool is_graph_text);
/* The last that starts at or before the offset; or NULL. */
const Declaration *outline_find(const Outline *outline, uint32_t offset);
/* The comment on the lines just above it, or else at the end of its last line, without the `#`. */
void outline_write_comment(Writer *out, Str text, const Declaration *declaration);
/* The comment that a text starts with. */
void outline_write_heading(Writer *out, Str text);

uint32_t outline_line_start(Str text, uint32_t offset);
/* Whether a list, with spaces between its words, has the word. */
bool words_have(const char *words, Str word);

#endif
