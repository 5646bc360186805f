/* The scanner alone, which grammar/ implements: for tools that must read text that does not parse. */
#ifndef SYNTAX_LEXEME_H
#define SYNTAX_LEXEME_H

#include "base/str.h"

typedef enum LexemeKind {
    LEXEME_END,
    LEXEME_NAME,     /* x, %"input.1" */
    LEXEME_OPERATOR, /* Relu, arith.addi, `my-op` */
    LEXEME_KEYWORD,  /* only those that the scanner reserves */
    LEXEME_LITERAL,
    LEXEME_STRING,
    LEXEME_SIGIL, /* $f, ^exit */
    LEXEME_MARK,  /* punctuation, and whatever is no token */
} LexemeKind;

typedef struct Lexeme {
    LexemeKind kind;
    Str text;
    uint32_t offset, end;
    bool follows_line_end; /* since the offset that was given */
} Lexeme;

/* The first at or after `offset`. The text is followed by a NUL. */
Lexeme lexeme_at(Str text, uint32_t offset);

static inline bool lexeme_is(Lexeme lexeme, const char *text)
{
    return str_is(lexeme.text, text);
}

#endif
