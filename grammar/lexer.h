/* Text to tokens. The scanner knows their spelling, and the lexer what they mean where they stand. */
#ifndef GRAMMAR_LEXER_H
#define GRAMMAR_LEXER_H

#include "syntax/ast.h"

/* Beside the grammar's own numbers. */
enum { TK_END = 0, TK_INVALID = -1 };

typedef struct Token {
    Span span;
    union {
        Str name;
        Val value;
        Binary binary;
    };
} Token;

typedef struct Lexer {
    const Source *source;
    const char *cursor;
    Arena *strings; /* for those with escapes */
    Diags *diags;
    Vec(char) brackets;  /* those that are open */
    uint32_t last_brace; /* the offset of the last `{` outside all brackets */
    int previous, before_previous;
    bool is_graph_text; /* words such as `rule` are names there */
    bool seen_graph;
    bool is_in_analysis;
} Lexer;

/* The kind of the token at or after `cursor`, and its extent. Words are TK_NAME or a keyword; strings and numbers
 * have no value yet. */
int scanner_next(const char *cursor, const char *limit, const char **start, const char **end);

/* letters.re, for the scanner: the token that starts with a character beyond ASCII, and one that is followed by such.
 */
int scanner_foreign_word(const char *start, const char **end);
int scanner_extend_word(int kind, const char *start, const char **end);

/* TK_INVALID comes with an error. */
int lexer_next(Lexer *lexer, Token *token);
bool lexer_starts_declaration(int kind);
/* SIZE_MAX if something stands before it on its line. */
size_t lexer_indent_of(Span span);

#endif
