#include "syntax/lexeme.h"

#include "grammar.h"
#include "lexer.h"

static LexemeKind kind_of(int token, char first)
{
    switch (token) {
    case TK_END: return LEXEME_END;
    case TK_NAME:
    case TK_QUOTED: return LEXEME_NAME;
    case TK_DOMAIN:
    case TK_OPERATOR: return LEXEME_OPERATOR;
    case TK_INTEGER:
    case TK_FLOAT:
    case TK_OUTPUT:
    case TK_LITERAL: return LEXEME_LITERAL;
    case TK_STRING: return LEXEME_STRING;
    case TK_BLOCK:
    case TK_DOLLAR: return LEXEME_SIGIL;
    default: return first >= 'a' && first <= 'z' ? LEXEME_KEYWORD : LEXEME_MARK;
    }
}

Lexeme lexeme_at(Str text, uint32_t offset)
{
    const char *start, *end = text.data + offset;
    bool follows_line_end = false;
    int token;
    while ((token = scanner_next(end, text.data + text.length, &start, &end)) == TK_NEWLINE)
        follows_line_end = true;
    return (Lexeme){kind_of(token, *start),
                    {start, (size_t)(end - start)},
                    (uint32_t)(start - text.data),
                    (uint32_t)(end - text.data),
                    follows_line_end};
}
